/* SPDX-License-Identifier: GPL-2.0 */
/* One ssh to a machine's agent. Nothing here waits for the machine. */
#ifndef KERNCOV_MACHINE_CONNECTION_H
#define KERNCOV_MACHINE_CONNECTION_H

#include "guest/guest.h"

struct bytes {
	char *data;
	size_t start, end, room;
};

/* Zeroed, it is closed. */
struct connection {
	pid_t ssh;
	int socket;
	bool greeted;
	bool ended;		/* nothing more will come */
	struct bytes in, out;
};

/* What the machine's shell says first, as uname does. */
struct greeting {
	char arch[32];
	char release[128];
};

__must_check int connection_open(struct connection *conn, const char *destination,
				 size_t agent_size, const char *errors);
void connection_write(struct connection *conn, const void *data, size_t size);
void connection_send(struct connection *conn, enum link_kind kind, const char *name,
		     const void *data, size_t size);
bool connection_pump(struct connection *conn);
bool connection_greeting(struct connection *conn, struct greeting *greeting);
const char *connection_peek(struct connection *conn, struct link_head *head);
void connection_drop(struct connection *conn, const struct link_head *head);
int connection_close(struct connection *conn);

#endif /* KERNCOV_MACHINE_CONNECTION_H */
