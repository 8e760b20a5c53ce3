// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "coverage/graph.h"

/* Up to this many are sorted by insertion, which is faster than qsort() on what is nearly sorted. */
#define FEW	64

/* A line of the notes, or a fork. */
struct placed {
	struct place place;
	__u32 index;		/* of the line in the notes, or of the fork's first arc */
	__u32 nr_arcs;
};

static int compare_placed(const void *a, const void *b)
{
	const struct placed *x = a, *y = b;

	return place_order(&x->place, &y->place) ?: COMPARE(x->index, y->index);
}

static void sort_placed(struct placed *all, size_t count)
{
	if (count > FEW) {
		qsort(all, count, sizeof(*all), compare_placed);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		const struct placed one = all[i];
		size_t at = i;

		for (; at && compare_placed(&all[at - 1], &one) > 0; at--)
			all[at] = all[at - 1];
		all[at] = one;
	}
}

static struct place place_of(const struct gcno_line *line, struct source *const *sources)
{
	return (struct place){ sources[line->file], line->number };
}

/* @ends has each block's last line, or NULL. @placed has room for all lines. */
static void make_lines(struct graph *graph, const struct gcno_function *fn,
		       struct source *const *sources, const struct gcno_line **ends,
		       struct placed *placed, struct arena *arena)
{
	struct outline *outline = &graph->outline;

	for (__u32 i = 0; i < fn->nr_lines; i++) {
		if (sources[fn->lines[i].file])
			placed[graph->nr_marks++] = (struct placed){ place_of(&fn->lines[i], sources), i };
	}
	sort_placed(placed, graph->nr_marks);

	outline->lines = arena_alloc(arena, graph->nr_marks, sizeof(*outline->lines));
	graph->marks = arena_alloc(arena, graph->nr_marks, sizeof(*graph->marks));
	for (size_t i = 0; i < graph->nr_marks; i++) {
		const struct gcno_line *line = &fn->lines[placed[i].index];

		if (!i || place_order(&placed[i - 1].place, &placed[i].place))
			outline->lines[outline->nr_lines++] = placed[i].place;
		graph->marks[i] = (struct mark){
			line->block, outline->nr_lines - 1, ends[line->block] == line,
		};
	}
}

/* A block with several ways out is a fork, at its last line. @placed has room for all arcs. */
static void make_forks(struct graph *graph, struct source *const *sources,
		       const struct gcno_line **ends, struct placed *placed, struct arena *arena)
{
	struct outline *outline = &graph->outline;
	__u32 *branch;

	for (__u32 first = 0, count; first < graph->nr_arcs; first += count) {
		const __u32 block = graph->arcs[first].from;

		for (count = 1; first + count < graph->nr_arcs; count++) {
			if (graph->arcs[first + count].from != block)
				break;
		}
		if (count < 2 || !ends[block] || !sources[ends[block]->file])
			continue;
		placed[outline->nr_forks++] = (struct placed){
			place_of(ends[block], sources), first, count,
		};
		outline->nr_branches += count;
	}
	sort_placed(placed, outline->nr_forks);

	outline->forks = arena_alloc(arena, outline->nr_forks, sizeof(*outline->forks));
	branch = arena_alloc(arena, outline->nr_branches, sizeof(*branch));
	graph->branch_arcs = branch;
	for (size_t i = 0; i < outline->nr_forks; i++) {
		outline->forks[i] = (struct fork){ placed[i].place, placed[i].nr_arcs };
		for (__u32 n = 0; n < placed[i].nr_arcs; n++)
			*branch++ = placed[i].index + n;
	}
}

static bool is_wanted(const struct gcno_function *fn, struct source *const *sources)
{
	for (size_t i = 0; i < fn->nr_lines; i++) {
		if (sources[fn->lines[i].file])
			return true;
	}
	return sources[fn->file] && fn->line;
}

/**
 * graph_make() - prepare a function for counting
 * @graph: is filled in, but for whether its outline is derived; it points into @fn's notes
 * @fn: the function
 * @sources: by the index of each file of its notes; NULL for one that is not wanted
 * @arena: for @graph's arrays
 *
 * Return: false if nothing of the function is wanted.
 */
bool graph_make(struct graph *graph, const struct gcno_function *fn, struct source *const *sources,
		struct arena *arena)
{
	const struct gcno_line **ends __scoped = NULL;
	struct placed *placed __scoped = NULL;

	if (!is_wanted(fn, sources))
		return false;
	*graph = (struct graph){
		.outline = { fn->name, { sources[fn->file], fn->line } },
		.nr_blocks = fn->nr_blocks, .nr_arcs = fn->nr_arcs, .arcs = fn->arcs,
	};
	ends = xcalloc(fn->nr_blocks, sizeof(const struct gcno_line *));
	for (size_t i = 0; i < fn->nr_lines; i++)
		ends[fn->lines[i].block] = &fn->lines[i];
	placed = must_have(malloc((MAX(fn->nr_lines, fn->nr_arcs) + 1) * sizeof(*placed)));
	make_lines(graph, fn, sources, ends, placed, arena);
	make_forks(graph, sources, ends, placed, arena);
	/* It was made up, or starts in a header that is not wanted and includes a file that is. */
	if (!sources[fn->file] || !fn->line)
		graph->outline.start = graph->outline.lines[0];
	return true;
}

/*
 * Fill the zeroed @counts of @graph's outline from the function's @counters.
 * Return false if they cannot be right.
 */
bool graph_count(const struct graph *graph, const __u64 *counters, __u64 *counts)
{
	const struct outline *outline = &graph->outline;
	__u64 *runs __scoped = xcalloc(graph->nr_arcs + 2UL * graph->nr_blocks, sizeof(*runs));
	__u64 *entered = runs + graph->nr_arcs, *left = entered + graph->nr_blocks;
	bool possible = solve_arcs(graph->arcs, graph->nr_arcs, graph->nr_blocks, counters, runs);

	for (size_t i = 0; i < graph->nr_arcs; i++) {
		add_count(&entered[graph->arcs[i].to], runs[i]);
		add_count(&left[graph->arcs[i].from], runs[i]);
	}
	entered[ENTRY_BLOCK] = left[ENTRY_BLOCK];
	left[EXIT_BLOCK] = entered[EXIT_BLOCK];
	*counts = entered[ENTRY_BLOCK];

	for (const struct mark *mark = graph->marks; mark < graph->marks + graph->nr_marks; mark++) {
		__u64 *line = &line_counts(outline, counts)[mark->line];
		const __u64 in = entered[mark->block], out = left[mark->block];

		*line = MAX(*line, in);
		if (mark->last && in > out && !outline->derived)
			add_count(&stop_counts(outline, counts)[mark->line], in - out);
	}
	for (size_t i = 0; i < outline->nr_branches; i++)
		branch_counts(outline, counts)[i] = runs[graph->branch_arcs[i]];
	return possible;
}
