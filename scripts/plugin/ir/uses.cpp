// SPDX-License-Identifier: GPL-2.0
/* The functions that each block calls, from which a report learns what a gap keeps from running. */
#include "ir.hpp"

namespace kerncov::ir
{
Uses::Uses(const Marks &marks) : marks(marks)
{
	for (const Body &body : marks.bodies) {
		if (body.in_header)
			in_header.insert(body.name);
	}
}

static const Function *callee_of(const Instruction &inst)
{
	const Function *callee =
		may_not_return(inst) ? cast<CallBase>(inst).getCalledFunction() : nullptr;

	return callee && !callee->isIntrinsic() && callee->getName() != CONDITION_MARK ? callee :
											 nullptr;
}

/* Those outside the kernel's headers that one of their functions leads to. */
const SetVector<const Function *> &Uses::behind(const Function *helper)
{
	const auto [place, is_new] = known.try_emplace(helper);
	SetVector<const Function *> found;

	if (!is_new)
		return place->second;
	for (const Instruction &inst : instructions(helper)) {
		const Function *callee = callee_of(inst);

		if (callee && in_header.count(callee->getName()))
			found.set_union(behind(callee));
		else if (callee)
			found.insert(callee);
	}
	return place->second = std::move(found);
}

/* A report seldom reads the headers' functions, so the user's own say what those call. */
std::vector<Use> Uses::of(const Graph &graph)
{
	std::vector<Use> uses;

	/* The first of the user's functions speaks for the unit. */
	if (!marks.bodies[graph.body].in_header && !std::exchange(listed_addresses, true)) {
		for (const Function &function : *graph.function->getParent()) {
			if (function.hasAddressTaken())
				uses.push_back({ ENTRY_BLOCK, 0,
						 plain_name(function.getName()).str(),
						 !function.isDeclaration(), false });
		}
	}
	for (unsigned int i = FIRST_BLOCK; i < graph.blocks.size(); i++) {
		const Block &block = graph.blocks[i];
		const Function *callee = block.call ? callee_of(*block.call) : nullptr;
		auto add = [&](const Function *function, bool through_header) {
			uses.push_back({ i, block.stop.number,
					 plain_name(function->getName()).str(),
					 !function->isDeclaration(), through_header });
		};

		if (block.call && block.call->isIndirectCall())
			uses.push_back({ i, block.stop.number, "", false, false });
		if (!callee)
			continue;
		add(callee, false);
		if (marks.bodies[graph.body].in_header || !in_header.count(callee->getName()))
			continue;
		for (const Function *other : behind(callee))
			add(other, true);
	}
	return uses;
}
} // namespace kerncov::ir
