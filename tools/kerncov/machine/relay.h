/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_RELAY_H
#define KERNCOV_MACHINE_RELAY_H

#include "lib/base.h"

/* The host's end of one of the guest's two streams of output; see guest.h. */
struct relay {
	const char *exchange;
	int stream;		/* its number in the guest */
	int to;			/* where it goes here: at first, the same */
	unsigned long taken;	/* bytes */
	int error;		/* why the rest is thrown away, or 0 */
};

__must_check int relay_start(struct relay *relay, const char *exchange, int stream);
__must_check int relay_restart(struct relay *relay);
ssize_t relay_step(struct relay *relay, int wait_ms);

#endif /* KERNCOV_MACHINE_RELAY_H */
