// SPDX-License-Identifier: GPL-2.0
/*
 * Counts only grow within one generation of a boot. So a total has all that an
 * earlier total has, and all of each window that had ended. Documentation/formats.rst
 * has the rules. What a sum has added up cannot be taken apart again.
 */
#include "capture/overlap.h"
#include "lib/text.h"

/* A run of a summand that has counted. It leaves its lists once that no longer does. */
struct held {
	const struct run *run;
	struct summand *summand;
	size_t covered_in;	/* the last turn in which the newcomer had all of it */
};

struct link {
	struct held *held;
	struct link *next;
};

/* What one newcomer has in common with the pool. */
struct meeting {
	struct pool *pool;
	struct vec others;	/* struct summand */
	bool covered;		/* the pool has all of the run in hand */
	bool guessed;
};

#define TOTALS	"totals"
#define WINDOWS	"windows"

static bool same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static bool may_be_same(const char *a, const char *b)
{
	return !a || !b || !strcmp(a, b);
}

/* How many of the two edges of @window came before @total was read. */
static int edges_before(const struct run *total, const struct run *window)
{
	__u64 edges, number;

	if (!total->edges || !strcmp(total->edges, ALL_EDGES))
		return 2;
	edges = strtoull(total->edges, NULL, 10);
	number = strtoull(window->window, NULL, 10);
	/* Window 0 never ended. */
	if (!number || number - 1 == edges / 2)
		return (int)(edges % 2);
	return number - 1 < edges / 2 ? 2 : 0;
}

/* These two functions take runs of one generation of one boot. */
static bool overlap(const struct run *a, const struct run *b)
{
	if (!may_be_same(a->part, b->part) || !may_be_same(a->window, b->window))
		return false;
	return !a->window == !b->window || (a->window ? edges_before(b, a) : edges_before(a, b));
}

/* Whether @a has all of @b, which it overlaps. */
static bool covers(const struct run *a, const struct run *b)
{
	if (b->window)
		return (!a->part || b->part) && (a->window || edges_before(a, b) == 2);
	if (a->window || !same_text(a->part, b->part) || !may_be_same(a->erasures, b->erasures) ||
	    a->weighed != b->weighed)
		return false;
	return a->weighed == WEIGHED_ALONE ? a->weight >= b->weight : a->weight == b->weight;
}

static bool is_guess(const struct run *outer, const struct run *inner)
{
	return inner->window && !outer->window && !outer->edges;
}

/* The start of one list for the generation of @run. @which may be a window's number. */
static struct link **list_of(struct pool *pool, const struct run *run, const char *which)
{
	char *key __scoped = format("%s\n%s\n%s", run->boot, run->generation, which);
	struct link **list = dict_get(&pool->lists, key);

	if (!list) {
		list = arena_alloc(&pool->arena, 1, sizeof(struct link *));
		dict_put(&pool->lists, key, list);
	}
	return list;
}

static void meet_run(struct meeting *meeting, const struct run *run, struct held *held)
{
	const size_t turn = meeting->pool->turn;
	struct summand *other = held->summand;

	if (other->met_in != turn) {
		other->met_in = turn;
		other->nr_covered = 0;
		other->guessed = false;
		vec_add(&meeting->others, other);
	}
	if (covers(run, held->run) && held->covered_in != turn) {
		held->covered_in = turn;
		other->nr_covered++;
		other->guessed |= is_guess(run, held->run);
	}
	if (covers(held->run, run)) {
		meeting->covered = true;
		meeting->guessed |= is_guess(held->run, run);
	}
}

static void meet_list(struct meeting *meeting, const struct run *run, const char *which)
{
	for (struct link **at = list_of(meeting->pool, run, which); *at;) {
		struct held *held = (*at)->held;

		if (held->summand->standing != COUNTS) {
			*at = (*at)->next;
			continue;
		}
		if (overlap(run, held->run))
			meet_run(meeting, run, held);
		at = &(*at)->next;
	}
}

static void enlist(struct pool *pool, struct held *held, const char *which)
{
	struct link **list = list_of(pool, held->run, which);

	*list = arena_copy(&pool->arena, &(struct link){ held, *list }, sizeof(**list));
}

/* Let @summand count in place of @others. */
static void join(struct pool *pool, struct summand *summand, const struct vec *others)
{
	const struct run *run;
	struct summand *other;

	vec_for_each(other, others) {
		other->standing = REPEATS;
		other->other = summand;
		other->inside = true;
	}
	vec_for_each(run, &summand->runs) {
		struct held *held = arena_copy(&pool->arena, &(struct held){ run, summand },
					       sizeof(*held));

		enlist(pool, held, run->window ? WINDOWS : TOTALS);
		if (run->window)
			enlist(pool, held, run->window);
	}
	summand->standing = COUNTS;
}

/* Give @summand its standing. Those of the pool that it has all of leave for it. */
void pool_add(struct pool *pool, struct summand *summand)
{
	struct meeting meeting = { pool };
	bool is_covered = true, covers_all = true;
	const struct summand *other;
	const struct run *run;

	pool->turn++;
	vec_for_each(run, &summand->runs) {
		meeting.covered = false;
		meet_list(&meeting, run, TOTALS);
		meet_list(&meeting, run, run->window ?: WINDOWS);
		is_covered &= meeting.covered;
	}
	vec_for_each(other, &meeting.others)
		covers_all &= other->nr_covered == other->runs.len;

	summand->other = covers_all ? NULL : meeting.others.at[0];
	summand->inside = !covers_all && is_covered && meeting.others.len == 1;
	summand->guessed = !covers_all && meeting.guessed;
	summand->met_in = 0;
	if (covers_all)
		join(pool, summand, &meeting.others);
	else
		summand->standing = is_covered ? REPEATS : CLASHES;
	vec_release(&meeting.others);
}

void pool_free(struct pool *pool)
{
	dict_free(&pool->lists);
	arena_free(&pool->arena);
	*pool = (struct pool){};
}

/* What is inside another comes before it. Of two that are alike, a test's is the inner one. */
static int compare_sizes(const void *a, const void *b)
{
	const struct summand *x = *(void **)a, *y = *(void **)b;
	int order = COMPARE(x->nr_totals, y->nr_totals) ?: COMPARE(x->weight, y->weight) ?:
		    COMPARE(x->runs.len, y->runs.len) ?: COMPARE(y->of_test, x->of_test);

	for (size_t i = 0; !order && i < x->runs.len; i++)
		order = compare_runs(&x->runs.at[i], &y->runs.at[i]);
	return order ?: COMPARE(x->index, y->index);
}

/*
 * Give all @summands their standing, whatever their order, and sort them from the
 * smallest. One that is inside others then has the smallest of those as its other.
 */
void choose_summands(struct vec *summands)
{
	struct pool pool __scoped_pool = {};
	struct summand *summand;
	const struct run *run;
	size_t index = 0;

	vec_for_each(summand, summands) {
		summand->index = index++;
		summand->nr_totals = 0;
		vec_for_each(run, &summand->runs)
			summand->nr_totals += !run->window;
	}
	vec_sort(summands, compare_sizes);
	vec_for_each(summand, summands)
		pool_add(&pool, summand);
	/* A larger one may since have come that has all of both sides of a clash. */
	vec_for_each(summand, summands) {
		if (summand->standing != CLASHES)
			continue;
		pool_add(&pool, summand);
		summand->inside = false;
	}
}
