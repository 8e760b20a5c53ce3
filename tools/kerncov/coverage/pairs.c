// SPDX-License-Identifier: GPL-2.0
/* MC/DC itself: the pair of test vectors that shows a condition, or that is nearest to it. */
#include "coverage/draft.h"

/* Whether the outcomes differ, and no other condition does that has a part in both. */
bool is_pair(const struct vector *a, const struct vector *b, size_t condition)
{
	if (a->outcome == b->outcome)
		return false;
	for (size_t i = 0; a->values[i]; i++) {
		if (i != condition && a->values[i] != b->values[i] && a->values[i] != '-' &&
		    b->values[i] != '-')
			return false;
	}
	return true;
}

/* Of the pairs of which most vectors ran, take the first. */
static void find_pair(const struct decision *decision, size_t index)
{
	const struct vector *first = decision->vectors, *end = first + decision->nr_vectors;
	struct condition *condition = &decision->conditions[index];
	int best = -1;

	for (const struct vector *no = first; no < end; no++) {
		if (no->values[index] != 'F')
			continue;
		for (const struct vector *yes = first; yes < end; yes++) {
			const int ran = !!no->count + !!yes->count;

			if (ran <= best || yes->values[index] != 'T' || !is_pair(no, yes, index))
				continue;
			best = ran;
			condition->pair[0] = no;
			condition->pair[1] = yes;
		}
	}
	condition->shown = best == 2;
}

static int compare_decisions(const void *a, const void *b)
{
	const struct decision *x = *(void **)a, *y = *(void **)b;

	return COMPARE(x->line, y->line) ?: COMPARE(x->column, y->column) ?:
	       COMPARE(x->order, y->order);
}

/* Once all copies have been added up. */
void find_pairs(struct source *source)
{
	const struct decision *decision;

	vec_sort(&source->decisions, compare_decisions);
	vec_for_each(decision, &source->decisions) {
		for (size_t i = 0; decision->nr_vectors && i < decision->nr_conditions; i++)
			find_pair(decision, i);
	}
}
