// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "coverage/graph.h"

/* So many fit on the stack. They are nearly sorted, so insertion beats qsort(). */
#define FEW		64
/* Through blocks without lines, which may make a loop. */
#define MOST_STEPS	8

/* A line of the notes, or a fork. */
struct placed {
	struct place place;
	__u32 index;		/* of the line in the notes, or of the fork's first arc */
	__u32 nr_arcs;
};

struct block_notes {
	const struct gcno_line *first, *last;	/* NULL if it has no lines */
	__u32 nr_arcs;				/* that leave it */
	__u32 next;				/* where one of them leads */
};

/* What graph_make() works with. */
struct making {
	const struct gcno_function *fn;
	struct source *const *sources;
	struct arena *arena;
	struct block_notes *blocks;
	struct placed *placed;	/* room for all lines, or all arcs */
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

static struct place place_of(const struct making *mk, const struct gcno_line *line)
{
	return (struct place){ mk->sources[line->file], line->number };
}

static void make_lines(struct graph *graph, const struct making *mk)
{
	struct outline *outline = &graph->outline;
	struct placed *placed = mk->placed;
	size_t count = 0;

	for (__u32 i = 0; i < mk->fn->nr_lines; i++) {
		placed[count] = (struct placed){ place_of(mk, &mk->fn->lines[i]), i };
		count += !!placed[count].place.source;
	}
	sort_placed(placed, count);

	outline->lines = arena_alloc(mk->arena, count, sizeof(*outline->lines));
	graph->marks = arena_alloc(mk->arena, count, sizeof(*graph->marks));
	graph->nr_marks = count;
	for (size_t i = 0; i < count; i++) {
		const struct gcno_line *line = &mk->fn->lines[placed[i].index];

		if (!i || place_order(&placed[i - 1].place, &placed[i].place))
			outline->lines[outline->nr_lines++] = placed[i].place;
		graph->marks[i] = (struct mark){
			line->block, outline->nr_lines - 1, mk->blocks[line->block].last == line,
		};
	}
}

/* The line that the branch @arc comes to, in the file of its fork. */
static __u32 target_of(const struct making *mk, const struct gcno_arc *arc)
{
	const struct block_notes *block = &mk->blocks[arc->to];

	for (int steps = 0; steps < MOST_STEPS && !block->first && block->nr_arcs == 1; steps++)
		block = &mk->blocks[block->next];
	if (!block->first || block->first->file != mk->blocks[arc->from].last->file)
		return 0;
	return block->first->number;
}

/* A block with several ways out is a fork, at its last line. */
static void make_forks(struct graph *graph, const struct making *mk)
{
	struct outline *outline = &graph->outline;
	struct placed *placed = mk->placed;
	size_t branch = 0;

	for (__u32 first = 0, count; first < graph->nr_arcs; first += count) {
		const __u32 from = graph->arcs[first].from;
		const struct gcno_line *last = mk->blocks[from].last;

		for (count = 1; first + count < graph->nr_arcs; count++) {
			if (graph->arcs[first + count].from != from)
				break;
		}
		if (count < 2 || !last || !mk->sources[last->file])
			continue;
		placed[outline->nr_forks++] = (struct placed){ place_of(mk, last), first, count };
		outline->nr_branches += count;
	}
	sort_placed(placed, outline->nr_forks);

	outline->forks = arena_alloc(mk->arena, outline->nr_forks, sizeof(*outline->forks));
	outline->targets = arena_alloc(mk->arena, outline->nr_branches, sizeof(__u32));
	graph->branch_arcs = arena_alloc(mk->arena, outline->nr_branches, sizeof(__u32));
	for (size_t i = 0; i < outline->nr_forks; i++) {
		const struct placed *fork = &placed[i];

		outline->forks[i] = (struct fork){ fork->place, fork->nr_arcs };
		for (__u32 arc = fork->index; arc < fork->index + fork->nr_arcs; arc++) {
			outline->targets[branch] = target_of(mk, &graph->arcs[arc]);
			graph->branch_arcs[branch++] = arc;
		}
	}
}

static void list_blocks(struct block_notes *blocks, const struct gcno_function *fn)
{
	memset(blocks, 0, fn->nr_blocks * sizeof(*blocks));
	for (const struct gcno_line *line = fn->lines; line < fn->lines + fn->nr_lines; line++) {
		blocks[line->block].first = blocks[line->block].first ?: line;
		blocks[line->block].last = line;
	}
	for (const struct gcno_arc *arc = fn->arcs; arc < fn->arcs + fn->nr_arcs; arc++) {
		blocks[arc->from].nr_arcs++;
		blocks[arc->from].next = arc->to;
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
 * @described: its forks are left to describe_graph()
 * @arena: for @graph's arrays
 *
 * Return: false if nothing of the function is wanted.
 */
bool graph_make(struct graph *graph, const struct gcno_function *fn, struct source *const *sources,
		bool described, struct arena *arena)
{
	const size_t nr_placed = MAX(fn->nr_lines, fn->nr_arcs) + 1;
	struct block_notes few_blocks[FEW], *many_blocks __scoped = NULL;
	struct placed few_placed[FEW], *many_placed __scoped = NULL;
	struct making mk = { fn, sources, arena, few_blocks, few_placed };

	if (!is_wanted(fn, sources))
		return false;
	*graph = (struct graph){
		.outline = { fn->name, { sources[fn->file], fn->line } },
		.nr_blocks = fn->nr_blocks, .nr_arcs = fn->nr_arcs, .arcs = fn->arcs,
	};
	if (fn->nr_blocks > FEW || nr_placed > FEW) {
		many_blocks = xcalloc(fn->nr_blocks, sizeof(*many_blocks));
		many_placed = xcalloc(nr_placed, sizeof(*many_placed));
		mk.blocks = many_blocks;
		mk.placed = many_placed;
	}
	list_blocks(mk.blocks, fn);
	make_lines(graph, &mk);
	if (!described)
		make_forks(graph, &mk);
	/* It was made up, or starts in a header that is not wanted and includes a file that is. */
	if (!sources[fn->file] || !fn->line)
		graph->outline.start = graph->outline.lines[0];
	return true;
}

static void count_described(const struct graph *graph, const __u64 *entered, const __u64 *left,
			    __u64 *counts)
{
	const struct outline *outline = &graph->outline;
	const struct block_list *sum = graph->sums;

	for (const struct mark *stop = graph->stops; stop < graph->stops + graph->nr_stops;
	     stop++) {
		if (entered[stop->block] > left[stop->block])
			add_count(&stop_counts(outline, counts)[stop->line],
				  entered[stop->block] - left[stop->block]);
	}
	for (__u64 *count = branch_counts(outline, counts); count < counts + nr_counts(outline);
	     count++, sum++) {
		for (__u32 i = 0; i < sum->len; i++)
			add_count(count, entered[sum->at[i]]);
	}
}

static void sum_blocks(const struct graph *graph, const __u64 *runs, __u64 *entered, __u64 *left)
{
	for (size_t i = 0; i < graph->nr_arcs; i++) {
		add_count(&entered[graph->arcs[i].to], runs[i]);
		add_count(&left[graph->arcs[i].from], runs[i]);
	}
	entered[ENTRY_BLOCK] = left[ENTRY_BLOCK];
	left[EXIT_BLOCK] = entered[EXIT_BLOCK];
}

/* Fill the zeroed @entered and @left with each block's runs. */
void graph_blocks(const struct graph *graph, const __u64 *counters, __u64 *entered, __u64 *left)
{
	__u64 *runs __scoped = xcalloc(graph->nr_arcs, sizeof(*runs));

	solve_arcs(graph->arcs, graph->nr_arcs, graph->nr_blocks, counters, runs);
	sum_blocks(graph, runs, entered, left);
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

	sum_blocks(graph, runs, entered, left);
	*counts = entered[ENTRY_BLOCK];

	for (size_t i = 0; i < graph->nr_marks; i++) {
		const struct mark *mark = &graph->marks[i];
		__u64 *line = &line_counts(counts)[mark->line];
		const __u64 in = entered[mark->block], out = left[mark->block];

		*line = MAX(*line, in);
		if (mark->last && in > out && !outline->derived && !outline->described)
			add_count(&stop_counts(outline, counts)[mark->line], in - out);
	}
	if (outline->described)
		count_described(graph, entered, left, counts);
	for (size_t i = 0; !outline->described && i < outline->nr_branches; i++)
		branch_counts(outline, counts)[i] = runs[graph->branch_arcs[i]];
	return possible;
}
