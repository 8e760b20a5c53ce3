// SPDX-License-Identifier: GPL-2.0
/*
 * The code of each function that never ran, cut by the ways into it.
 *
 * Only a copy's graph shows what lies behind a branch, and which calls a block makes.
 * That is noted while the copy is counted, and tied to the model once that is finished.
 */
#include "coverage/stretches.h"
#include "lib/text.h"

#define NO_BRANCH	(~0U)
/* How many lines before a condition a call may be, for that to test its result. */
#define LINES_BEFORE	4

/* A stretch or a stop, as one copy has it. */
struct noted_stretch {
	const struct variant *variant;
	enum { WHOLE_COPY, PART_OF_COPY, STOP, ADDRESSES } kind;
	__u32 branch;		/* an index of the outline's, or NO_BRANCH */
	struct place start;
	__u32 nr_lines, nr_uses, nr_before;
	__u32 *lines;		/* indices of the outline's */
	struct noted_use *uses, *before;
};

struct way_in {
	__u32 branch;
	struct place fork;
	struct block_list blocks;
	size_t size;		/* of all that it leads to */
};

/* One copy. Each array is by block. */
struct cutting {
	struct chosen_unit *chosen;
	const struct graph *graph;
	const struct noted_function *fn;
	struct arena *scratch;
	__u64 *entered, *left;
	__u32 *first_arc, *nr_marks;
	__u32 *visit;		/* the last search that came to it */
	bool *taken;		/* a stretch has it */
	__u32 *found;		/* in the order of the last search */
	__u32 nr_visits;
};

static bool is_free(const struct cutting *cut, __u32 block)
{
	return !cut->entered[block] && !cut->taken[block] && cut->visit[block] != cut->nr_visits;
}

/* Fill @cut->found with the free blocks that @from leads to. Return how many. */
static size_t search(struct cutting *cut, struct block_list from)
{
	const struct graph *graph = cut->graph;
	size_t count = 0;

	cut->nr_visits++;
	for (__u32 i = 0; i < from.len; i++) {
		if (is_free(cut, from.at[i]))
			cut->visit[cut->found[count++] = from.at[i]] = cut->nr_visits;
	}
	for (size_t i = 0; i < count; i++) {
		for (const struct gcno_arc *arc = graph->arcs + cut->first_arc[cut->found[i]];
		     arc < graph->arcs + graph->nr_arcs && arc->from == cut->found[i]; arc++) {
			if (is_free(cut, arc->to))
				cut->visit[cut->found[count++] = arc->to] = cut->nr_visits;
		}
	}
	return count;
}

static struct noted_stretch *add_note(const struct cutting *cut, struct noted_stretch note)
{
	note.variant = cut->graph->variant;
	vec_add(&cut->chosen->stretches, arena_copy(&cut->chosen->arena, &note, sizeof(note)));
	return cut->chosen->stretches.at[cut->chosen->stretches.len - 1];
}

/* Copy the uses that @wanted takes, with their names. Return how many. */
static __u32 keep_uses(const struct cutting *cut, struct noted_use **to,
		       bool (*wanted)(const struct cutting *cut, const struct noted_use *use,
				      size_t key), size_t key)
{
	const struct noted_use *use, *end = cut->fn->uses + cut->fn->nr_uses;
	__u32 count = 0;

	for (use = cut->fn->uses; use < end; use++)
		count += wanted(cut, use, key);
	*to = arena_alloc(&cut->chosen->arena, count, sizeof(**to));
	for (use = cut->fn->uses, count = 0; use < end; use++) {
		if (!wanted(cut, use, key))
			continue;
		(*to)[count] = *use;
		(*to)[count++].name = arena_text(&cut->chosen->arena, use->name);
	}
	return count;
}

static bool was_found(const struct cutting *cut, const struct noted_use *use, size_t unused)
{
	return use->block != ENTRY_BLOCK &&
	       (!cut->visit || cut->visit[use->block] == cut->nr_visits);
}

static bool ran_just_before(const struct cutting *cut, const struct noted_use *use, size_t line)
{
	return use->line && cut->entered[use->block] && use->line <= line &&
	       use->line + LINES_BEFORE >= line;
}

static bool is_in_block(const struct cutting *cut, const struct noted_use *use, size_t block)
{
	return use->block == block;
}

