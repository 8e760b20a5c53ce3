// SPDX-License-Identifier: GPL-2.0
/* The reader of gcov's format: count each unit by its notes, on all cores. */
#include "coverage/described.h"
#include "coverage/stretches.h"
#include "lib/file.h"
#include "lib/parallel.h"
#include "lib/text.h"

/* A unit that is being counted. */
struct counting {
	struct chosen_unit *chosen;
	struct gcno gcno;
	struct described_unit described;	/* if the notes have a description */
	struct source **sources;	/* by the index of each file of the notes */
	const __u64 *counters;		/* NULL if it never ran */
	bool by_test;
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
	const size_t nr_sums = nr_counts(&graph->outline) - branch_counts(&graph->outline, 0UL);

	graph->outline = graph->variant->outline;
	for (size_t i = 0; graph->sums && i < nr_sums; i++)
		graph->sums[i].at = arena_copy(&chosen->arena, graph->sums[i].at,
					       graph->sums[i].len * sizeof(__u32));
	graph->arcs = arena_copy(&chosen->arena, graph->arcs,
				 graph->nr_arcs * sizeof(*graph->arcs));
	vec_add(&chosen->graphs, arena_copy(&chosen->arena, graph, sizeof(*graph)));
}

/* @first is the index of its first counter. @noted is NULL without a description. */
static void count_function(struct counting *ct, const struct gcno_function *fn,
			   struct noted_function *noted, size_t first)
{
	const bool ran = ct->counters && !all_zero(ct->counters + first, fn->key.nr_counters);
	const bool keep = ran && ct->by_test;
	struct arena *arena = keep ? &ct->chosen->arena : &ct->scratch;
	bool possible = true;
	__u64 *counts = NULL;
	struct graph graph;

	if (!graph_make(&graph, fn, ct->sources, noted, arena))
		return;
	if (noted)
		describe_graph(&graph, &ct->described, noted, arena);
	if (ct->described.description.damaged)
		return;
	graph.outline.derived = !ct->gcno.exact;
	if (ran) {
		counts = arena_alloc(&ct->scratch, nr_counts(&graph.outline), sizeof(*counts));
		possible = graph_count(&graph, ct->counters + first, counts);
	}
	graph.variant = add_copy(&ct->chosen->origin, &graph.outline, counts, !possible);
	graph.first_counter = first;
	graph.nr_counters = fn->key.nr_counters;
	if (noted && ct->described.cov->selection->gaps)
		read_function_uses(&ct->described.description, noted, graph.nr_blocks,
				   &ct->scratch);
	if (noted && ct->described.cov->selection->gaps && !ct->described.description.damaged)
		note_stretches(ct->chosen, &graph, noted, ran ? ct->counters + first : NULL, counts,
			       &ct->scratch);
	if (keep)
		keep_graph(ct->chosen, &graph);
}

/* What follows the compiled functions in a description. */
static void add_uncompiled(struct described_unit *unit)
{
	struct noted_function noted;
	struct noted_place at;
	const char *reason;
	struct graph graph;

	while (next_function(&unit->description, &noted)) {
		if (outline_uncompiled(&graph, unit, &noted))
			add_copy(unit->origin, &graph.outline, NULL, false);
	}
	while (unit->details && next_skipped(&unit->description, &at, &reason)) {
		const struct span span = {
			at.line ? described_source(unit, at.file) : NULL, at.line, at.column,
			at.last_line, at.end_column, at.key,
		};

		if (span.source)
			skip_span(&span, reason);
	}
}

static const char *open_description(struct coverage *cov, struct counting *ct)
{
	struct chosen_unit *chosen = ct->chosen;
	const struct build *build = chosen->origin.build;

	chosen->described = true;
	chosen->details = !cov->selection->lines_only &&
			  (cov->selection->details || (build && build->mode->mapped));
	ct->described = (struct described_unit){
		.cov = cov, .origin = &chosen->origin, .details = chosen->details,
		.scratch = &ct->scratch,
	};
	return description_open(&ct->described.description, ct->gcno.description);
}

