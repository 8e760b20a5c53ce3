// SPDX-License-Identifier: GPL-2.0
/*
 * Straight runs. Blocks that always run together become one. A fault may end such a
 * run halfway, so the points after the first instruction that can fault are a block
 * of their own, which takes its count from the run's end.
 */
#include "ir.hpp"

namespace kerncov::ir
{
/* Make @line the last of @lines. llvm-cov would count one that is there twice double. */
void add_line(SmallVectorImpl<Line> &lines, Line line)
{
	lines.erase(std::remove(lines.begin(), lines.end(), line), lines.end());
	lines.push_back(line);
}

/* For each block, the arcs that enter it from blocks that can be reached. */
static std::vector<unsigned int> count_ways_in(const std::vector<Block> &blocks)
{
	std::vector<unsigned int> ways_in(blocks.size()), pending = { ENTRY_BLOCK };

	while (!pending.empty()) {
		const Block &block = blocks[pending.back()];

		pending.pop_back();
		for (const Arc &arc : block.arcs) {
			if (!ways_in[arc.to]++)
				pending.push_back(arc.to);
		}
	}
	return ways_in;
}

/* @next is all that follows @block, and only @block leads to it. */
static bool may_join(const Block &block, Block &next)
{
	/* Other programs show a fork's branches if its block has a line. */
	if (block.call || (next.lines.empty() && next.arcs.size() > 1))
		return false;
	if (next.borrows_line && !block.lines.empty() && !is_contained(block.lines, next.lines[0]))
		return false;
	if (block.borrows_line && !next.lines.empty() && !next.borrows_line)
		return false;
	/* A task may sleep in a call, and must still count for all that came before. */
	if (block.after_fault)
		return !next.call;
	if (!block.may_fault || next.points.empty())
		return true;
	next.after_fault = !next.call;
	return false;
}

static void join(Block &block, Block &next)
{
	if (block.lines.empty())
		block.borrows_line = next.borrows_line;
	for (const Line &line : next.lines)
		add_line(block.lines, line);
	block.points.append(next.points);
	block.arcs = std::move(next.arcs);
	if (next.call || !block.may_fault)
		block.stop = next.stop;
	block.call = next.call;
	block.may_fault |= next.may_fault;
}

/* This also drops the blocks that cannot be reached. */
void join_blocks(std::vector<Block> &blocks)
{
	std::vector<unsigned int> ways_in = count_ways_in(blocks), numbers(blocks.size());
	std::vector<Block> kept;

	for (unsigned int i = FIRST_BLOCK; i < blocks.size(); i++) {
		Block &block = blocks[i];

		while (ways_in[i] && block.arcs.size() == 1) {
			const unsigned int to = block.arcs[0].to;

			if (to == EXIT_BLOCK || to == i || ways_in[to] != 1 ||
			    !may_join(block, blocks[to]))
				break;
			join(block, blocks[to]);
			ways_in[to] = 0;
		}
	}
	for (unsigned int i = 0; i < blocks.size(); i++) {
		numbers[i] = kept.size();
		if (i < FIRST_BLOCK || ways_in[i])
			kept.push_back(std::move(blocks[i]));
	}
	for (Block &block : kept) {
		for (Arc &arc : block.arcs)
			arc.to = numbers[arc.to];
	}
	blocks = std::move(kept);
}
} // namespace kerncov::ir
