/* SPDX-License-Identifier: GPL-2.0 */
/* Some code, as a user names it. */
#ifndef KERNCOV_ANALYSIS_NAMES_H
#define KERNCOV_ANALYSIS_NAMES_H

#include "analysis/report.h"

/* Zeroed, it is all code. */
struct code_name {
	const char *file;	/* or a folder; NULL for any */
	const char *function;	/* or NULL */
	__u32 first, last;	/* lines, or 0 for all */
};

struct code_range {
	const struct file *file;
	__u32 first, last;
};

const char *parse_code(struct code_name *name, const char *text, struct arena *arena);
__must_check int find_code(struct report *report, const struct code_name *name, struct vec *ranges);

#endif /* KERNCOV_ANALYSIS_NAMES_H */
