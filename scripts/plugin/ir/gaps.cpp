// SPDX-License-Identifier: GPL-2.0
/*
 * llvm-cov counts each entry into a line. So where a line's flow passes through
 * blocks without one, as in "if (WARN_ON(x))", those borrow it.
 */
#include <llvm/ADT/SetVector.h>

#include "ir.hpp"

namespace kerncov::ir
{
using Predecessors = std::vector<SmallVector<unsigned int, 2>>;

/* Only if every way to @end through such blocks comes from its own line. */
static void fill_gap(std::vector<Block> &blocks, const Predecessors &before, unsigned int end)
{
	const Line line = blocks[end].lines.front();
	SmallSetVector<unsigned int, 8> gap;

	gap.insert(end);
	for (size_t i = 0; i < gap.size(); i++) {
		for (const unsigned int from : before[gap[i]]) {
			if (from != ENTRY_BLOCK && blocks[from].lines.empty())
				gap.insert(from);
			else if (from == ENTRY_BLOCK || !(blocks[from].lines.back() == line))
				return;
		}
	}
	for (const unsigned int block : drop_begin(gap)) {
		blocks[block].lines.push_back(line);
		blocks[block].borrows_line = true;
	}
}

void fill_gaps(std::vector<Block> &blocks)
{
	Predecessors before(blocks.size());
	std::vector<unsigned int> ends;

	for (unsigned int i = 0; i < blocks.size(); i++) {
		for (const Arc &arc : blocks[i].arcs)
			before[arc.to].push_back(i);
	}
	for (unsigned int i = FIRST_BLOCK; i < blocks.size(); i++) {
		if (!blocks[i].lines.empty())
			ends.push_back(i);
	}
	for (const unsigned int end : ends)
		fill_gap(blocks, before, end);
}
} // namespace kerncov::ir
