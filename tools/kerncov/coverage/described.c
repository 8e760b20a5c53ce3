// SPDX-License-Identifier: GPL-2.0
/* Give an outline the forks, regions and decisions of its source, each with its blocks. */
#include "coverage/described.h"
#include "lib/path.h"
#include "lib/text.h"

/* The outline that is being made. */
struct describing {
	struct graph *graph;
	struct described_unit *unit;
	const struct noted_function *fn;
	struct arena *arena;
	struct block_list *next_sum;	/* of the graph's */
};

/* NULL for one that is not wanted. */
struct source *described_source(struct described_unit *unit, __u32 file)
{
	struct lookup *found;

	if (!unit->files)
		unit->files =
			arena_alloc(unit->scratch, unit->description.nr_files, sizeof(*found));
	found = &unit->files[file];
	if (!found->done)
		found->source = find_source(unit->cov, unit->origin,
					    description_file(&unit->description, file));
	found->done = true;
	return found->source;
}

static int compare_places(const void *a, const void *b)
{
	return place_order(a, b);
}

/* Its place among the outline's lines, or NULL. */
static const struct place *find_line(const struct describing *ds, __u32 file, __u32 number)
{
	const struct place key = { described_source(ds->unit, file), number };
	const struct outline *outline = &ds->graph->outline;

	return key.source ? bsearch(&key, outline->lines, outline->nr_lines, sizeof(key),
				    compare_places) : NULL;
}

static bool is_wanted(const struct describing *ds, __u32 flags)
{
	return !(flags & IN_HEADER) || ds->unit->cov->selection->headers;
}

static void add_stops(struct describing *ds)
{
	struct graph *graph = ds->graph;

	graph->stops = arena_alloc(ds->arena, ds->fn->nr_lines, sizeof(*graph->stops));
	for (const struct noted_line *at = ds->fn->lines; at < ds->fn->lines + ds->fn->nr_lines;
	     at++) {
		const struct place *line = find_line(ds, at->file, at->number);

		if (line)
			graph->stops[graph->nr_stops++] =
				(struct mark){ at->block, line - graph->outline.lines };
	}
}

struct placed_fork {
	const struct place *line;
	const struct noted_fork *noted;
};

static int compare_forks(const void *a, const void *b)
{
	const struct placed_fork *x = a, *y = b;

	return COMPARE(x->line, y->line) ?: COMPARE(x->noted->column, y->noted->column) ?:
	       COMPARE(x->noted, y->noted);
}

static void add_forks(struct describing *ds)
{
	struct placed_fork *placed =
		arena_alloc(ds->unit->scratch, ds->fn->nr_forks, sizeof(*placed));
	struct outline *outline = &ds->graph->outline;
	size_t branch = 0;

	for (const struct noted_fork *at = ds->fn->forks; at < ds->fn->forks + ds->fn->nr_forks;
	     at++) {
		const struct place *line = is_wanted(ds, at->flags) ?
					   find_line(ds, at->file, at->line) : NULL;

		if (!line)
			continue;
		placed[outline->nr_forks++] = (struct placed_fork){ line, at };
		outline->nr_branches += at->nr_ways;
	}
	if (outline->nr_forks > 1)
		qsort(placed, outline->nr_forks, sizeof(*placed), compare_forks);
	outline->forks = arena_alloc(ds->arena, outline->nr_forks, sizeof(*outline->forks));
	outline->words = arena_alloc(ds->arena, outline->nr_forks, sizeof(*outline->words));
	outline->labels = arena_alloc(ds->arena, outline->nr_branches, sizeof(*outline->labels));
	for (size_t i = 0; i < outline->nr_forks; i++) {
		const struct noted_fork *fork = placed[i].noted;

		outline->forks[i] = (struct fork){ *placed[i].line, fork->nr_ways, fork->key };
		outline->words[i] = (struct fork_words){
			fork->text, *fork->macro ? fork->macro : NULL, fork->column, fork->key,
			fork->flags & IS_SWITCH, fork->flags & IS_LONE,
		};
		for (__u32 way = 0; way < fork->nr_ways; way++) {
			const char *outcome = way ? "false" : "true";

			outline->labels[branch++] =
				fork->flags & IS_SWITCH ? fork->ways[way].label : outcome;
			*ds->next_sum++ = fork->ways[way].blocks;
		}
	}
}

/* Return false if it is not wanted. */
static bool make_span(struct span *span, const struct describing *ds, const struct noted_place *at,
		      __u32 flags)
{
	*span = (struct span){
		is_wanted(ds, flags) && at->line ? described_source(ds->unit, at->file) : NULL,
		at->line, at->column, at->last_line, at->end_column, at->key,
	};
	return span->source;
}

static void add_regions(struct describing *ds)
{
	struct outline *outline = &ds->graph->outline;

	outline->regions = arena_alloc(ds->arena, ds->fn->nr_regions, sizeof(*outline->regions));
	for (__u32 i = 0; i < ds->fn->nr_regions; i++) {
		const struct noted_region *region = &ds->fn->regions[i];

		if (!make_span(&outline->regions[outline->nr_regions], ds, &region->place,
			       region->flags))
			continue;
		outline->regions[outline->nr_regions++].shape = !!(region->flags & IN_MACRO);
		*ds->next_sum++ = region->blocks;
	}
}

