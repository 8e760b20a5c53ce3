// SPDX-License-Identifier: GPL-2.0
/*
 * The arcs that need no counter, because they are sums of others.
 *
 * A block that neither calls nor can fault is left as often as it is entered.
 * That gives its only way out, or else its only way in. Nothing is subtracted,
 * so an increment that is late or lost cannot make code look run. A block that comes
 * after a possible fault gives its way in too, so that a task counts for it only once
 * it has come through.
 *
 * Each block gives one arc at most, so these arcs form trees. In each, one block
 * gives none: its root, where tasks may stop. llvm-cov takes a tree's first
 * block for its root, and so does kerncov, so the root is numbered first.
 */
#include <numeric>

#include "ir.hpp"

namespace kerncov::ir
{
namespace
{
class Trees
{
public:
	explicit Trees(size_t nr_blocks) : parents(nr_blocks)
	{
		std::iota(parents.begin(), parents.end(), 0);
	}

	unsigned int root(unsigned int block)
	{
		while (parents[block] != block)
			block = parents[block] = parents[parents[block]];
		return block;
	}

	/* Let @block give @arc, whose other end is @neighbour, unless that closes a loop. */
	void derive(Arc &arc, unsigned int block, unsigned int neighbour)
	{
		if (root(neighbour) == block)
			return;
		parents[block] = neighbour;
		arc.derived = true;
	}

private:
	std::vector<unsigned int> parents;
};

struct WaysIn {
	unsigned int count = 0;
	unsigned int from = 0; /* of the last */
	Arc *arc = nullptr;
};
} // namespace

/* Otherwise the order stays, as it is that of a line's branches. */
static void put_roots_first(Graph &graph, Trees &trees)
{
	std::vector<unsigned int> numbers(graph.blocks.size());
	std::vector<Block> blocks;

	for (unsigned int i = 0; i < graph.blocks.size(); i++) {
		for (const unsigned int block : { trees.root(i), i }) {
			if (numbers[block] || (block == ENTRY_BLOCK && !blocks.empty()))
				continue;
			numbers[block] = blocks.size();
			blocks.push_back(std::move(graph.blocks[block]));
		}
	}
	for (Block &block : blocks) {
		for (Arc &arc : block.arcs)
			arc.to = numbers[arc.to];
	}
	graph.blocks = std::move(blocks);
}

void choose_counters(Graph &graph)
{
	std::vector<WaysIn> ways_in(graph.blocks.size());
	Trees trees(graph.blocks.size());
	Arc back_to_entry = { ENTRY_BLOCK, {} };

	/* Every reader adds this arc. */
	trees.derive(back_to_entry, EXIT_BLOCK, ENTRY_BLOCK);
	for (unsigned int i = 0; i < graph.blocks.size(); i++) {
		Block &block = graph.blocks[i];

		for (Arc &arc : block.arcs)
			ways_in[arc.to] = { ways_in[arc.to].count + 1, i, &arc };
		/* No point follows a return, so a fault before it can make none look run. */
		if (i != ENTRY_BLOCK && !block.call && !block.after_fault &&
		    block.arcs.size() == 1 && (!block.may_fault || block.arcs[0].to == EXIT_BLOCK))
			trees.derive(block.arcs[0], i, block.arcs[0].to);
	}
	for (unsigned int i = FIRST_BLOCK; i < graph.blocks.size(); i++) {
		const Block &block = graph.blocks[i];
		const WaysIn &in = ways_in[i];
		const bool only_forks = !block.call && !block.may_fault && block.arcs.size() > 1;

		if ((only_forks || (block.after_fault && !block.arcs.empty())) && in.count == 1 &&
		    !in.arc->derived)
			trees.derive(*in.arc, i, in.from);
	}

	put_roots_first(graph, trees);
	for (const Block &block : graph.blocks)
		graph.nr_counters +=
			count_if(block.arcs, [](const Arc &arc) { return !arc.derived; });
}
} // namespace kerncov::ir
