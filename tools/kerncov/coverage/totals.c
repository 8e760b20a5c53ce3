// SPDX-License-Identifier: GPL-2.0
/* Looking things up in the model, and its totals. Every output takes them from here. */
#include "coverage/coverage.h"

static int compare_number(const void *key, const void *line)
{
	return COMPARE(*(const unsigned long *)key, ((const struct line *)line)->number);
}

/* NULL if the line has no code. */
const struct line *line_at(const struct source *source, unsigned long number)
{
	return bsearch(&number, source->lines, source->nr_lines, sizeof(*source->lines),
		       compare_number);
}

/* The first line with code from @number on, or NULL. */
const struct line *line_from(const struct source *source, unsigned long number)
{
	size_t low = 0, high = source->nr_lines;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (source->lines[middle].number < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low < source->nr_lines ? &source->lines[low] : NULL;
}

__u32 last_line_of(const struct function *fn)
{
	const __u32 last = fn->nr_lines ? fn->lines[fn->nr_lines - 1]->number : 0;

	return last > fn->line ? last : fn->line;
}

/* Whether any of a fork's branches was taken. @counts is as for count_in(). */
bool fork_was_reached(const struct line *line, __u32 fork, const __u64 *counts)
{
	for (__u32 i = 0; i < line->nr_branches; i++) {
		if (line->branches[i].fork == fork && count_in(counts, &line->branches[i]))
			return true;
	}
	return false;
}

static void add_one(struct ratio *ratio, bool hit)
{
	ratio->all++;
	ratio->hit += hit;
}

static void add_line(struct totals *sum, const struct line *line, const __u64 *counts)
{
	add_one(&sum->of[LINES], count_in(counts, line));
	for (__u32 i = 0; !line->branches_excluded && i < line->nr_branches; i++)
		add_one(&sum->of[BRANCHES], count_in(counts, &line->branches[i]));
}

static void add_decision(struct totals *sum, const struct decision *decision)
{
	for (size_t i = 0; i < decision->nr_conditions; i++) {
		if (!decision->conditions[i].constant)
			add_one(&sum->of[CONDITIONS], decision->conditions[i].shown);
	}
}

/* @counts is as for count_in(). A test's counts have no regions or conditions. */
void add_totals(struct totals *sum, const struct source *source, const __u64 *counts)
{
	const struct decision *decision;
	const struct region *region;
	const struct function *fn;

	if (source->excluded)
		return;
	vec_for_each(fn, &source->functions) {
		if (!fn->excluded)
			add_one(&sum->of[FUNCTIONS], count_in(counts, fn));
	}
	for (size_t i = 0; i < source->nr_lines; i++) {
		if (!source->lines[i].excluded)
			add_line(sum, &source->lines[i], counts);
	}
	if (counts)
		return;
	vec_for_each(region, &source->regions) {
		if (!region->excluded)
			add_one(&sum->of[REGIONS], region->count);
	}
	vec_for_each(decision, &source->decisions) {
		if (!decision->excluded)
			add_decision(sum, decision);
	}
}

struct totals coverage_totals(const struct coverage *cov)
{
	const struct source *source;
	struct totals sum = {};

	vec_for_each(source, &cov->sources)
		add_totals(&sum, source, NULL);
	return sum;
}

/* Of several functions that one macro puts on a line, each has run it only if it was called. */
struct ratio function_lines(const struct function *fn, const __u64 *counts)
{
	struct ratio lines = {};

	for (size_t i = 0; i < fn->nr_lines; i++) {
		lines.all += !fn->lines[i]->excluded;
		lines.hit += !fn->lines[i]->excluded && count_in(counts, fn->lines[i]) &&
			     (fn->nr_lines > 1 || count_in(counts, fn));
	}
	return lines;
}
