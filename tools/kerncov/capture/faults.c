// SPDX-License-Identifier: GPL-2.0
/*
 * What ran while calls were made to fail. A sweep has guests of its own for that, and
 * saves their sum beside its tests' captures, so that it can be told from the rest.
 */
#include "capture/sum.h"
#include "lib/text.h"

/* Keep a copy of @finding, unless there is one. */
void captures_finding(struct captures *all, const struct finding *finding)
{
	char *key __scoped = format("%s\n%s\n%s\n%s", finding->file, finding->call, finding->text,
				    finding->replay);
	struct arena *arena = &all->arena;
	struct finding *copy;

	if (dict_get(&all->finding_index, key))
		return;
	copy = arena_alloc(arena, 1, sizeof(*copy));
	*copy = (struct finding){
		arena_text(arena, finding->text), arena_text(arena, finding->call),
		arena_text(arena, finding->file), finding->line, arena_text(arena, finding->replay),
	};
	dict_put(&all->finding_index, key, copy);
	vec_add(&all->findings, copy);
}

/* Whether the sum has runs with faults that no input has by themselves. */
bool faults_are_mixed_in(const struct captures *all)
{
	const struct run *run;

	vec_for_each(run, &all->runs) {
		if (run->faults && !dict_get(&all->fault_boots, run->boot))
			return true;
	}
	return false;
}

static void subtract(__u64 *counts, struct sparse less)
{
	for (size_t i = 0; i < less.len; i++)
		subtract_count(&counts[less.words[i].index], less.words[i].value);
}

/* The units' counts of all the other runs, as if they were one test's. */
struct test test_without_faults(const struct captures *all, struct arena *arena)
{
	__u64 **counts = arena_alloc(arena, all->units.len, sizeof(*counts));
	struct test test = { "" };
	const struct unit *unit;

	vec_for_each(unit, &all->units) {
		if (unit->gcda.table)
			counts[unit->index] =
				arena_copy(arena, unit->gcda.counts,
					   unit->gcda.table->nr_counters * sizeof(__u64));
	}
	for (const struct addition *add = all->faults->additions; add; add = add->next) {
		if (add->unit && counts[add->unit->index])
			subtract(counts[add->unit->index], add->counters);
	}
	vec_for_each(unit, &all->units) {
		struct addition add = { unit, .next = test.additions };

		if (!unit->gcda.table)
			continue;
		add.counters = make_sparse(arena, counts[unit->index],
					   unit->gcda.table->nr_counters * sizeof(__u64));
		test.additions = arena_copy(arena, &add, sizeof(add));
	}
	return test;
}

/* Take them out of the sum, after captures_finish(). A raw profile's bitmaps keep their bits. */
void captures_drop_faults(struct captures *all)
{
	const struct test *faults = steal(all->faults), *test;
	struct vec tests __scoped_vec = all->tests;

	for (const struct addition *add = faults ? faults->additions : NULL; add; add = add->next) {
		if (add->unit)
			subtract(add->unit->gcda.counts, add->counters);
		else if (!(add->profile->shape.version & PROFRAW_FLAG_BYTES))
			subtract(add->profile->counts.counters, add->counters);
	}
	all->tests = (struct vec){};
	vec_for_each(test, &tests) {
		if (test != faults)
			vec_add(&all->tests, test);
	}
	vec_release(&all->findings);
}
