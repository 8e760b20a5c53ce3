// SPDX-License-Identifier: GPL-2.0
/*
 * Find the count of each arc that has no counter.
 *
 * Such arcs form trees. Each block of a tree, but for its root, is left as often
 * as it is entered, so a block with one unknown arc gives that arc's count. The
 * root is the tree's lowest block. In clang's own notes there is one tree, and
 * the rule is an assumption that a sleeping task breaks. Our pass builds its
 * trees so that the rule always holds, and only ever adds.
 */
#include "coverage/graph.h"

struct block {
	__int128 surplus;	/* known runs in, less known runs out */
	size_t nr_unknown;	/* its arcs that are not yet known */
	size_t unknown;		/* the XOR of their indexes: with one left, its index */
	__u32 lower;		/* a lower block of its tree; itself for the root */
};

static __u32 root_of(struct block *blocks, __u32 block)
{
	while (blocks[block].lower != block) {
		blocks[block].lower = blocks[blocks[block].lower].lower;
		block = blocks[block].lower;
	}
	return block;
}

static void link_arc(struct block *blocks, const struct gcno_arc *arc, size_t index, int change)
{
	blocks[arc->from].nr_unknown += change;
	blocks[arc->from].unknown ^= index;
	blocks[arc->to].nr_unknown += change;
	blocks[arc->to].unknown ^= index;
}

/* Return false if it closes a cycle, which no compiler's trees have. */
static bool add_unknown(struct block *blocks, const struct gcno_arc *arc, size_t index)
{
	const __u32 a = root_of(blocks, arc->from), b = root_of(blocks, arc->to);

	if (a < b)
		blocks[b].lower = a;
	else
		blocks[a].lower = b;
	link_arc(blocks, arc, index, 1);
	return a != b;
}

static void add_known(struct block *blocks, const struct gcno_arc *arc, __int128 runs)
{
	blocks[arc->from].surplus -= runs;
	blocks[arc->to].surplus += runs;
}

/**
 * solve_arcs() - give every arc of a function its count
 * @arcs: the function's
 * @nr_arcs: their number
 * @nr_blocks: the number of its blocks
 * @counters: one for each arc that is counted
 * @runs: gets a count for each arc; zeroed
 *
 * Return: false if the counters cannot be right: an arc came out negative, or a
 * counter is so large that it must have wrapped. Such an arc counts as 0.
 */
bool solve_arcs(const struct gcno_arc *arcs, size_t nr_arcs, __u32 nr_blocks, const __u64 *counters,
		__u64 *runs)
{
	static const struct gcno_arc back = { EXIT_BLOCK, ENTRY_BLOCK };
	struct block *blocks __scoped = xcalloc(nr_blocks, sizeof(*blocks));
	bool possible = true;

	for (__u32 i = 0; i < nr_blocks; i++)
		blocks[i].lower = i;
	add_unknown(blocks, &back, nr_arcs);
	for (size_t i = 0; i < nr_arcs; i++) {
		if (!arcs[i].counted) {
			possible &= add_unknown(blocks, &arcs[i], i);
			continue;
		}
		possible &= (__s64)*counters >= 0;
		runs[i] = (__s64)*counters < 0 ? 0 : *counters;
		add_known(blocks, &arcs[i], runs[i]);
		counters++;
	}

	/* Settling a leaf may make its neighbour one. */
	for (__u32 start = 0; start < nr_blocks; start++) {
		for (__u32 at = start; blocks[at].nr_unknown == 1 && blocks[at].lower != at;) {
			const size_t index = blocks[at].unknown;
			const struct gcno_arc *arc = index < nr_arcs ? &arcs[index] : &back;
			const __int128 count = arc->from == at ? blocks[at].surplus :
								 -blocks[at].surplus;

			possible &= count >= 0;
			if (index < nr_arcs && count > 0)
				runs[index] = count > ~0ULL ? ~0ULL : (__u64)count;
			link_arc(blocks, arc, index, -1);
			add_known(blocks, arc, count);
			at = arc->from == at ? arc->to : arc->from;
		}
	}
	return possible;
}
