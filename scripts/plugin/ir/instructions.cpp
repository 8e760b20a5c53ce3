// SPDX-License-Identifier: GPL-2.0
/* What one instruction means for counting. */
#include <llvm/Analysis/ValueTracking.h>

#include "ir.hpp"

namespace kerncov::ir
{
bool calls_one_of(const Instruction &inst, StringRef prefix)
{
	const auto *call = dyn_cast<CallInst>(&inst);
	const Function *callee = call ? call->getCalledFunction() : nullptr;

	return callee && callee->isDeclaration() &&
	       callee->getName().take_front(prefix.size()) == prefix;
}

/* Whether @inst counts for a raw profile. */
bool is_profile_intrinsic(const Instruction &inst)
{
	return calls_one_of(inst, "llvm.instrprof.");
}

/* The point that @inst marks, if any. */
int point_of(const Instruction &inst)
{
	if (!calls_one_of(inst, POINT_MARK))
		return NO_POINT;
	return static_cast<int>(cast<ConstantInt>(inst.getOperand(0))->getZExtValue());
}

static bool is_mark(const Instruction &inst)
{
	return calls_one_of(inst, POINT_MARK) || calls_one_of(inst, SWITCH_MARK);
}

/*
 * Find the instructions that stand for no source code: markers for the
 * optimiser, and all that a raw profile adds.
 */
Instructions find_bookkeeping(Function &function)
{
	SmallVector<const Instruction *, 32> pending;
	Instructions found;

	for (const Instruction &inst : instructions(function)) {
		/* clang widens the condition of "?:" for a raw profile, even if there is none. */
		if (isa<DbgInfoIntrinsic>(inst) || inst.isLifetimeStartOrEnd() ||
		    (isa<ZExtInst>(inst) && inst.use_empty()))
			pending.push_back(&inst);
		if (!is_profile_intrinsic(inst))
			continue;
		pending.push_back(&inst);
		/* MC/DC gathers a decision's outcomes in a variable. */
		for (const Value *arg : cast<CallBase>(inst).args()) {
			const auto *variable = dyn_cast<AllocaInst>(arg);

			if (!variable || !found.insert(variable).second)
				continue;
			for (const User *user : variable->users())
				pending.push_back(cast<Instruction>(user));
		}
	}

	auto is_found = [&](const User *user) {
		return found.count(cast<Instruction>(user));
	};

	while (!pending.empty()) {
		const Instruction *inst = pending.pop_back_val();

		if (!found.insert(inst).second)
			continue;
		for (const Value *operand : inst->operands()) {
			const auto *source = dyn_cast<Instruction>(operand);

			if (source && !source->mayHaveSideEffects() &&
			    all_of(source->users(), is_found))
				pending.push_back(source);
		}
	}
	return found;
}

/* Whether @pointer is to a local variable, at an offset that cannot lead out of it. */
static bool is_local(const Value *pointer)
{
	return isa<AllocaInst>(pointer->stripInBoundsConstantOffsets());
}

static bool is_readable(const Value *pointer)
{
	const auto *global = dyn_cast<GlobalVariable>(pointer->stripInBoundsConstantOffsets());

	return is_local(pointer) || (global && !global->hasExternalWeakLinkage());
}

/* A variable with a section of its own may become read-only, as with __ro_after_init. */
static bool is_writable(const Value *pointer)
{
	const auto *global = dyn_cast<GlobalVariable>(pointer->stripInBoundsConstantOffsets());

	return is_local(pointer) || (global && !global->isDeclaration() && !global->isConstant() &&
				     !global->hasSection());
}

/* Whether @inst is a call, in which a task may sleep, exit or crash. */
bool may_not_return(const Instruction &inst)
{
	const auto *call = dyn_cast<CallBase>(&inst);

	/* Nothing may come between a tail call that is required and its return. */
	if (!call || call->isMustTailCall() || is_mark(inst))
		return false;
	if (const auto *code = dyn_cast<InlineAsm>(call->getCalledOperand()))
		return call->isTerminator() ||
		       (code->hasSideEffects() && !StringRef(code->getAsmString()).trim().empty());
	/* The source may have called memcpy(). Setting up a local variable is no call. */
	if (const auto *memory = dyn_cast<MemIntrinsic>(call)) {
		const auto *copy = dyn_cast<MemTransferInst>(memory);

		return !isa<Constant>(memory->getLength()) || !is_local(memory->getRawDest()) ||
		       (copy && !is_readable(copy->getRawSource()));
	}
	return !isa<IntrinsicInst>(call) || call->doesNotReturn();
}

bool may_fault(const Instruction &inst)
{
	if (const auto *load = dyn_cast<LoadInst>(&inst))
		return !is_readable(load->getPointerOperand());
	if (const auto *store = dyn_cast<StoreInst>(&inst))
		return !is_writable(store->getPointerOperand());
	if (isa<BranchInst, SwitchInst, ReturnInst, PHINode, AllocaInst>(inst))
		return false;
	return !is_mark(inst) && !isSafeToSpeculativelyExecute(&inst);
}
} // namespace kerncov::ir