static void take_stretch(struct cutting *cut, const struct way_in *way)
{
	const struct graph *graph = cut->graph;
	const size_t count = search(cut, way->blocks);
	struct noted_stretch *note;
	size_t nr_marks = 0;

	for (size_t i = 0; i < count; i++) {
		cut->taken[cut->found[i]] = true;
		nr_marks += cut->nr_marks[cut->found[i]];
	}
	if (way->branch == NO_BRANCH && !nr_marks)
		return;
	note = add_note(cut, (struct noted_stretch){ NULL, PART_OF_COPY, way->branch, way->fork });
	note->lines = arena_alloc(&cut->chosen->arena, nr_marks, sizeof(*note->lines));
	for (size_t i = 0; note->nr_lines < nr_marks; i++) {
		if (cut->visit[graph->marks[i].block] == cut->nr_visits)
			note->lines[note->nr_lines++] = graph->marks[i].line;
	}
	note->nr_uses = count ? keep_uses(cut, &note->uses, was_found, 0) : 0;
	if (way->branch != NO_BRANCH)
		note->nr_before = keep_uses(cut, &note->before, ran_just_before, way->fork.line);
}

static int compare_ways(const void *a, const void *b)
{
	const struct way_in *x = a, *y = b;

	return COMPARE(y->size, x->size) ?: COMPARE(x->branch, y->branch);
}

/* What several ways lead to, such as a label for errors, goes to the largest. */
static void cut_by_branches(struct cutting *cut, const __u64 *counts)
{
	const struct outline *outline = &cut->graph->outline;
	const __u64 *taken = branch_counts(outline, counts);
	struct way_in *ways = arena_alloc(cut->scratch, outline->nr_branches, sizeof(*ways));
	size_t nr_ways = 0;

	for (__u32 fork = 0, first = 0; fork < outline->nr_forks; fork++) {
		const __u32 end = first + outline->forks[fork].nr_branches;
		bool reached = false;

		for (__u32 i = first; i < end; i++)
			reached |= taken[i] > 0;
		for (; first < end; first++) {
			struct way_in *way = &ways[nr_ways];

			if (!reached || taken[first])
				continue;
			*way = (struct way_in){
				first, outline->forks[fork].place, cut->graph->sums[first],
			};
			for (size_t i = search(cut, way->blocks); i--;)
				way->size += cut->nr_marks[cut->found[i]];
			nr_ways++;
		}
	}
	qsort(ways, nr_ways, sizeof(*ways), compare_ways);
	for (size_t i = 0; i < nr_ways; i++)
		take_stretch(cut, &ways[i]);
}

static void cut_copy(struct cutting *cut, const __u64 *counters, const __u64 *counts)
{
	const struct graph *graph = cut->graph;
	const size_t nr_blocks = graph->nr_blocks;

	cut->entered = arena_alloc(cut->scratch, 2 * nr_blocks, sizeof(__u64));
	cut->left = cut->entered + nr_blocks;
	cut->first_arc = arena_alloc(cut->scratch, 4 * nr_blocks, sizeof(__u32));
	cut->nr_marks = cut->first_arc + nr_blocks;
	cut->visit = cut->nr_marks + nr_blocks;
	cut->found = cut->visit + nr_blocks;
	cut->taken = arena_alloc(cut->scratch, nr_blocks, sizeof(bool));
	graph_blocks(graph, counters, cut->entered, cut->left);
	for (size_t i = graph->nr_arcs; i--;)
		cut->first_arc[graph->arcs[i].from] = i;
	for (size_t i = 0; i < graph->nr_marks; i++)
		cut->nr_marks[graph->marks[i].block]++;

	cut_by_branches(cut, counts);
	/* What is left follows a fork in a macro of the kernel's, or a call that never returned. */
	for (const struct gcno_arc *arc = graph->arcs; arc < graph->arcs + graph->nr_arcs; arc++) {
		if (cut->entered[arc->from] && !cut->entered[arc->to] && !cut->taken[arc->to])
			take_stretch(cut, &(struct way_in){ NO_BRANCH, .blocks = { &arc->to, 1 } });
	}
	for (const struct mark *stop = graph->stops; stop < graph->stops + graph->nr_stops;
	     stop++) {
		struct noted_stretch *note;

		if (cut->entered[stop->block] <= cut->left[stop->block])
			continue;
		note = add_note(cut, (struct noted_stretch){
			NULL, STOP, NO_BRANCH, graph->outline.lines[stop->line],
		});
		note->nr_uses = keep_uses(cut, &note->uses, is_in_block, stop->block);
	}
}

/* @graph has its variant, and @fn its uses. @counts is NULL if the copy never ran. */
void note_stretches(struct chosen_unit *chosen, const struct graph *graph,
		    const struct noted_function *fn, const __u64 *counters, const __u64 *counts,
		    struct arena *scratch)
{
	struct cutting cut = { chosen, graph, fn, scratch };
	struct noted_stretch *note;

