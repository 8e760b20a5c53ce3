/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of a table of totals: files, or where those are too many, folders. */
#ifndef KERNCOV_REPORT_ROWS_H
#define KERNCOV_REPORT_ROWS_H

#include "analysis/report.h"

struct row {
	struct totals totals;
	bool inexact;		/* a function in it has impossible counts */
	size_t first, nr_files;	/* among those that are counted */
	char path[];		/* a folder's ends with a slash */
};

bool make_rows(struct vec *rows, const struct report *report, bool all_files);

#endif /* KERNCOV_REPORT_ROWS_H */
