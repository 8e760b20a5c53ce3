/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_ROOM_H
#define KERNCOV_MACHINE_ROOM_H

#include "lib/base.h"

/* The room in $TMPDIR, for one guest. Zeroed, nothing watches it. */
struct room {
	const char *exchange;	/* the folder of guest.h */
	int reserve;
	double checked;
	bool full;
};

__must_check int room_watch(struct room *room, const char *exchange);
bool room_is_full(struct room *room, bool at_once);
void room_release(struct room *room);

#endif /* KERNCOV_MACHINE_ROOM_H */
