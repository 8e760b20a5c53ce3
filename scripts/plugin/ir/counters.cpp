// SPDX-License-Identifier: GPL-2.0
/*
 * Where the code counts.
 *
 * While the optimiser works, an increment has a stand-in: an asm statement that
 * writes to its counter. The optimiser cannot keep that in a register, merge it
 * with another, or move it past an access that may fault, and the inliner takes
 * it for the one instruction that it will be. increments.cpp replaces it.
 */
#include "ir.hpp"

namespace kerncov::ir
{
static const char STAND_IN[] = ".error \"kerncov: an increment's stand-in was not replaced\"";

static void add_stand_in(Instruction *before, Value *counter)
{
	IRBuilder<> builder(before);
	auto *type = FunctionType::get(builder.getVoidTy(), { counter->getType() }, false);
	CallInst *stand_in =
		builder.CreateCall(InlineAsm::get(type, STAND_IN, "r", true), { counter });

	stand_in->setOnlyAccessesArgMemory();
	stand_in->setDoesNotThrow();
	/* So that it goes with a path that the optimiser finds to be impossible. */
	stand_in->addFnAttr(Attribute::WillReturn);
}

/* Send one edge of @terminator through @detour, which leads to where the edge did. */
void redirect(Instruction *terminator, unsigned int successor, BasicBlock *detour)
{
	for (PHINode &phi : terminator->getSuccessor(successor)->phis()) {
		const int index = phi.getBasicBlockIndex(terminator->getParent());

		if (phi.getBasicBlockIndex(detour) < 0)
			phi.setIncomingBlock(index, detour);
		else
			phi.removeIncomingValue(index);
	}
	terminator->setSuccessor(successor, detour);
}

static void count_arc(const Arc &arc, Value *counter)
{
	SmallDenseMap<BasicBlock *, BasicBlock *> detours;

	for (const Site &site : arc.sites) {
		if (site.successor < 0 || site.at->getNumSuccessors() == 1) {
			add_stand_in(site.at, counter);
			continue;
		}

		BasicBlock *to = site.at->getSuccessor(site.successor);
		BasicBlock *&detour = detours[to];

		if (!detour) {
			/* A computed goto has its targets to itself. */
			if (isa<IndirectBrInst>(site.at)) {
				detour = to;
			} else {
				detour = BasicBlock::Create(to->getContext(), "", to->getParent(),
							    to);
				BranchInst::Create(to, detour)->setDebugLoc(site.at->getDebugLoc());
			}
			add_stand_in(detour->getTerminator(), counter);
		}
		if (detour != to)
			redirect(site.at, site.successor, detour);
	}
}

/* Count the arcs of @graph in @counters, from the index @first on. */
void count_arcs(const Graph &graph, GlobalVariable *counters, unsigned int first)
{
	IRBuilder<> builder(counters->getContext());

	for (const Block &block : graph.blocks) {
		for (const Arc &arc : block.arcs) {
			if (!arc.derived)
				count_arc(arc,
					  builder.CreateConstInBoundsGEP2_64(
						  counters->getValueType(), counters, 0, first++));
		}
	}
}

bool is_stand_in(const Instruction &inst)
{
	const auto *call = dyn_cast<CallInst>(&inst);
	const auto *code = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;

	return code && code->getAsmString() == STAND_IN;
}
} // namespace kerncov::ir
