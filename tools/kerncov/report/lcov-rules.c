// SPDX-License-Identifier: GPL-2.0
#include "report/lcov-rules.h"

static bool has_branches(const struct line *line)
{
	return line->nr_branches && !line->branches_excluded;
}

static bool took_a_branch(const struct line *line)
{
	for (__u32 i = 0; has_branches(line) && i < line->nr_branches; i++) {
		if (line->branches[i].count)
			return true;
	}
	return false;
}

/* Whether @host would pass with the branches of @line added to its own. */
static bool can_host(const struct line *host, const struct line *line)
{
	if (host->excluded || (has_branches(host) && !host->count == took_a_branch(host)))
		return false;
	return !host->count != (took_a_branch(host) || took_a_branch(line));
}

/*
 * A line with branches must have run if and only if one of them was taken. Return
 * the nearest line on which @line's branches pass, as a rule itself; or NULL.
 */
const struct line *line_for_branches(const struct source *source, const struct line *line)
{
	const size_t index = line - source->lines;

	if (!line->count != took_a_branch(line))
		return line;
	for (size_t step = 1; step < source->nr_lines; step++) {
		if (index + step < source->nr_lines && can_host(line + step, line))
			return line + step;
		if (step <= index && can_host(line - step, line))
			return line - step;
	}
	return NULL;
}

/*
 * For lcov, a function reaches to the start of the next, and must have been called
 * if and only if a line there ran. Return whether the function @index can be
 * written. @stray gets a line that ran there without a call, or NULL.
 */
bool lcov_takes_function(const struct source *source, size_t index, const struct line **stray)
{
	struct function *const *all = (struct function *const *)source->functions.at;
	const struct line *line = line_from(source, all[index]->line);
	const struct line *end = source->lines + source->nr_lines, *first = NULL, *ran = NULL;
	bool called = false, is_last = true;
	size_t next = index;

	/* Functions that start on one line are one. */
	while (next && all[next - 1]->line == all[index]->line)
		next--;
	for (; all[next] && (all[next]->excluded || all[next]->line == all[index]->line); next++) {
		called |= !all[next]->excluded && all[next]->count;
		is_last &= next <= index || all[next]->excluded;
	}
	for (; line && line < end && !ran; line++) {
		if (first && all[next] && line->number >= all[next]->line)
			break;
		first = first ?: line->excluded ? NULL : line;
		ran = !line->excluded && line->count ? line : NULL;
	}
	/* One with no line of its own is given the next function's first. */
	if (first && all[next] && first->number >= all[next]->line) {
		*stray = NULL;
		return called == !!ran;
	}
	*stray = called || !is_last ? NULL : ran;
	return first && (ran || !called);
}
