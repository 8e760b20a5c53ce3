/* SPDX-License-Identifier: GPL-2.0 */
/* The record of what a sum has taken in, by which each run counts once. */
#ifndef KERNCOV_CAPTURE_LEDGER_H
#define KERNCOV_CAPTURE_LEDGER_H

#include "capture/capture.h"
#include "capture/overlap.h"

/* A capture in the ledger. */
struct receipt {
	struct summand summand;		/* first, so that each summand leads to its receipt */
	bool read;			/* in the present reading of the inputs */
	enum standing read_as;
	struct test *test;		/* whose counts it has; NULL if none are kept */
	struct addition *additions;	/* all that it holds, if it has a test */
};

/* What outlasts captures_clear(). Zeroed, it is empty. */
struct ledger {
	struct vec inputs;	/* struct given_input, of read.c */
	struct vec receipts;
	struct dict by_runs;	/* the same */
	struct pool pool;	/* those that count, as far as the first reading has got */
	bool chosen;		/* all have their last standing, and this is the second reading */
	const char *copy;	/* the name of a capture that was just like an earlier one */
	const char *original;	/* and that one's */
	size_t nr_copies;
	struct dict said;	/* the omissions */
	struct arena arena;
};

struct receipt *ledger_enter(struct captures *all, const struct summand *summand,
			     const struct vec *tests);
bool ledger_choose(struct ledger *ledger);
void ledger_close(struct captures *all);
void ledger_free(struct ledger *ledger);

#endif /* KERNCOV_CAPTURE_LEDGER_H */
