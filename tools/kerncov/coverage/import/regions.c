// SPDX-License-Identifier: GPL-2.0
/* Regions: those of each copy of a function, added up, and checked against the exact lines. */
#include "coverage/import/profiles.h"

struct region_copy {
	struct source *source;
	struct region region;
	size_t ordinal;		/* among those of one call of a macro */
};

/* Where @item is in the function's own text. If clang lost a macro's call, that is all of it. */
const struct mapped *place_in_body(const struct placed_function *function,
				   const struct mapped *item)
{
	return mapped_in_file(function->mapped, item, function->body->file) ?: function->body;
}

void add_regions(struct region_copies *copies, const struct placed_function *function)
{
	const struct mapped_list *regions = &function->mapped->regions;
	size_t *ordinals __scoped = xcalloc(regions->len, sizeof(*ordinals));

	for (const struct mapped *item = regions->at; item < regions->at + regions->len; item++) {
		const struct mapped *place = place_in_body(function, item);
		const struct region_copy copy = {
			function->source,
			{ place->line, place->column, place->last_line, place->end_column,
			  item->count, .in_macro = place != item },
			place == item ? 0 : ++ordinals[place - regions->at],
		};

		if (item->kind == MAPPED_CODE)
			vec_add(&copies->regions, arena_copy(&copies->arena, &copy, sizeof(copy)));
	}
}

/* An outer region comes before those inside it. */
static int compare_copies(const void *a, const void *b)
{
	const struct region_copy *x = *(void **)a, *y = *(void **)b;

	return COMPARE(x->source, y->source) ?: COMPARE(x->region.line, y->region.line) ?:
	       COMPARE(x->region.column, y->region.column) ?:
	       COMPARE(y->region.last_line, x->region.last_line) ?:
	       COMPARE(y->region.end_column, x->region.end_column) ?:
	       COMPARE(x->ordinal, y->ordinal);
}

/* Give each source its regions. */
void sum_regions(struct region_copies *copies)
{
	const struct region_copy *copy, *previous = NULL;
	struct region *sum = NULL;

	vec_sort(&copies->regions, compare_copies);
	vec_for_each(copy, &copies->regions) {
		if (previous && !compare_copies(&previous, &copy)) {
			add_count(&sum->count, copy->region.count);
			continue;
		}
		previous = copy;
		sum = arena_copy(&copy->source->arena, &copy->region, sizeof(*sum));
		vec_add(&copy->source->regions, sum);
	}
}

/* The first line of @region that has code, or NULL. @shared lines end an earlier block. */
static const struct line *first_line(const struct source *source, const struct region *region,
				     const bool *shared)
{
	const struct line *line = line_at(source, region->line);

	if (region->line == region->last_line || (line && !shared[line - source->lines]))
		return line;
	for (__u32 number = region->line + 1; number <= region->last_line; number++) {
		line = line_at(source, number);
		if (line)
			return line;
	}
	return NULL;
}

/*
 * clang derives a region's count as if every call returned and nothing jumped
 * out of an expression. Exact lines tell when it did not run at all.
 */
void correct_regions(struct source *source)
{
	bool *shared __scoped = NULL;
	struct region *region;

	if (source->derived || !source->regions.len)
		return;
	shared = xcalloc(source->nr_lines + 1, sizeof(*shared));
	vec_for_each(region, &source->regions) {
		const struct line *last = line_at(source, region->last_line);

		if (last && region->last_line != region->line)
			shared[last - source->lines] = true;
	}
	vec_for_each(region, &source->regions) {
		const struct line *line = first_line(source, region, shared);

		if (line && !line->count)
			region->count = 0;
	}
}
