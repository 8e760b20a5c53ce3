/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's counts, in debugfs. */
#ifndef KERNCOV_CAPTURE_DEBUGFS_H
#define KERNCOV_CAPTURE_DEBUGFS_H

#include "capture/capture.h"

#define DEBUGFS		"/sys/kernel/debug"

/* The open files of the runtimes, or -1. A kernel's own can have kerncov.ko beside it. */
struct runtimes {
	const char *path;	/* of @ours */
	int ours;
	int theirs;
};

#define NO_RUNTIMES	((struct runtimes){ .ours = -1, .theirs = -1 })

__must_check int open_totals(struct runtimes *from, bool reset);
__must_check int open_window(struct runtimes *from);
__must_check int end_window(const struct runtimes *from);
__must_check int read_runtimes(const struct runtimes *from, struct captures *all);
__must_check int copy_capture(const struct runtimes *from, int to, const char *to_name,
			      const char *test, const struct outcome *outcome);
__must_check int reset_runtimes(const struct runtimes *from);
void close_runtimes(struct runtimes *from);

#endif /* KERNCOV_CAPTURE_DEBUGFS_H */
