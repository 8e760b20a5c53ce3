// SPDX-License-Identifier: GPL-2.0
/* Where each test that crashed or hung the kernel was at that moment. */
#include "analysis/report.h"

/* Those of one crash that are the likeliest so far. */
struct stops {
	struct vec crashes;
	enum stop_kind kind;
};

static void add_stops(struct report *report, struct stops *stops, const char *test,
		      const struct source *source, const __u64 *counts)
{
	for (struct line *line = source->lines; line < source->lines + source->nr_lines; line++) {
		const struct crash crash = { test, file_of(report, source), line };

		if (!line->stops || source->excluded || (counts && !counts[line->stops_item]) ||
		    line->stop_kind < stops->kind)
			continue;
		if (line->stop_kind > stops->kind)
			vec_release(&stops->crashes);
		stops->kind = line->stop_kind;
		vec_add(&stops->crashes, arena_copy(&report->arena, &crash, sizeof(crash)));
	}
}

static void keep_stops(struct report *report, struct stops *stops)
{
	vec_add_list(&report->crashes, (const char *const *)stops->crashes.at);
	vec_release(&stops->crashes);
}

/* With the arguments of a test_visitor. */
void note_crash(struct report *report, const char *test, const struct test_counts *each,
		size_t count)
{
	const struct outcome *outcome = dict_get(&report->cov->captures->outcomes, test);
	struct stops stops = {};

	for (size_t i = 0; outcome && outcome->result >= RESULT_HUNG && i < count; i++)
		add_stops(report, &stops, test, each[i].source, each[i].counts);
	keep_stops(report, &stops);
}

/* For counts that were recovered, and are of no test. */
void note_lone_crash(struct report *report)
{
	const struct captures *all = report->cov->captures;
	const struct source *source;
	struct stops stops = {};

	if (!all->recovered || all->test_names.len || all->faults)
		return;
	vec_for_each(source, &report->cov->sources)
		add_stops(report, &stops, NULL, source, NULL);
	keep_stops(report, &stops);
}
