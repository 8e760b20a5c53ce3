// SPDX-License-Identifier: GPL-2.0
/*
 * Values of && and || that are merged, and then tested again.
 *
 * clang branches on every operand only directly in an "if". In "while (a && b)" or
 * "unlikely(a && b)" it merges the last into a value, and branches on that. Each way
 * into the merge already knows the value, so that branch needs no counters.
 */
#include <llvm/IR/CFG.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "ir.hpp"

namespace kerncov::ir
{
/* The operand whose truth @inst passes on, or NULL. Flips @negated if it passes on the opposite. */
static Value *truth_operand(Instruction &inst, bool &negated)
{
	using namespace PatternMatch;
	const auto *compare = dyn_cast<ICmpInst>(&inst);
	Value *operand = nullptr;

	if (compare && compare->isEquality() && match(inst.getOperand(1), m_Zero())) {
		negated ^= compare->getPredicate() == ICmpInst::ICMP_EQ;
		return inst.getOperand(0);
	}
	if (inst.getType()->isIntegerTy(1) && match(&inst, m_Not(m_Value(operand)))) {
		negated = !negated;
		return operand;
	}
	if (isa<ZExtInst, SExtInst>(inst) || match(&inst, m_Intrinsic<Intrinsic::expect>()))
		return inst.getOperand(0);
	return nullptr;
}

/* Look through !, != 0 and likely() to what @condition tests. They are added to @steps. */
static Value *tested_value(Value *condition, bool &negated, Instructions &steps)
{
	while (auto *inst = dyn_cast<Instruction>(condition)) {
		Value *operand = truth_operand(*inst, negated);

		if (!operand)
			break;
		steps.insert(inst);
		condition = operand;
	}
	return condition;
}

static bool is_probe(const Value *value)
{
	const auto *call = dyn_cast<IntrinsicInst>(value);

	return call && call->getIntrinsicID() == Intrinsic::is_constant;
}

/* The argument of __builtin_constant_p() is compiled but must not run. A counter would run it. */
static bool is_only_probed(const Value *value)
{
	while (value->hasOneUse() && isa<CastInst, CmpInst, BinaryOperator>(value->user_back()))
		value = value->user_back();
	return value->hasOneUse() && is_probe(value->user_back());
}

/* What @value is on the way @from @to, if a branch on it led there. Source mode has these. */
static Constant *known_truth(Value *value, BasicBlock *from, BasicBlock *to)
{
	while (from->getSingleSuccessor() && from->getSinglePredecessor()) {
		to = from;
		from = from->getSinglePredecessor();
	}

	auto *branch = dyn_cast<BranchInst>(from->getTerminator());

	if (!branch || !branch->isConditional() || branch->getCondition() != value)
		return nullptr;
	return ConstantInt::getBool(value->getContext(), branch->getSuccessor(0) == to);
}

static void branch_on_last_operand(PHINode *merged)
{
	BasicBlock *block = merged->getParent();
	LLVMContext &context = block->getContext();

	for (unsigned int i = 0, count = merged->getNumIncomingValues(); i < count; i++) {
		BasicBlock *from = merged->getIncomingBlock(i);
		Value *value = merged->getIncomingValue(i);

		if (isa<Constant>(value))
			continue;
		if (Constant *truth = known_truth(value, from, block)) {
			merged->setIncomingValue(i, truth);
		} else if (from->getSingleSuccessor()) {
			BasicBlock *if_true =
				BasicBlock::Create(context, "", block->getParent(), block);

			BranchInst::Create(block, if_true);
			ReplaceInstWithInst(from->getTerminator(),
					    BranchInst::Create(if_true, block, value));
			merged->setIncomingValue(i, ConstantInt::getFalse(context));
			merged->addIncoming(ConstantInt::getTrue(context), if_true);
		}
	}
}

static bool is_logical_value(const PHINode &phi)
{
	return phi.getType()->isIntegerTy(1) && hasSingleElement(phi.getParent()->phis()) &&
	       any_of(phi.incoming_values(), [](const Value *in) { return isa<ConstantInt>(in); });
}

void branch_on_last_operands(Function &function)
{
	SmallVector<PHINode *, 8> values;

	for (Instruction &inst : instructions(function)) {
		auto *phi = dyn_cast<PHINode>(&inst);

		if (phi && is_logical_value(*phi) && !is_only_probed(phi))
			values.push_back(phi);
	}
	for (PHINode *phi : values)
		branch_on_last_operand(phi);
}

/*
 * If @block only branches on a merged value that every way into it has decided,
 * return where it sends those who come @from there. Otherwise return NULL.
 */
BasicBlock *decided_successor(BasicBlock *from, BasicBlock *block, const Instructions &bookkeeping)
{
	auto *branch = dyn_cast<BranchInst>(block->getTerminator());
	auto *merged = dyn_cast<PHINode>(&block->front());
	bool negated = false;
	Instructions steps;

	if (!merged || !merged->getType()->isIntegerTy(1) || !branch || !branch->isConditional() ||
	    tested_value(branch->getCondition(), negated, steps) != merged ||
	    !all_of(merged->incoming_values(), [](Value *in) { return isa<ConstantInt>(in); }))
		return nullptr;
	for (const Instruction &inst : *block) {
		if (&inst != merged && &inst != branch && !steps.count(&inst) &&
		    !bookkeeping.count(&inst))
			return nullptr;
	}
	return branch->getSuccessor(
		cast<ConstantInt>(merged->getIncomingValueForBlock(from))->isOne() == negated);
}
} // namespace kerncov::ir
