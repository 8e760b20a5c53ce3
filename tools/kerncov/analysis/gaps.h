/* SPDX-License-Identifier: GPL-2.0 */
/* What to test next. */
#ifndef KERNCOV_ANALYSIS_GAPS_H
#define KERNCOV_ANALYSIS_GAPS_H

#include "analysis/listing.h"
#include "analysis/report.h"

/* One way into code that never ran, or one outcome that no test gave. */
struct gap {
	const struct file *file;
	const struct line *line;
	const struct stretch *stretch;	/* NULL for a function, and for MC/DC */
	const struct function *function;	/* that has it */
	const char *advice;		/* for MC/DC; else NULL */
	__u32 column;			/* 0 for the line's first word */
	size_t nr_lines, nr_functions;	/* that only it keeps from running */
	bool is_failure;		/* of a call that a sweep would make fail */
	const char *test;		/* that came nearest, or NULL */
	__u64 nearness;
};

/* gaps.c. Call it after measure_patch(). */
__must_check int find_gaps(struct report *report);

/* gap-words.c. The texts are the caller's to free. */
char *gap_text(const struct report *report, const struct gap *gap);
char *gap_line(const struct report *report, const struct gap *gap, const char *path);
void read_gap_sources(struct report *report);

#endif /* KERNCOV_ANALYSIS_GAPS_H */
