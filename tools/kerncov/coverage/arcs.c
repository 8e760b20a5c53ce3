// SPDX-License-Identifier: GPL-2.0
/* The reader of gcov's format: count each unit by its notes, on all cores. */
#include "coverage/draft.h"
#include "coverage/graph.h"
#include "lib/file.h"
#include "lib/parallel.h"
#include "lib/text.h"

/* A unit that is being counted. */
struct counting {
	struct chosen_unit *chosen;
	struct gcno gcno;
	struct source **sources;	/* by the index of each file of the notes */
	const __u64 *counters;		/* NULL if it never ran */
	bool for_portions;
	struct arena scratch;
};

static bool all_zero(const __u64 *counters, size_t count)
{
	__u64 any = 0;

	for (size_t i = 0; i < count; i++)
		any |= counters[i];
	return !any;
}

static void keep_graph(struct chosen_unit *chosen, struct graph *graph)
{
	graph->outline = graph->form->outline;
	graph->arcs = arena_copy(&chosen->arena, graph->arcs,
				 graph->nr_arcs * sizeof(*graph->arcs));
	vec_add(&chosen->graphs, arena_copy(&chosen->arena, graph, sizeof(*graph)));
}

/* @first is the index of its first counter. */
static void count_function(struct counting *ct, const struct gcno_function *fn, size_t first)
{
	const bool ran = ct->counters && !all_zero(ct->counters + first, fn->key.nr_counters);
	const bool keep = ran && ct->for_portions;
	bool possible = true;
	__u64 *counts = NULL;
	struct graph graph;

	if (!graph_make(&graph, fn, ct->sources, keep ? &ct->chosen->arena : &ct->scratch))
		return;
	graph.outline.derived = !ct->gcno.exact;
	if (ran) {
		counts = arena_alloc(&ct->scratch, nr_counts(&graph.outline), sizeof(*counts));
		possible = graph_count(&graph, ct->counters + first, counts);
	}
	graph.form = add_copy(&ct->chosen->origin, &graph.outline, counts, !possible);
	graph.first_counter = first;
	graph.nr_counters = fn->key.nr_counters;
	if (keep)
		keep_graph(ct->chosen, &graph);
}

/* Return NULL, or what is wrong with the notes. */
static const char *count_notes(struct coverage *cov, struct counting *ct, struct blob notes)
{
	const struct gcda *gcda = &ct->chosen->origin.unit->gcda;
	const char *problem = gcno_parse(&ct->gcno, notes);
	size_t first_counter = 0;

	if (problem)
		return problem;
	if (gcda->table && !gcno_matches(&ct->gcno, gcda->table))
		return "is from another build, or the counts are cut short";

	ct->counters = gcda->counts;
	ct->sources = arena_alloc(&ct->scratch, ct->gcno.files.len, sizeof(struct source *));
	for (size_t i = 0; i < ct->gcno.files.len; i++)
		ct->sources[i] = find_source(cov, &ct->chosen->origin, ct->gcno.files.at[i]);
	for (size_t i = 0; i < ct->gcno.nr_functions; i++) {
		count_function(ct, &ct->gcno.functions[i], first_counter);
		first_counter += ct->gcno.functions[i].key.nr_counters;
	}
	return NULL;
}

static void count_unit(void *context, size_t index)
{
	struct coverage *cov = context;
	struct chosen_unit *chosen = cov->units.at[index];
	const struct unit *unit = chosen->origin.unit;
	const struct gcda_table *table = unit->gcda.table;
	/* One test's portion is the total. */
	struct counting ct = { chosen, .for_portions = cov->captures->tests.len > 1 };
	struct blob notes = unit->notes_data;
	const char *problem;

	/* clang writes no notes for a unit that has only data. */
	if (table && !table->nr_functions && table->stamp == ~0U)
		return;
	if (chosen->notes && try_read_file(chosen->notes, &notes)) {
		chosen->problem = format("cannot read %s%s: %m", chosen->notes,
					 chosen->origin.build ? "" : " (see -w and --map)");
		return;
	}
	problem = count_notes(cov, &ct, notes);
	if (problem)
		chosen->problem = format("%s %s", chosen->notes ?: "its .gcno", problem);
	if (chosen->notes)
		free(notes.data);
	gcno_free(&ct.gcno);
	arena_free(&ct.scratch);
}

void read_arcs(struct coverage *cov)
{
	const struct chosen_unit *chosen;

	parallel_for(cov->units.len, count_unit, cov);
	vec_for_each(chosen, &cov->units) {
		if (chosen->problem)
			leave_out(cov, true, "%s is left out: %s", chosen->origin.unit->path,
				  chosen->problem);
	}
}

void free_arcs(struct coverage *cov)
{
	struct chosen_unit *chosen;

	vec_for_each(chosen, &cov->units) {
		free(chosen->problem);
		vec_release(&chosen->graphs);
		arena_free(&chosen->arena);
	}
	vec_release(&cov->units);
}
