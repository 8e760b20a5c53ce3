/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_FEED_H
#define KERNCOV_MACHINE_FEED_H

#include <sys/ioctl.h>
#include <termios.h>

#include "machine/job.h"

/* The host's end of the command's standard input; see guest.h. Zeroed, there is none. */
struct feed {
	enum feed_kind kind;
	const char *exchange;
	const char *bell;	/* a pipe to the guest's console */
	bool ended;
	size_t peeked;		/* bytes that the guest has, and that our own input still has too */
	bool raw;		/* the terminal has been changed from @saved */
	struct termios saved;
	struct winsize window;
};

enum feed_kind feed_choose(const struct vec *command, bool terminal);
__must_check int feed_start(struct feed *feed, enum feed_kind kind, const char *exchange,
			    const char *bell);
__must_check int feed_step(struct feed *feed);
void feed_end(struct feed *feed);

#endif /* KERNCOV_MACHINE_FEED_H */