/* Constants give one piece of source other steps in another configuration. */
static __u32 shape_of(const struct noted_decision *decision)
{
	__u32 shape = 0;

	for (size_t i = 0; i < decision->nr_conditions; i++) {
		const struct noted_condition *condition = &decision->conditions[i];

		for (int value = 0; value < 2; value++) {
			const int step = condition->matters ? condition->next[value] : INT_MIN;

			shape = (shape ^ (__u32)step) * 16777619U;
		}
	}
	return shape;
}

static void add_decisions(struct describing *ds)
{
	struct outline *outline = &ds->graph->outline;

	outline->decisions = arena_alloc(ds->arena, ds->fn->nr_decisions, sizeof(struct span));
	outline->noted = arena_alloc(ds->arena, ds->fn->nr_decisions, sizeof(*outline->noted));
	for (__u32 i = 0; i < ds->fn->nr_decisions; i++) {
		const struct placed_decision *decision = &ds->fn->decisions[i];
		struct span *span = &outline->decisions[outline->nr_decisions];

		if (!make_span(span, ds, &decision->place, decision->flags))
			continue;
		span->shape = shape_of(&decision->noted);
		outline->noted[outline->nr_decisions++] = decision->noted;
		outline->nr_vectors += decision->noted.nr_vectors;
		for (size_t n = 0; n < decision->noted.nr_vectors; n++)
			*ds->next_sum++ = decision->vectors[n];
	}
}

static void describe(struct describing *ds)
{
	const struct noted_function *fn = ds->fn;
	size_t most = fn->nr_regions;

	for (__u32 i = 0; i < fn->nr_forks; i++)
		most += fn->forks[i].nr_ways;
	for (__u32 i = 0; i < fn->nr_decisions; i++)
		most += fn->decisions[i].noted.nr_vectors;
	ds->graph->outline.described = true;
	ds->graph->sums = arena_alloc(ds->arena, most, sizeof(*ds->graph->sums));
	ds->next_sum = ds->graph->sums;
	add_forks(ds);
	add_regions(ds);
	add_decisions(ds);
}

/* @graph has its lines. Its arrays go in @arena, and point into the notes. */
void describe_graph(struct graph *graph, struct described_unit *unit, struct noted_function *fn,
		    struct arena *arena)
{
	struct describing ds = { graph, unit, fn, arena };

	read_function_parts(&unit->description, fn, graph->nr_blocks, unit->details, unit->scratch);
	if (unit->description.damaged)
		return;
	add_stops(&ds);
	describe(&ds);
}

/*
 * In a kernel tree, a header may also serve code that is not measured: the build has seen
 * so, or it is outside the unit's folder. Then nothing shows that a function of it is unused.
 */
static bool is_shared_header(struct described_unit *unit, __u32 file)
{
	const struct build *build = unit->origin->build;
	struct lookup *lookup = &unit->files[file];
	char *header __scoped = NULL, *whole __scoped = NULL;

	if (lookup->placed || !build || !is_tree(build))
		return lookup->shared;
	header = path_clean(description_file(&unit->description, file));
	lookup->placed = true;
	lookup->shared = true;
	whole = *header == '/' ? xstrdup(header) :
		path_clean(path_of("%s/%s", (char *)build->kernel_dirs.at[0], header));
	if (vec_has(&build->shared, whole))
		return true;
	for (__u32 i = 0; lookup->shared && i < unit->description.nr_files; i++) {
		const char *given = description_file(&unit->description, i);
		char *name __scoped = ends_with(given, ".c") ? path_clean(given) : NULL;
		char *folder __scoped = name ? path_dir(name) : NULL;

		lookup->shared = !folder || !path_below(header, folder);
	}
	return lookup->shared;
}

/* For a function that has no counters. Return false if it is not wanted. */
bool outline_uncompiled(struct graph *graph, struct described_unit *unit, struct noted_function *fn)
{
	struct outline *outline = &graph->outline;

	*graph = (struct graph){
		{ fn->name, { described_source(unit, fn->file), fn->line },
		  .use = fn->index == IS_UNUSED ? UNUSED : NOT_COMPILED_HERE },
	};
	if (!outline->start.source || !fn->line || is_shared_header(unit, fn->file))
		return false;
	read_function_parts(&unit->description, fn, 0, unit->details, unit->scratch);
	if (unit->description.damaged)
		return false;
	outline->lines = arena_alloc(unit->scratch, fn->nr_lines, sizeof(*outline->lines));
	for (const struct noted_line *at = fn->lines; at < fn->lines + fn->nr_lines; at++) {
		outline->lines[outline->nr_lines] =
			(struct place){ described_source(unit, at->file), at->number };
		outline->nr_lines += !!outline->lines[outline->nr_lines].source;
	}
	qsort(outline->lines, outline->nr_lines, sizeof(*outline->lines), compare_places);
	describe(&(struct describing){ graph, unit, fn, unit->scratch });
	return true;
}
