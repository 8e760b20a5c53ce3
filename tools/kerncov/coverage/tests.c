// SPDX-License-Identifier: GPL-2.0
/* What each test ran. Only the functions whose counters a test touched are solved for it. */
#include <sys/param.h>

#include "coverage/draft.h"
#include "coverage/graph.h"
#include "coverage/import/profiles.h"

/* A function that the present test has touched. */
struct touch {
	struct chosen_unit *chosen;
	struct graph *graph;
};

static int compare_counter(const void *key, const void *item)
{
	const struct graph *graph = *(struct graph **)item;
	const size_t index = *(const size_t *)key;

	if (index < graph->first_counter)
		return -1;
	return index >= graph->first_counter + graph->nr_counters;
}

/* Add to @chosen's counters, and add a struct touch to @touched for each function that is new. */
static void add_counters(struct chosen_unit *chosen, struct sparse counters, struct vec *touched)
{
	const size_t nr_counters = chosen->origin.unit->gcda.table->nr_counters;

	if (!chosen->counters)
		chosen->counters = arena_alloc(&chosen->arena, nr_counters, sizeof(__u64));
	for (size_t i = 0; i < counters.len; i++) {
		const struct sparse_word *word = &counters.words[i];
		struct graph **graph = bsearch(&word->index, chosen->graphs.at, chosen->graphs.len,
					       sizeof(void *), compare_counter);

		if (!graph)
			continue;
		add_count(&chosen->counters[word->index], word->value);
		if ((*graph)->touched)
			continue;
		(*graph)->touched = true;
		vec_add(touched, xcopy(&(struct touch){ chosen, *graph }, sizeof(struct touch)));
	}
}

/* @by_index has the chosen unit for each of the captures' units, or NULL. */
static void add_test_arcs(struct coverage *cov, struct chosen_unit **by_index,
			  const struct test *test, struct vec *reached)
{
	struct vec touched __scoped_items = {};
	const struct touch *touch;

	for (const struct addition *add = test->additions; add; add = add->next) {
		struct chosen_unit *chosen = add->unit ? by_index[add->unit->index] : NULL;

		if (chosen && chosen->graphs.len)
			add_counters(chosen, add->counters, &touched);
	}
	vec_for_each(touch, &touched) {
		struct graph *graph = touch->graph;
		__u64 *counts __scoped = xcalloc(nr_counts(&graph->outline), sizeof(*counts));
		__u64 *counters = touch->chosen->counters + graph->first_counter;

		graph_count(graph, counters, counts);
		add_to_test(reached, graph->variant, counts);
		for (size_t i = 0; !cov->vectors_have_tests && i < graph->outline.nr_vectors; i++) {
			if (vector_counts(&graph->outline, counts)[i] && graph->variant->vectors[i])
				add_vector_test(&cov->arena, graph->variant->vectors[i],
						test->name);
		}
		memset(counters, 0, graph->nr_counters * sizeof(*counters));
		graph->touched = false;
	}
}

/* Call @settle with the place of each item of @source in @counts, and with its total. */
static void settle_items(const struct source *source, __u64 *counts,
			 void (*settle)(__u64 *count, __u64 total))
{
	const struct function *fn;

	vec_for_each(fn, &source->functions)
		settle(&counts[fn->item], fn->count);
	for (size_t n = 0; n < source->nr_lines; n++) {
		const struct line *line = &source->lines[n];

		settle(&counts[line->item], line->count);
		if (line->stops)
			settle(&counts[line->stops_item], line->stops);
		for (__u32 i = 0; i < line->nr_branches; i++)
			settle(&counts[line->branches[i].item], line->branches[i].count);
	}
}

static void take_total(__u64 *count, __u64 total)
{
	*count = total;
}

/* A derived count can be too high in one test, and make up for that in the next. */
static void limit_to_total(__u64 *count, __u64 total)
{
	*count = MIN(*count, total);
}

static void add_only_test(struct coverage *cov, const char *test, struct vec *reached)
{
	const struct decision *decision;
	struct source *source;

	vec_for_each(source, &cov->sources) {
		if (source->reached)
			settle_items(source, test_counts_of(reached, source), take_total);
		vec_for_each(decision, &source->decisions) {
			for (size_t i = 0; i < decision->nr_vectors; i++) {
				if (decision->vectors[i].count)
					add_vector_test(&cov->arena, &decision->vectors[i], test);
			}
		}
	}
}

static int visit_reached(struct vec *reached, const char *test, test_visitor visit, void *context)
{
	struct test_counts *each __scoped = xcalloc(reached->len, sizeof(*each));
	struct source *source;
	size_t count = 0;

	vec_sort(reached, compare_sources);
	vec_for_each(source, reached) {
		if (source->derived)
			settle_items(source, source->test_counts, limit_to_total);
		if (source->nr_lines)
			each[count++] = (struct test_counts){ source, source->test_counts };
	}
	return visit(context, test, each, count);
}

static void clear_reached(const struct vec *reached)
{
	struct source *source;

	vec_for_each(source, reached) {
		memset(source->test_counts, 0, source->nr_items * sizeof(*source->test_counts));
		source->in_test = false;
	}
}

/* For add_test_arcs(). The caller frees it. */
static struct chosen_unit **index_units(const struct coverage *cov)
{
	struct chosen_unit **by_index = xcalloc(cov->captures->units.len, sizeof(void *));
	struct chosen_unit *chosen;

	vec_for_each(chosen, &cov->units) {
		if (chosen->origin.unit->gcda.table)
			by_index[chosen->origin.unit->index] = chosen;
	}
	return by_index;
}

/* The captures have runs with injected faults. Mark the lines that no other run has reached. */
void mark_fault_lines(struct coverage *cov)
{
	struct chosen_unit **by_index __scoped = index_units(cov);
	struct arena arena __scoped_arena = {};
	const struct test others = test_without_faults(cov->captures, &arena);
	struct vec reached __scoped_vec = {};
	const struct source *source;

	/* They are no test, so no test vector is to name them. */
	cov->vectors_have_tests = true;
	add_test_arcs(cov, by_index, &others, &reached);
	cov->vectors_have_tests = false;
	vec_for_each(source, &cov->sources) {
		for (size_t i = 0; source->described && i < source->nr_lines; i++) {
			struct line *line = &source->lines[i];

			line->needs_fault = line->count &&
					    !(source->in_test && source->test_counts[line->item]);
		}
	}
	clear_reached(&reached);
}

int visit_tests(struct coverage *cov, test_visitor visit, void *context)
{
	const struct captures *all = cov->captures;
	struct chosen_unit **by_index __scoped = index_units(cov);
	const struct test *test;
	int result = 0;

	vec_for_each(test, &all->tests) {
		struct vec reached __scoped_vec = {};

		if (all->tests.len == 1) {
			add_only_test(cov, test->name, &reached);
		} else {
			add_test_arcs(cov, by_index, test, &reached);
			result = add_test_profiles(cov, test, &reached);
		}
		result = result ?: visit_reached(&reached, test->name, visit, context);
		clear_reached(&reached);
		if (result)
			break;
	}
	cov->vectors_have_tests = true;
	return result;
}
