/* SPDX-License-Identifier: GPL-2.0 */
/* Which captures hold the same runs, and which of them are to count. */
#ifndef KERNCOV_CAPTURE_OVERLAP_H
#define KERNCOV_CAPTURE_OVERLAP_H

#include "format/manifest.h"

enum standing {
	COUNTS,
	REPEATS,	/* those that count have all of its runs */
	CLASHES,	/* they have some, and the rest cannot be taken apart from those */
};

/**
 * struct summand - one capture among the inputs
 * @name: for messages
 * @runs: struct run; at least one, and each is weighed
 * @weight: the sum of all its counters
 * @of_test: it names one test
 * @standing: what choose_summands() or pool_add() has found
 * @other: unless it counts, one that has some of its runs
 * @inside: @other has all of them
 * @guessed: that holds only if @other, which does not say when it was read, came later
 */
struct summand {
	const char *name;
	struct vec runs;
	__u64 weight;
	bool of_test;
	enum standing standing;
	struct summand *other;
	bool inside;
	bool guessed;

	/* private: for overlap.c */
	size_t index;
	size_t nr_totals;
	size_t met_in;		/* the last of the pool's turns in which it was met */
	size_t nr_covered;	/* of its runs, in that turn */
};

/* Summands of which no two share a run. Zeroed, it is empty. */
struct pool {
	struct dict lists;
	size_t turn;
	struct arena arena;
};

#define __scoped_pool	__cleanup(pool_free)

void pool_add(struct pool *pool, struct summand *summand);
void pool_free(struct pool *pool);
void choose_summands(struct vec *summands);

#endif /* KERNCOV_CAPTURE_OVERLAP_H */