/* Return NULL, or what is wrong with the notes. */
static const char *count_notes(struct coverage *cov, struct counting *ct, struct blob notes)
{
	const struct gcda *gcda = &ct->chosen->origin.unit->gcda;
	const char *problem = gcno_parse(&ct->gcno, notes);
	struct description *description = &ct->described.description;
	size_t first_counter = 0;

	if (!problem && ct->gcno.description.left)
		problem = open_description(cov, ct);
	if (problem)
		return problem;
	if (gcda->table && !gcno_matches(&ct->gcno, gcda->table))
		return "is from another build, or the counts are cut short";

	ct->counters = gcda->counts;
	ct->sources = arena_alloc(&ct->scratch, ct->gcno.files.len, sizeof(struct source *));
	for (size_t i = 0; i < ct->gcno.files.len; i++)
		ct->sources[i] = find_source(cov, &ct->chosen->origin, ct->gcno.files.at[i]);
	for (size_t i = 0; i < ct->gcno.nr_functions; i++) {
		struct noted_function noted;

		if (ct->chosen->described &&
		    (!next_function(description, &noted) || noted.index != i))
			return "is damaged";
		count_function(ct, &ct->gcno.functions[i], ct->chosen->described ? &noted : NULL,
			       first_counter);
		first_counter += ct->gcno.functions[i].key.nr_counters;
	}
	if (ct->chosen->described)
		add_uncompiled(&ct->described);
	return description->damaged ? "is damaged" : NULL;
}

static void count_unit(void *context, size_t index)
{
	struct coverage *cov = context;
	struct chosen_unit *chosen = cov->units.at[index];
	const struct unit *unit = chosen->origin.unit;
	const struct gcda_table *table = unit->gcda.table;
	/* One test's counts are the total. */
	struct counting ct = { chosen, .by_test = cov->captures->tests.len > 1 ||
						  cov->captures->faults };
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
	chosen->has_notes = true;
	problem = count_notes(cov, &ct, notes);
	if (problem)
		chosen->problem = format("%s %s", chosen->notes ?: "its .gcno", problem);
	if (chosen->notes)
		free(notes.data);
	gcno_free(&ct.gcno);
	arena_free(&ct.scratch);
}

/* A raw profile, if its build has one, may still give them. */
static bool lacks_details(const struct chosen_unit *chosen)
{
	return chosen->has_notes && !chosen->described && !chosen->problem &&
	       !(chosen->origin.build && chosen->origin.build->mode->decisions);
}

void read_arcs(struct coverage *cov)
{
	const struct chosen_unit *chosen, *plain = NULL;
	size_t nr_plain = 0;

	parallel_for(cov->units.len, count_unit, cov);
	vec_for_each(chosen, &cov->units) {
		if (chosen->problem)
			leave_out(cov, true, "%s is left out: %s", chosen->origin.unit->path,
				  chosen->problem);
		if (chosen->described)
			dict_put(&cov->described,
				 chosen->origin.build ? chosen->origin.build->id : "", chosen);
		cov->has[REGIONS] |= chosen->details;
		cov->has[CONDITIONS] |= chosen->details;
		if (lacks_details(chosen) && !nr_plain++)
			plain = chosen;
	}
	if (plain && cov->has[CONDITIONS])
		leave_out(cov, false,
			  "MC/DC leaves out %zu units, such as %s, which were built with --inexact or by an earlier kerncov",
			  nr_plain, plain->origin.unit->path);
}

void free_arcs(struct coverage *cov)
{
	struct chosen_unit *chosen;

	vec_for_each(chosen, &cov->units) {
		free(chosen->problem);
		vec_release(&chosen->graphs);
		vec_release(&chosen->stretches);
		dict_free(&chosen->functions);
		arena_free(&chosen->arena);
	}
	vec_release(&cov->units);
}
