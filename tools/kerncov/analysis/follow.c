// SPDX-License-Identifier: GPL-2.0
/*
 * This is Heckel's way to compare files, which unlike diff's sees that a block
 * has moved: pair the lines that each side has once, and then their neighbours
 * for as long as those are the same. It is done first within a function of a
 * file, and then, for what is left, as if the file or the function had been renamed.
 */
#include "analysis/follow.h"
#include "lib/alloc.h"

enum { SAME_FILE = 1, SAME_FUNCTION = 2, REPEATED_TOO = 4 };

struct candidate {
	__u32 key[3];
	bool is_new;
	struct trace *trace;
};

static int compare_keys(const struct candidate *a, const struct candidate *b)
{
	return memcmp(a->key, b->key, sizeof(a->key));
}

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;

	return compare_keys(x, y) ?: COMPARE(x->is_new, y->is_new) ?: COMPARE(x->trace, y->trace);
}

static void pair(struct trace *old, struct trace *new)
{
	old->twin = new;
	new->twin = old;
}

static size_t add_unpaired(struct candidate *to, const struct traces *side, bool is_new, int how)
{
	size_t count = 0;

	for (struct trace *at = side->at; at < side->at + side->len; at++) {
		if (!at->twin)
			to[count++] = (struct candidate){
				{ how & SAME_FILE ? at->file : 0,
				  how & SAME_FUNCTION ? at->function : 0, at->text },
				is_new,
				at,
			};
	}
	return count;
}

/* A line that both sides repeat as often is paired in order. */
static void pair_alike(const struct traces *old, const struct traces *new, int how)
{
	struct candidate *all __scoped = xcalloc(old->len + new->len, sizeof(*all));
	size_t len = add_unpaired(all, old, false, how);

	len += add_unpaired(all + len, new, true, how);
	qsort(all, len, sizeof(*all), compare_candidates);
	for (size_t first = 0, end; first < len; first = end) {
		size_t nr_new = 0;

		for (end = first; end < len && !compare_keys(&all[first], &all[end]); end++)
			nr_new += all[end].is_new;
		if (2 * nr_new != end - first || (nr_new > 1 && !(how & REPEATED_TOO)))
			continue;
		for (size_t i = first; i < first + nr_new; i++)
			pair(all[i].trace, all[i + nr_new].trace);
	}
}

/* The line @step away from @at, if it is in the same function and has no twin. */
static struct trace *free_neighbour(const struct traces *side, struct trace *at, int step)
{
	const size_t index = at - side->at + step;
	struct trace *next = index < side->len ? &side->at[index] : NULL;

	return next && !next->twin && next->file == at->file && next->function == at->function ?
	       next : NULL;
}

static void spread(const struct traces *old, const struct traces *new, int step)
{
	for (size_t i = 0; i < old->len; i++) {
		struct trace *at = &old->at[step > 0 ? i : old->len - 1 - i];
		struct trace *before = at->twin ? free_neighbour(old, at, step) : NULL;
		struct trace *now = before ? free_neighbour(new, at->twin, step) : NULL;

		if (now && now->text == before->text)
			pair(before, now);
	}
}

void follow_lines(const struct traces *old, const struct traces *new)
{
	static const int rounds[] = {
		SAME_FILE | SAME_FUNCTION, SAME_FILE | SAME_FUNCTION | REPEATED_TOO,
		SAME_FUNCTION, SAME_FUNCTION | REPEATED_TOO, SAME_FILE,
	};

	for (size_t i = 0; i < ARRAY_SIZE(rounds); i++) {
		pair_alike(old, new, rounds[i]);
		spread(old, new, 1);
		spread(old, new, -1);
	}
}
