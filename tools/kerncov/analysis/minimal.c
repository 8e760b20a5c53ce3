// SPDX-License-Identifier: GPL-2.0
/*
 * A small set of tests that reaches all that the whole set does. To find the
 * smallest is NP-hard, so this takes the test that adds most until none adds
 * anything, and then drops those that later ones have made needless.
 * For MC/DC it starts from one pair of test vectors for each condition, and a
 * test is needless if the others have any pair for each.
 */
#include "analysis/vectors.h"

static __u64 gain(const struct answer *answer, const __u64 *covered, size_t nr_words)
{
	__u64 sum = 0;

	for (size_t i = 0; i < nr_words; i++)
		sum += __builtin_popcountll(answer->reached[i] & ~covered[i]);
	return sum;
}

static void cover(__u64 *covered, const struct answer *answer, size_t nr_words)
{
	for (size_t i = 0; i < nr_words; i++)
		covered[i] |= answer->reached[i];
}

/* A gain only ever falls, so a test's last one says whether it is worth counting again. */
static struct answer *best_of(const struct vec *answers, const __u64 *covered, size_t nr_words)
{
	struct answer *answer, *best = NULL;

	vec_for_each(answer, answers) {
		if (answer->count <= (best ? best->count : 0))
			continue;
		answer->count = gain(answer, covered, nr_words);
		if (answer->count > (best ? best->count : 0))
			best = answer;
	}
	return best;
}

/* Whether the @others lack something that @answer has. */
static bool is_needed(const struct answer *answer, const __u64 *others, struct vectors *vectors)
{
	for (size_t i = 0; i < vectors->nr_words; i++) {
		if (answer->reached[i] & ~others[i] & ~vectors->optional[i])
			return true;
	}
	return !has_all_pairs(vectors, others);
}

/* Leave only those tests in @q. The count of each is then what it adds to those before it. */
void keep_minimal(struct question *q)
{
	struct vectors vectors __scoped_vectors = {};
	const size_t nr_words = add_vectors(&vectors, q);
	__u64 *covered __scoped = xcalloc(nr_words, sizeof(*covered));
	struct vec chosen __scoped_vec = {};
	struct answer *answer;

	vec_for_each(answer, &q->answers)
		answer->count = nr_words * 64;
	for (size_t i = 0; i < nr_words; i++)
		covered[i] = vectors.optional[i] & ~vectors.paired[i];
	while ((answer = best_of(&q->answers, covered, nr_words))) {
		vec_add(&chosen, answer);
		cover(covered, answer, nr_words);
	}

	vec_release(&q->answers);
	memset(covered, 0, nr_words * sizeof(*covered));
	for (size_t i = 0; i < chosen.len; i++) {
		__u64 *others __scoped = xcopy(covered, nr_words * sizeof(*covered));

		answer = chosen.at[i];
		for (size_t later = i + 1; later < chosen.len; later++)
			cover(others, chosen.at[later], nr_words);
		if (!is_needed(answer, others, &vectors))
			continue;
		answer->count = gain(answer, covered, nr_words);
		cover(covered, answer, nr_words);
		vec_add(&q->answers, answer);
	}
}
