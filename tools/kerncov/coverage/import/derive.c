// SPDX-License-Identifier: GPL-2.0
/* Lines and branches from a coverage mapping, for a build whose arcs the captures lack. */
#include "coverage/import/profiles.h"

struct derived_line {
	const struct mapped *around;	/* the innermost region that began on an earlier line */
	bool starts_code;
	bool skipped;
	__u64 count;			/* the highest of the regions that start here */
};

/* Regions come by their start, and an outer one before those inside it. */
static void mark_lines(struct derived_line *lines, const struct mapped *body,
		       const struct mapped *region)
{
	struct derived_line *first = &lines[region->line - body->line];

	for (__u32 i = 1; i <= region->last_line - region->line; i++)
		first[i].around = region;
	if (region->kind == MAPPED_SKIPPED) {
		first->skipped |= region->column == 1 || !first->starts_code;
	} else if (region->kind != MAPPED_GAP) {
		first->starts_code = true;
		if (region->count > first->count)
			first->count = region->count;
	}
}

/* A gap holds what lies between statements: a label's #ifdef, or a brace after a jump. */
static bool count_line(const struct derived_line *line, __u32 number, __u64 *count)
{
	const struct mapped *around = line->around;
	const bool in_code = around && around->kind != MAPPED_SKIPPED && around->kind != MAPPED_GAP;

	*count = line->count;
	if (in_code && around->count > *count)
		*count = around->count;
	if (line->starts_code)
		return true;
	if (around && around->kind == MAPPED_GAP && around->last_line == number) {
		*count = around->count;
		return true;
	}
	return in_code && !line->skipped;
}

static void derive_lines(struct outline *outline, __u64 *counts,
			 const struct placed_function *function, struct arena *arena)
{
	const struct mapped_list *regions = &function->mapped->regions;
	const struct mapped *body = function->body;
	const size_t length = body->last_line - body->line + 1;
	struct derived_line *lines = arena_alloc(arena, length, sizeof(*lines));

	for (const struct mapped *region = regions->at; region < regions->at + regions->len;
	     region++) {
		if (region->file == body->file && region->line >= body->line &&
		    region->last_line <= body->last_line)
			mark_lines(lines, body, region);
	}
	outline->lines = arena_alloc(arena, length, sizeof(*outline->lines));
	for (size_t i = 0; i < length; i++) {
		__u64 count;

		if (!count_line(&lines[i], body->line + i, &count))
			continue;
		line_counts(counts)[outline->nr_lines] = count;
		outline->lines[outline->nr_lines++] = (struct place){ function->source,
								      body->line + i };
	}
}

static int compare_branches(const void *a, const void *b, void *function)
{
	const struct mapped *x = *(const struct mapped **)a, *y = *(const struct mapped **)b;

	return COMPARE(place_in_body(function, x)->line, place_in_body(function, y)->line) ?:
	       COMPARE(x, y);
}

static bool has_line(const struct outline *outline, size_t number)
{
	for (size_t i = 0; i < outline->nr_lines; i++) {
		if (outline->lines[i].line == number)
			return true;
	}
	return false;
}

static void derive_forks(struct outline *outline, __u64 *counts,
			 const struct placed_function *function, struct arena *arena)
{
	const struct mapped_list *branches = &function->mapped->branches;
	struct vec sorted __scoped_vec = {};
	const struct mapped *branch;

	for (size_t i = 0; i < branches->len; i++)
		vec_add(&sorted, &branches->at[i]);
	if (sorted.len)
		qsort_r(sorted.at, sorted.len, sizeof(*sorted.at), compare_branches,
			(void *)function);
	outline->forks = arena_alloc(arena, sorted.len, sizeof(*outline->forks));
	vec_for_each(branch, &sorted) {
		const struct place place = { function->source,
					     place_in_body(function, branch)->line };

		if (!has_line(outline, place.line))
			continue;
		outline->forks[outline->nr_forks++] = (struct fork){ place, 2 };
		branch_counts(outline, counts)[outline->nr_branches++] = branch->count;
		branch_counts(outline, counts)[outline->nr_branches++] = branch->false_count;
	}
}

/* Fill in @outline, and return its counts. Both are in @arena. */
__u64 *derive_outline(struct outline *outline, const struct placed_function *function,
		      struct arena *arena)
{
	const struct mapped_function *mapped = function->mapped;
	const struct mapped *body = function->body;
	const size_t most = body->last_line - body->line + 1 + mapped->branches.len;
	__u64 *counts = arena_alloc(arena, 1 + 2 * most, sizeof(*counts));

	*outline = (struct outline){
		mapped->name, { function->source, body->line },
		.starts_at_body = true, .derived = true,
	};
	counts[0] = mapped->count;
	derive_lines(outline, counts, function, arena);
	derive_forks(outline, counts, function, arena);
	return counts;
}
