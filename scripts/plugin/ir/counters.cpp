// SPDX-License-Identifier: GPL-2.0
/*
 * The code that counts.
 *
 * While the optimiser works, an increment has a stand-in: an asm statement that
 * writes to its counter. The optimiser cannot keep that in a register, merge it
 * with another, or move it past an access that may fault, and the inliner takes
 * it for the one instruction that it will be. Afterwards it becomes an addition.
 */
#include <llvm/Transforms/Instrumentation/GCOVProfiler.h>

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

static bool is_stand_in(const Instruction &inst)
{
	const auto *call = dyn_cast<CallInst>(&inst);
	const auto *code = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;

	return code && code->getAsmString() == STAND_IN;
}

static Instruction *unsanitized(Instruction *access)
{
	access->setMetadata("nosanitize", MDNode::get(access->getContext(), {}));
	return access;
}

static void lower_stand_in(Instruction &stand_in, bool atomic)
{
	Value *counter = stand_in.getOperand(0);
	IRBuilder<> builder(&stand_in);
	Value *one = builder.getInt64(1);

	if (atomic) {
		unsanitized(builder.CreateAtomicRMW(AtomicRMWInst::Add, counter, one, Align(8),
						    AtomicOrdering::Monotonic));
	} else {
		/* Volatile, as link-time optimisation may follow. On x86 this is one incq. */
		Value *old = unsanitized(builder.CreateLoad(one->getType(), counter, true));

		unsanitized(builder.CreateStore(builder.CreateAdd(old, one), counter, true));
	}
	stand_in.eraseFromParent();
}

/*
 * Instruction selection compares the accesses of a block with each other. With a
 * raw profile's among ours, 1000 inlined calls in a row would take it minutes.
 */
static void add_barrier(Instruction &before)
{
	IRBuilder<> builder(&before);

	builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), false), "",
					  "~{memory}", true));
}

static void lower_block(BasicBlock &block, bool atomic)
{
	const unsigned int INCREMENTS_BETWEEN_BARRIERS = 16;
	unsigned int count = 0;

	for (Instruction &inst : make_early_inc_range(block)) {
		if (!is_stand_in(inst))
			continue;
		/* It came with a function that was inlined through a pointer. */
		if (is_unmeasured(*block.getParent())) {
			inst.eraseFromParent();
			continue;
		}
		if (++count % INCREMENTS_BETWEEN_BARRIERS == 0)
			add_barrier(inst);
		lower_stand_in(inst, atomic);
	}
}

void lower_increments(Module &module, Marks & /* unused */)
{
	const bool atomic = GCOVOptions::getDefault().Atomic;

	for (Function &function : module) {
		for (BasicBlock &block : function)
			lower_block(block, atomic);
	}
}
} // namespace kerncov::ir
