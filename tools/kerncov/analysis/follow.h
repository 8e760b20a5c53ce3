/* SPDX-License-Identifier: GPL-2.0 */
/* Which line of one report is which of another, after lines, functions and files have moved. */
#ifndef KERNCOV_ANALYSIS_FOLLOW_H
#define KERNCOV_ANALYSIS_FOLLOW_H

#include "lib/base.h"

/* A line with code. Its file, function and text are known by their line_hash(). */
struct trace {
	__u32 file;
	__u32 function;
	__u32 text;
	struct trace *twin;	/* on the other side, or NULL */
	const void *line;	/* the caller's */
};

/* All the lines of a report, file by file and in order. */
struct traces {
	struct trace *at;
	size_t len;
};

void follow_lines(const struct traces *old, const struct traces *new);

#endif /* KERNCOV_ANALYSIS_FOLLOW_H */
