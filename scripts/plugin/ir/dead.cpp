// SPDX-License-Identifier: GPL-2.0
/* Code that clang has emitted, though it is behind a constant. No test could run it. */
#include <llvm/IR/CFG.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "ir.hpp"

namespace kerncov::ir
{
using Constants = SmallPtrSet<const Value *, 8>;

/* Whether only loads, and stores of constants of its own type, use what @load reads. */
static bool holds_only_constants(const LoadInst &load)
{
	auto is_harmless = [&](const User *user) {
		const auto *store = dyn_cast<StoreInst>(user);
		const Value *stored = store ? store->getValueOperand() : nullptr;

		return store ? isa<ConstantInt>(stored) && stored->getType() == load.getType() :
			       isa<LoadInst>(user);
	};

	return isa<AllocaInst>(load.getPointerOperand()) &&
	       all_of(load.getPointerOperand()->users(), is_harmless);
}

/* The constants that may have been stored last before @load. */
static Constants reaching(const LoadInst &load)
{
	SmallVector<const Instruction *, 16> pending = { &load };
	SmallPtrSet<const BasicBlock *, 16> seen;
	Constants found;

	while (!pending.empty()) {
		const Instruction *inst = pending.pop_back_val();
		const auto *store = dyn_cast<StoreInst>(inst);

		if (store && store->getPointerOperand() == load.getPointerOperand()) {
			found.insert(store->getValueOperand());
		} else if (inst->getPrevNode()) {
			pending.push_back(inst->getPrevNode());
		} else {
			for (const BasicBlock *before : predecessors(inst->getParent())) {
				if (seen.insert(before).second)
					pending.push_back(before->getTerminator());
			}
		}
	}
	return found;
}

/*
 * A jump out of a scope stores where it leads, and a switch at the scope's end goes on
 * there. Its case outlasts the jump. The user's own switches choose by a mark.
 */
static bool narrow_switch(SwitchInst &choice)
{
	const auto *load = dyn_cast<LoadInst>(choice.getCondition());
	const unsigned int before = choice.getNumCases();

	if (!load || !holds_only_constants(*load))
		return false;

	const Constants values = reaching(*load);

	for (auto label = choice.case_begin(); label != choice.case_end();) {
		if (values.count(label->getCaseValue())) {
			++label;
			continue;
		}
		label->getCaseSuccessor()->removePredecessor(choice.getParent());
		label = choice.removeCase(label);
	}
	if (choice.getNumCases() && choice.getNumCases() == values.size()) {
		choice.getDefaultDest()->removePredecessor(choice.getParent());
		choice.setDefaultDest(choice.case_begin()->getCaseSuccessor());
		choice.removeCase(choice.case_begin());
	}
	return choice.getNumCases() != before;
}

void remove_dead_blocks(Function &function)
{
	for (bool again = true; std::exchange(again, false);) {
		for (BasicBlock &block : function) {
			const Instruction *end = block.getTerminator();

			if (isa<BranchInst, SwitchInst>(end) &&
			    isa<ConstantInt>(end->getOperand(0)))
				ConstantFoldTerminator(&block);
		}
		EliminateUnreachableBlocks(function);
		for (BasicBlock &block : function) {
			if (auto *choice = dyn_cast<SwitchInst>(block.getTerminator()))
				again |= narrow_switch(*choice);
		}
	}
}

/* The functions that only such code used. */
Functions find_dead_functions(Module &module)
{
	Functions dead;

	for (bool again = true; std::exchange(again, false);) {
		for (Function &function : module) {
			auto is_dead = [&](const User *user) {
				const auto *inst = dyn_cast<Instruction>(user);

				return inst && (inst->getFunction() == &function ||
						dead.count(inst->getFunction()));
			};

			function.removeDeadConstantUsers();
			if (function.hasLocalLinkage() && all_of(function.users(), is_dead))
				again |= dead.insert(&function).second;
		}
	}
	return dead;
}
} // namespace kerncov::ir
