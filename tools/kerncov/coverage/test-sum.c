// SPDX-License-Identifier: GPL-2.0
/* Add what one test ran of a function to that test's counts of each source. */
#include <sys/param.h>

#include "coverage/draft.h"

/* The counts of the present test in @source, which joins @reached. */
__u64 *test_counts_of(struct vec *reached, struct source *source)
{
	if (!source->in_test) {
		source->test_counts = source->test_counts ?:
				  arena_alloc(&source->arena, source->nr_items, sizeof(__u64));
		source->in_test = true;
		vec_add(reached, source);
	}
	return source->test_counts;
}

/* Add one copy's @counts to the present test's. This follows lines.c. */
void add_to_test(struct vec *reached, const struct variant *variant, const __u64 *counts)
{
	const struct outline *outline = &variant->outline;
	size_t branch = 0;

	if (*counts)
		add_count(&test_counts_of(reached, outline->start.source)[variant->function->item],
			  *counts);
	for (size_t i = 0; i < outline->nr_lines; i++) {
		const struct line_items items = variant->line_items[i];
		const __u64 count = line_counts(counts)[i];
		__u64 *sums;

		if (!count)
			continue;
		sums = test_counts_of(reached, outline->lines[i].source);
		add_count(&sums[items.sum], count);
		sums[items.line] = MAX(sums[items.line], sums[items.sum]);
		if (items.stops)
			add_count(&sums[items.stops], stop_counts(outline, counts)[i]);
	}
	for (const struct fork *fork = outline->forks; branch < outline->nr_branches; fork++) {
		for (size_t n = 0; n < fork->nr_branches; n++, branch++) {
			const __u64 count = branch_counts(outline, counts)[branch];
			const __u32 item = variant->branch_items[branch];

			if (count)
				add_count(&test_counts_of(reached, fork->place.source)[item],
					  count);
		}
	}
}

/* All calls for one test come together. "" is no test. */
void add_vector_test(struct arena *arena, struct vector *vector, const char *test)
{
	if (*test && (!vector->tests || vector->tests->name != test))
		vector->tests = arena_copy(arena, &(struct vector_test){ test, vector->tests },
					   sizeof(*vector->tests));
}
