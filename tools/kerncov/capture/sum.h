/* SPDX-License-Identifier: GPL-2.0 */
/* Adding one capture to the sum of the others. */
#ifndef KERNCOV_CAPTURE_SUM_H
#define KERNCOV_CAPTURE_SUM_H

#include "capture/capture.h"
#include "capture/input.h"

/* The members of an input that make up one capture. */
struct capture {
	const char *name;	/* for messages */
	const struct input *input;
	const char *top;	/* their names before CAPTURE_ROOT; NULL without a manifest */
	struct vec members;	/* struct member */
};

void add_capture(struct captures *all, const struct capture *capture);
__printf(3, 4) void captures_omit(struct captures *all, bool fails, const char *fmt, ...);
#define refuse(all, ...)	((all)->refused = true, captures_omit(all, true, __VA_ARGS__))

#endif /* KERNCOV_CAPTURE_SUM_H */
