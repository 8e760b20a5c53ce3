// SPDX-License-Identifier: GPL-2.0
/*
 * Captures are added as they come, since thousands do not fit in memory. That is
 * right unless a later one turns out to hold earlier ones. Then the sum is thrown
 * away, and the inputs are read once more with each capture's standing known.
 */
#include "capture/ledger.h"
#include "capture/sum.h"
#include "lib/error.h"
#include "lib/path.h"
#include "lib/text.h"

/* What two copies of one capture have in common. The caller frees it. */
static char *key_of(const struct summand *summand, const struct vec *tests)
{
	const struct run *run;
	const char *test;
	struct blob key;
	FILE *out = blob_open(&key);

	vec_for_each(run, &summand->runs)
		run_put(out, run);
	vec_for_each(test, tests)
		outcome_put(out, test, NULL);
	fprintf(out, "%llu", summand->weight);
	blob_close(out);
	return key.data;
}

static struct receipt *new_receipt(struct ledger *ledger, const struct summand *summand)
{
	struct receipt *receipt = arena_alloc(&ledger->arena, 1, sizeof(*receipt));
	const struct run *run;

	receipt->summand.name = arena_text(&ledger->arena, summand->name);
	receipt->summand.weight = summand->weight;
	receipt->summand.of_test = summand->of_test;
	vec_for_each(run, &summand->runs)
		vec_add(&receipt->summand.runs, run_copy(&ledger->arena, run));
	vec_add(&ledger->receipts, receipt);
	pool_add(&ledger->pool, &receipt->summand);
	return receipt;
}

/* Enter a capture that names @tests. Return NULL if nothing of it is to be added. */
struct receipt *ledger_enter(struct captures *all, const struct summand *summand,
			     const struct vec *tests)
{
	char *key __scoped = key_of(summand, tests);
	struct ledger *ledger = all->ledger;
	struct receipt *receipt = dict_get(&ledger->by_runs, key);

	if (!receipt && ledger->chosen) {
		refuse(all, "%s changed while it was being read", summand->name);
		return NULL;
	}
	if (!receipt) {
		receipt = new_receipt(ledger, summand);
		dict_put(&ledger->by_runs, key, receipt);
	}
	if (receipt->read) {
		if (!ledger->chosen && !ledger->nr_copies++) {
			ledger->copy = arena_text(&ledger->arena, summand->name);
			ledger->original = receipt->summand.name;
		}
		return NULL;
	}
	receipt->read = true;
	receipt->read_as = receipt->summand.standing;
	return receipt->read_as == CLASHES ? NULL : receipt;
}

/* After the first reading. Return whether that was wrong for any capture, and needs a second. */
bool ledger_choose(struct ledger *ledger)
{
	struct receipt *receipt;
	bool wrong = false;

	choose_summands(&ledger->receipts);
	vec_for_each(receipt, &ledger->receipts)
		wrong |= receipt->read_as != receipt->summand.standing;
	vec_for_each(receipt, &ledger->receipts)
		receipt->read = !wrong;
	ledger->chosen = true;
	return wrong;
}

/* The end of a message about the first of @count, which lasts to the end of the block. */
#define and_more(count) \
	((count) > 1 ? path_of("; the same goes for %zu more", (size_t)(count) - 1) : "")

/* A test's window inside its guest's total is how a run is saved, and needs no remark. */
static void tell_repeats(const struct ledger *ledger)
{
	const char *repeat = ledger->copy, *original = ledger->original;
	size_t count = ledger->nr_copies;
	const struct summand *summand;

	vec_for_each(summand, &ledger->receipts) {
		if (summand->standing != REPEATS || summand->of_test || count++)
			continue;
		repeat = summand->name;
		original = summand->other->name;
	}
	if (count)
		notice("the runs of %s are in %s too, and count once%s", repeat, original,
		       and_more(count));
}

static void refuse_clashes(struct captures *all, bool guessed_wrong)
{
	const struct summand *summand, *first = NULL;
	size_t count = 0;

	vec_for_each(summand, &all->ledger->receipts) {
		if (summand->standing == CLASHES || (guessed_wrong && summand->guessed)) {
			first = first ?: summand;
			count++;
		}
	}
	if (first)
		refuse(all, "%s cannot be added to %s: they may share runs that cannot be taken apart from the rest%s",
		       first->name, first->other->name, and_more(count));
}

/* From the largest down, so that each is still whole when it is taken from the one around it. */
static void share_out(struct captures *all)
{
	const struct vec *receipts = &all->ledger->receipts;
	struct dict outer __scoped_dict = {};
	struct receipt *receipt;

	for (size_t i = receipts->len; i--;) {
		receipt = receipts->at[i];
		if (receipt->summand.inside)
			take_additions(&outer,
				       ((struct receipt *)receipt->summand.other)->additions,
				       receipt->additions);
	}
	vec_for_each(receipt, receipts) {
		if (receipt->test &&
		    (receipt->summand.standing == COUNTS || receipt->summand.inside))
			test_add(receipt->test, receipt->additions);
	}
}

/* After the last reading: give each test its own counts, and say what did not count. */
void ledger_close(struct captures *all)
{
	const struct receipt *receipt;

	vec_for_each(receipt, &all->ledger->receipts) {
		if (!receipt->read)
			refuse(all, "%s changed while it was being read", receipt->summand.name);
	}
	/* Windows with more than their total did not all come before it. */
	refuse_clashes(all, raise_to_windows(all));
	share_out(all);
	tell_repeats(all->ledger);
	if (all->nr_partial)
		captures_omit(all, true, "%s is partial: the runtime dropped some data, or a crash did; the kernel's log or 'kerncov recover' said which%s",
			      all->first_partial, and_more(all->nr_partial));
}

void ledger_free(struct ledger *ledger)
{
	struct summand *summand;

	vec_for_each(summand, &ledger->receipts)
		vec_release(&summand->runs);
	vec_release(&ledger->receipts);
	dict_free(&ledger->by_runs);
	dict_free(&ledger->said);
	pool_free(&ledger->pool);
	arena_free(&ledger->arena);
	free(ledger);
}