	dict_put(&chosen->functions, fn->name, graph->variant->function);
	if (fn->nr_uses && fn->uses->block == ENTRY_BLOCK) {
		note = add_note(&cut, (struct noted_stretch){ NULL, ADDRESSES });
		note->nr_uses = keep_uses(&cut, &note->uses, is_in_block, ENTRY_BLOCK);
	}
	if (counts) {
		cut_copy(&cut, counters, counts);
		return;
	}
	note = add_note(&cut, (struct noted_stretch){ NULL, WHOLE_COPY, NO_BRANCH });
	note->nr_uses = keep_uses(&cut, &note->uses, was_found, 0);
}

/* The measured function that @use calls, or NULL. */
static struct function *callee_of(const struct chosen_unit *chosen, const struct dict *by_name,
				  const struct noted_use *use)
{
	return dict_get(use->flags & IS_DEFINED ? &chosen->functions : by_name, use->name);
}

static bool has_stop(const struct function *fn)
{
	for (size_t i = 0; fn && i < fn->nr_lines; i++) {
		if (fn->lines[i]->stops)
			return true;
	}
	return false;
}

static bool waits(const char *name)
{
	return strstr(name, "schedule") || strstr(name, "sleep") || strstr(name, "wait") ||
	       after(name, "mutex_lock") || after(name, "down");
}

static void tie_stop(const struct chosen_unit *chosen, const struct dict *by_name,
		     const struct noted_stretch *note)
{
	struct line *line = (struct line *)line_at(note->start.source, note->start.line);
	enum stop_kind kind = STOP_INNERMOST;

	for (const struct noted_use *use = note->uses; use < note->uses + note->nr_uses; use++) {
		if (has_stop(callee_of(chosen, by_name, use)))
			kind = STOP_IN_CALLER;
		else if (kind == STOP_INNERMOST && !(use->flags & IN_HEADER))
			kind = !*use->name ? STOP_IN_POINTER :
			       waits(use->name) ? STOP_WAITING : kind;
	}
	if (line && kind > line->stop_kind)
		line->stop_kind = kind;
}

static void tie_addresses(const struct chosen_unit *chosen, const struct dict *by_name,
			  const struct noted_stretch *note)
{
	for (__u32 i = 0; i < note->nr_uses; i++) {
		struct function *fn = callee_of(chosen, by_name, &note->uses[i]);

		if (fn)
			fn->is_callback = true;
	}
}

static const struct branch *branch_of(const struct noted_stretch *note)
{
	const struct line *line = line_at(note->start.source, note->start.line);

	for (__u32 i = 0; line && i < line->nr_branches; i++) {
		if (line->branches[i].item == note->variant->branch_items[note->branch])
			return &line->branches[i];
	}
	return NULL;
}

static void tie_stretch(struct coverage *cov, const struct chosen_unit *chosen,
			const struct dict *by_name, const struct noted_stretch *note)
{
	const struct outline *outline = &note->variant->outline;
	struct stretch *stretch = arena_alloc(&cov->arena, 1, sizeof(*stretch));

	*stretch = (struct stretch){
		note->variant->function, note->kind == WHOLE_COPY, note->start,
		note->branch == NO_BRANCH ? NULL : branch_of(note),
		arena_alloc(&cov->arena, note->nr_lines, sizeof(struct place)), note->nr_lines,
		arena_alloc(&cov->arena, note->nr_uses, sizeof(struct function *)), 0,
		arena_alloc(&cov->arena, note->nr_before, sizeof(struct earlier_call)),
		note->nr_before,
	};
	for (__u32 i = 0; i < note->nr_lines; i++)
		stretch->lines[i] = outline->lines[note->lines[i]];
	for (__u32 i = 0; i < note->nr_uses; i++) {
		stretch->callees[stretch->nr_callees] = callee_of(chosen, by_name, &note->uses[i]);
		stretch->nr_callees += !!stretch->callees[stretch->nr_callees];
	}
	for (__u32 i = 0; i < note->nr_before; i++)
		stretch->calls[i] =
			(struct earlier_call){ note->before[i].name, note->before[i].line };
	vec_add(&cov->stretches, stretch);
}

/* Once the sources are finished. */
void tie_stretches(struct coverage *cov)
{
	struct dict by_name __scoped_dict = {};
	const struct noted_stretch *note;
	const struct chosen_unit *chosen;
	const struct source *source;
	const struct function *fn;

	vec_for_each(source, &cov->sources) {
		vec_for_each(fn, &source->functions)
			dict_put(&by_name, fn->name, fn);
	}
	vec_for_each(chosen, &cov->units) {
		vec_for_each(note, &chosen->stretches) {
			if (note->kind == STOP)
				tie_stop(chosen, &by_name, note);
			else if (note->kind == ADDRESSES)
				tie_addresses(chosen, &by_name, note);
			else if (note->kind == PART_OF_COPY || !note->variant->function->count)
				tie_stretch(cov, chosen, &by_name, note);
		}
	}
}
