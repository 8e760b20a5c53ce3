/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_SSH_H
#define KERNCOV_MACHINE_SSH_H

#include "machine/boot.h"
#include "machine/connection.h"

/* The state of a visit to a machine. */
struct visit {
	struct connection conn;
	struct blob agent;
	char *hello;		/* the first agent's, from when it has started */
	char *later_hello;	/* that of the last one which came to see what became of it */
	bool ended;		/* the agent in hand has said that it is done */
	bool lost;		/* the first one has not */
	bool over;
	int ssh_status;
	double give_up_at;	/* by now(), or 0: on an agent that is to stop, or is lost */
	double connected_at, pinged_at;

	/* mirror.c */
	char order[32];		/* the file that the agent waits for, or "" */
	unsigned long written[2];	/* bytes of each stream */
	bool closed[2];		/* the agent knows that nobody reads it */
	int bell;
	struct vec parts;	/* files: captures of stretches that do not overlap */
	const char *last_part;	/* that reserved RAM has given, or NULL */
};

/* mirror.c: keeping the two exchanges alike */
__must_check int mirror_greet(struct boot *boot);
int mirror_take(struct boot *boot);
void mirror_give(struct boot *boot);

/* parts.c: the counts of a visit that has sent no whole capture */
char *baseline_boot(const struct boot *boot);
void add_last_part(struct boot *boot);
int save_parts(const struct boot *boot, bool since_mark, struct output *out);

#endif /* KERNCOV_MACHINE_SSH_H */
