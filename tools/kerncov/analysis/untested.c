// SPDX-License-Identifier: GPL-2.0
/* A latest build that never ran is in no total, so no gate may pass on the rest. */
#include "analysis/report.h"
#include "lib/text.h"
#include "work/work.h"

/* Whether the user has taken all of its units out of the report. */
static bool is_filtered_out(struct report *report, const struct untested_build *untested)
{
	const char *path;

	vec_for_each(path, &untested->sources) {
		if (!filter_reason(report, path))
			return false;
	}
	return untested->sources.len;
}

/* A patch whose C files are all measured has nothing in a module that was only never loaded. */
static bool may_be_patched(const struct report *report, const struct untested_build *untested)
{
	for (size_t i = 0; i < report->patch->nr_files; i++) {
		const struct changed_file *changed = &report->patch->files[i];

		if (changed->state == UNMEASURED)
			return true;
	}
	return untested->has_old_counts;
}

void check_untested(struct report *report)
{
	const struct untested_build *untested;

	vec_for_each(untested, &report->cov->untested) {
		if (is_filtered_out(report, untested) ||
		    (report->patch && !may_be_patched(report, untested)))
			continue;
		vec_add(&report->failures,
			format("the latest build of %s never ran, so no gate passes; test it, or exclude its sources with --skip",
			       untested->build->name));
	}
}
