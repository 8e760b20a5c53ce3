// SPDX-License-Identifier: GPL-2.0
/* coverage/solve.c, against walks through random graphs that keep their own tally. */
#include "coverage/graph.h"
#include "unit.h"

#define MOST_BLOCKS	40
#define MOST_ARCS	(3 * MOST_BLOCKS)

struct function_walks {
	__u32 nr_blocks;
	size_t nr_arcs;
	struct gcno_arc arcs[MOST_ARCS];
	size_t first_arc[MOST_BLOCKS + 1];
	__u64 tally[MOST_ARCS];
};

/* Each block's first arc leads on, so that every walk ends. The others lead anywhere. */
static void make_graph(struct function_walks *fn)
{
	fn->nr_blocks = 3 + random_below(MOST_BLOCKS - 2);
	fn->arcs[fn->nr_arcs++] = (struct gcno_arc){ ENTRY_BLOCK, 2, true };
	for (__u32 block = 2; block < fn->nr_blocks; block++) {
		const __u32 next = block + 1 < fn->nr_blocks ? block + 1 : EXIT_BLOCK;

		fn->first_arc[block] = fn->nr_arcs;
		fn->arcs[fn->nr_arcs++] = (struct gcno_arc){ block, next, true };
		for (unsigned int more = random_below(3); more; more--)
			fn->arcs[fn->nr_arcs++] = (struct gcno_arc){
				block, 1 + random_below(fn->nr_blocks - 1), true,
			};
	}
	fn->first_arc[fn->nr_blocks] = fn->nr_arcs;
}

/* Take the counters off a random forest, of which the arc from exit to entry is part. */
static void choose_trees(struct function_walks *fn, size_t tries)
{
	__u32 tree[MOST_BLOCKS];

	for (__u32 block = 0; block < MOST_BLOCKS; block++)
		tree[block] = block == EXIT_BLOCK ? ENTRY_BLOCK : block;
	while (tries--) {
		struct gcno_arc *arc = &fn->arcs[random_below(fn->nr_arcs)];
		const __u32 from = tree[arc->from], to = tree[arc->to];

		arc->counted &= from == to;
		for (__u32 block = 0; block < MOST_BLOCKS; block++)
			tree[block] = tree[block] == from ? to : tree[block];
	}
}

static void walk(struct function_walks *fn)
{
	for (size_t arc = 0;;) {
		const __u32 block = fn->arcs[arc].to;

		fn->tally[arc]++;
		if (block == EXIT_BLOCK)
			return;
		arc = fn->first_arc[block];
		if (!random_below(4))
			arc += random_below(fn->first_arc[block + 1] - arc);
	}
}

static bool solve(const struct function_walks *fn, __u64 *runs)
{
	__u64 counters[MOST_ARCS], *next = counters;

	for (size_t i = 0; i < fn->nr_arcs; i++) {
		if (fn->arcs[i].counted)
			*next++ = fn->tally[i];
	}
	return solve_arcs(fn->arcs, fn->nr_arcs, fn->nr_blocks, counters, runs);
}

static void any_forest_gives_each_arc_its_tally(void)
{
	for (int round = 0; round < 2000; round++) {
		struct function_walks fn = {};
		__u64 runs[MOST_ARCS] = {};

		make_graph(&fn);
		choose_trees(&fn, random_below(10 * fn.nr_arcs));
		for (unsigned int walks = random_below(8); walks; walks--)
			walk(&fn);
		assert(solve(&fn, runs) && !memcmp(runs, fn.tally, sizeof(runs)));
	}
}

/* Block 2 is entered 5 times, and is the root of a tree. 3 of its calls have come back. */
static void root_of_a_tree_may_keep_tasks(void)
{
	const struct function_walks fn = {
		4, 3, { { 0, 2, true }, { 2, 3, false }, { 3, 1, true } }, .tally = { 5, 3, 3 },
	};
	__u64 runs[MOST_ARCS] = {};

	assert(solve(&fn, runs) && !memcmp(runs, fn.tally, sizeof(runs)));
}

/* A task that entered before a reset has left through block 3 since. */
static void negative_arc_is_flagged_and_counts_as_0(void)
{
	const struct function_walks fn = {
		4, 4, { { 0, 2, true }, { 2, 1, false }, { 2, 3, false }, { 3, 1, true } },
		.tally = { 0, 0, 0, 1 },
	};
	__u64 runs[MOST_ARCS] = {};

	assert(!solve(&fn, runs) && runs[1] == 0 && runs[2] == 1);
}

static void wrapped_counter_is_flagged_and_counts_as_0(void)
{
	const struct function_walks fn = {
		3, 2, { { 0, 2, false }, { 2, 1, true } }, .tally = { 0, -3ULL },
	};
	__u64 runs[MOST_ARCS] = {};

	assert(!solve(&fn, runs) && runs[0] == 0 && runs[1] == 0);
}

const struct unit_test solver_tests[] = {
	UNIT_TEST(any_forest_gives_each_arc_its_tally),
	UNIT_TEST(root_of_a_tree_may_keep_tasks),
	UNIT_TEST(negative_arc_is_flagged_and_counts_as_0),
	UNIT_TEST(wrapped_counter_is_flagged_and_counts_as_0),
	{}
};
