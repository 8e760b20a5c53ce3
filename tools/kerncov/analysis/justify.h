/* SPDX-License-Identifier: GPL-2.0 */
/* Reasons why tests need not cover something. Documentation/safety.rst has their syntax. */
#ifndef KERNCOV_ANALYSIS_JUSTIFY_H
#define KERNCOV_ANALYSIS_JUSTIFY_H

#include "analysis/report.h"

#define JUSTIFY_MARKER	"KERNCOV_JUSTIFY"
#define JUSTIFY_SUFFIX	".justify"

/* One that holds. */
struct justification {
	__u32 line;
	const char *text;	/* what is justified there, and why */
};

void apply_justifications(struct report *report, struct file *file);

#endif /* KERNCOV_ANALYSIS_JUSTIFY_H */
