// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "analysis/vectors.h"

/* A condition that all tests together show to decide. */
struct need {
	const struct decision *decision;
	size_t condition;
	size_t first_bit;	/* that of the decision's first vector */
	bool helped;		/* only together with a vector from outside the tests */
	size_t pair[2];		/* the vectors that last showed it */
};

static void set_bit(__u64 *bits, size_t bit)
{
	bits[bit / 64] |= 1ULL << bit % 64;
}

/* What ran outside the tests, as when a module loads, runs with any of them. */
static bool has_vector(const struct need *need, const __u64 *reached, size_t index)
{
	const struct vector *vector = &need->decision->vectors[index];
	const size_t bit = need->first_bit + index;

	return (reached[bit / 64] >> bit % 64 & 1) ||
	       (need->helped && vector->count && !vector->tests);
}

static bool has_pair(struct need *need, const __u64 *reached)
{
	const struct vector *all = need->decision->vectors;

	if (need->pair[0] != need->pair[1] && has_vector(need, reached, need->pair[0]) &&
	    has_vector(need, reached, need->pair[1]))
		return true;
	for (size_t no = 0; no < need->decision->nr_vectors; no++) {
		if (all[no].values[need->condition] != 'F' || !has_vector(need, reached, no))
			continue;
		for (size_t yes = 0; yes < need->decision->nr_vectors; yes++) {
			if (all[yes].values[need->condition] != 'T' ||
			    !has_vector(need, reached, yes) ||
			    !is_pair(&all[no], &all[yes], need->condition))
				continue;
			need->pair[0] = no;
			need->pair[1] = yes;
			return true;
		}
	}
	return false;
}

/* Whether tests that have @reached these vectors show each condition. */
bool has_all_pairs(const struct vectors *vectors, const __u64 *reached)
{
	struct need *need;

	vec_for_each(need, &vectors->needs) {
		if (!has_pair(need, reached))
			return false;
	}
	return true;
}

static bool is_wanted(const struct wanted *wanted, const struct source *source,
		      const struct decision *decision)
{
	const struct line *line = wanted->has ? line_from(source, decision->line) : NULL;

	for (; line && line < source->lines + source->nr_lines; line++) {
		if (line->number > decision->last_line)
			break;
		if (wanted->has[line->item])
			return true;
	}
	return false;
}

static void find_decisions(const struct question *q, struct vec *decisions)
{
	const struct decision *decision;

	for (size_t i = 0; q->files && i < q->report->nr_files; i++) {
		const struct source *source = q->report->files[i].source;

		vec_for_each(decision, &source->decisions) {
			if (is_wanted(&q->files[i], source, decision))
				vec_add(decisions, decision);
		}
	}
}

static void add_decision(struct vectors *vectors, const struct dict *answers,
			 const struct decision *decision, size_t first_bit)
{
	for (size_t i = 0; i < decision->nr_vectors; i++) {
		const struct vector_test *test = decision->vectors[i].tests;

		if (test)
			set_bit(vectors->optional, first_bit + i);
		for (; test; test = test->next)
			set_bit(((struct answer *)dict_get(answers, test->name))->reached,
				first_bit + i);
	}
	for (size_t i = 0; i < decision->nr_conditions; i++) {
		struct need need = { decision, i, first_bit };

		if (!decision->conditions[i].shown)
			continue;
		need.helped = !has_pair(&need, vectors->optional);
		if (!has_pair(&need, vectors->optional))
			continue;
		set_bit(vectors->paired, first_bit + need.pair[0]);
		set_bit(vectors->paired, first_bit + need.pair[1]);
		vec_add(&vectors->needs, arena_copy(&vectors->arena, &need, sizeof(need)));
	}
}

static size_t bitmap_words(const struct profraw *profile)
{
	return howmany(profile->shape.bitmap_size, sizeof(__u64));
}

/* clang's own MC/DC has a bit for each vector, but does not say which. So all are kept. */
static void add_bitmap(const struct captures *all, const struct dict *answers,
		       const struct profraw *profile, size_t first_word)
{
	const struct test *test;

	vec_for_each(test, &all->tests) {
		const struct answer *answer = dict_get(answers, test->name);

		for (const struct addition *add = test->additions; add; add = add->next) {
			if (!answer || !answer->count || add->profile != profile)
				continue;
			for (size_t i = 0; i < add->bitmap.len; i++)
				answer->reached[first_word + add->bitmap.words[i].index] |=
					add->bitmap.words[i].value;
		}
	}
}

/* Give each of @q's answers bits for the wanted code's vectors too. Return its number of words. */
size_t add_vectors(struct vectors *vectors, struct question *q)
{
	const struct captures *all = q->report->cov->captures;
	struct vec decisions __scoped_vec = {}, bitmaps __scoped_vec = {};
	const size_t own_words = q->nr_bits / 64 + 1;
	struct dict answers __scoped_dict = {};
	size_t bit = q->nr_bits, word;
	const struct decision *decision;
	const struct profraw *profile;
	struct answer *answer;

	find_decisions(q, &decisions);
	vec_for_each(decision, &decisions) {
		bit += decision->nr_vectors;
		if (!decision->nr_vectors && !bitmaps.len && all->profiles.len)
			vec_add_list(&bitmaps, (const char *const *)all->profiles.at);
	}
	word = bit / 64 + 1;
	vectors->nr_words = word;
	vec_for_each(profile, &bitmaps)
		vectors->nr_words += bitmap_words(profile);
	vectors->optional = arena_alloc(&vectors->arena, vectors->nr_words, sizeof(__u64));
	vectors->paired = arena_alloc(&vectors->arena, vectors->nr_words, sizeof(__u64));
	vec_for_each(answer, &q->answers) {
		if (vectors->nr_words > own_words)
			answer->reached =
				memcpy(arena_alloc(&q->arena, vectors->nr_words, sizeof(__u64)),
				       answer->reached, own_words * sizeof(__u64));
		dict_put(&answers, answer->test, answer);
	}

	bit = q->nr_bits;
	vec_for_each(decision, &decisions) {
		if (q->answers.len)
			add_decision(vectors, &answers, decision, bit);
		bit += decision->nr_vectors;
	}
	vec_for_each(profile, &bitmaps) {
		add_bitmap(all, &answers, profile, word);
		word += bitmap_words(profile);
	}
	return vectors->nr_words;
}

void vectors_free(struct vectors *vectors)
{
	vec_release(&vectors->needs);
	arena_free(&vectors->arena);
}
