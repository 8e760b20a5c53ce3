// SPDX-License-Identifier: GPL-2.0
/* The gaps, for a terminal or an editor. */
#include "analysis/gaps.h"
#include "lib/error.h"
#include "lib/path.h"
#include "lib/text.h"
#include "report/outputs.h"

void print_gaps(const struct report *report)
{
	char *here __scoped = realpath(".", NULL);
	const struct gap *gap;
	size_t nr_derived = 0;
	struct file *file;

	vec_for_each(gap, &report->gaps) {
		const char *path = gap->file->path, *below = here ? path_below(path, here) : NULL;
		char *line __scoped = gap_line(report, gap, below && *below ? below + 1 : path);
		char *safe __scoped = printable(line);

		puts(safe);
	}
	fflush(stdout);
	for_each_counted_file(file, report)
		nr_derived += !file->source->described;
	if (nr_derived)
		notice("in %zu files, only whole functions are listed; build them again, without --inexact",
		       nr_derived);
	else if (!report->gaps.len)
		notice("there is no gap");
}
