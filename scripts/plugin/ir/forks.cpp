// SPDX-License-Identifier: GPL-2.0
/*
 * A point on each way out of a condition or a switch, and at the end of each test
 * vector. A vector is one way through a decision. Its number is a sum over its true
 * conditions: each adds the number of ways that false would have left.
 */
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "ir.hpp"

namespace kerncov::ir
{
namespace
{
/* The ways by which the conditions of one decision are reached. */
struct Progress {
	std::vector<std::vector<unsigned int>>
		sums;		   /* for each condition, those that it can have */
	Value *variable = nullptr; /* on the stack, so each task and interrupt has its own */
};
} // namespace

static void add_point(Instruction *before, int point)
{
	IRBuilder<> builder(before);

	if (point != NO_POINT)
		builder.CreateCall(before->getModule()->getFunction(POINT_MARK),
				   { builder.getInt32(point) });
}

/* A new block that only goes on to @to. Return its jump. */
static Instruction *block_before(BasicBlock *to)
{
	return BranchInst::Create(to,
				  BasicBlock::Create(to->getContext(), "", to->getParent(), to));
}

static unsigned int argument(const CallInst *mark, unsigned int i)
{
	return cast<ConstantInt>(mark->getArgOperand(i))->getZExtValue();
}

/* Replace @mark with a block for false and one for true, whose jumps go to @sides. */
static void split_condition(CallInst *mark, int fork_point, Instruction *sides[2])
{
	BasicBlock *block = mark->getParent();
	auto *branch = dyn_cast<BranchInst>(block->getTerminator());
	Value *value = mark->getArgOperand(0);

	if (branch && branch->isConditional() && branch->getCondition() == mark) {
		for (const int successor : { 0, 1 }) {
			sides[!successor] = block_before(branch->getSuccessor(successor));
			redirect(branch, successor, sides[!successor]->getParent());
		}
	} else {
		SplitBlockAndInsertIfThenElse(value, mark, &sides[1], &sides[0]);

		PHINode *merged = IRBuilder<>(mark).CreatePHI(mark->getType(), 2);

		for (const int truth : { 0, 1 })
			merged->addIncoming(ConstantInt::get(mark->getType(), truth),
					    sides[truth]->getParent());
		value = merged;
	}
	add_point(block->getTerminator(), fork_point);
	mark->replaceAllUsesWith(value);
	mark->eraseFromParent();
}

static unsigned int weight(const Decision &decision, const Condition &condition, int value)
{
	return value ? decision.vectors_from(condition.next[0]) : 0;
}

static Progress start_progress(Function &function, const Decision &decision)
{
	Progress progress = { std::vector<std::vector<unsigned int>>(decision.conditions.size()) };
	IRBuilder<> builder(&function.getEntryBlock().front());

	progress.sums[decision.first] = { 0 };
	for (size_t i = 0; i < progress.sums.size(); i++) {
		const Condition &condition = decision.conditions[i];

		if (progress.sums[i].size() > 1 && !progress.variable)
			progress.variable = builder.CreateAlloca(builder.getInt32Ty());
		for (const int value : { 0, 1 }) {
			if (condition.next[value] < 0)
				continue;
			for (const unsigned int sum : progress.sums[i])
				progress.sums[condition.next[value]].push_back(
					sum + weight(decision, condition, value));
		}
	}
	return progress;
}

/* Note, before @jump, that the condition @index has had @value. */
static void advance(Instruction *jump, const Decision &decision, const Progress &progress,
		    size_t index, int value)
{
	const Condition &condition = decision.conditions[index];
	const std::vector<unsigned int> &sums = progress.sums[index];
	const int added = static_cast<int>(weight(decision, condition, value));
	auto point = [&](unsigned int sum) {
		return decision.vector_points + added + static_cast<int>(sum);
	};
	IRBuilder<> builder(jump);
	Value *sum = builder.getInt32(sums[0]);

	if (sums.size() > 1)
		sum = builder.CreateLoad(builder.getInt32Ty(), progress.variable);
	if (condition.next[value] >= 0) {
		if (progress.sums[condition.next[value]].size() > 1)
			builder.CreateStore(builder.CreateAdd(sum, builder.getInt32(added)),
					    progress.variable);
		return;
	}
	if (sums.size() == 1) {
		add_point(jump, point(sums[0]));
		return;
	}

	BasicBlock *block = jump->getParent(), *after = block->splitBasicBlock(jump);
	SwitchInst *choice = nullptr;

	block->getTerminator()->eraseFromParent();
	for (const unsigned int one : sums) {
		Instruction *end = block_before(after);

		add_point(end, point(one));
		if (choice)
			choice->addCase(builder.getInt32(one), end->getParent());
		else
			choice = SwitchInst::Create(sum, end->getParent(), sums.size(), block);
	}
}

static void lower_condition(CallInst *mark, const Decision &decision, Progress &progress)
{
	const unsigned int index = argument(mark, 2);
	const Condition &condition = decision.conditions[index];
	Instruction *sides[2];

	if (decision.vector_points != NO_POINT && progress.sums.empty())
		progress = start_progress(*mark->getFunction(), decision);
	split_condition(mark, condition.fork.point, sides);
	for (const int value : { 0, 1 }) {
		add_point(sides[value], condition.points + value);
		if (decision.vector_points != NO_POINT)
			advance(sides[value], decision, progress, index, value);
	}
}

/* clang tests a wide range where the switch's default leads: "value - first <= span". */
static const ConstantInt *tested_range(const BasicBlock *block, const Value *value)
{
	for (const Instruction &inst : *block) {
		if (inst.getOpcode() == Instruction::Sub && inst.getOperand(0) == value)
			return dyn_cast<ConstantInt>(inst.getOperand(1));
	}
	return nullptr;
}

static void lower_switch(CallInst *mark, const Switch &marked)
{
	auto *choice = cast<SwitchInst>(mark->getParent()->getTerminator());
	std::map<std::pair<int, BasicBlock *>, BasicBlock *> detours;
	Instruction *last = choice;
	unsigned int otherwise = 0;
	auto lead = [&](Instruction *terminator, unsigned int successor, int point) {
		BasicBlock *to = terminator->getSuccessor(successor);
		BasicBlock *&detour = detours[{ point, to }];

		if (!detour) {
			detour = block_before(to)->getParent();
			add_point(detour->getTerminator(), point);
		}
		redirect(terminator, successor, detour);
	};

	for (const auto &label : choice->cases())
		lead(choice, label.getSuccessorIndex(),
		     marked.points.at(label.getCaseValue()->getZExtValue()));
	while (const ConstantInt *first = tested_range(last->getSuccessor(otherwise), mark)) {
		last = last->getSuccessor(otherwise)->getTerminator();
		otherwise = 1;
		lead(last, 0, marked.points.at(first->getZExtValue()));
	}
	lead(last, otherwise, marked.default_point);
	add_point(choice, marked.fork.point);
	mark->replaceAllUsesWith(mark->getArgOperand(0));
	mark->eraseFromParent();
}

void lower_forks(Function &function, const Marks &marks)
{
	std::map<unsigned int, Progress> progress;
	SmallVector<CallInst *, 32> conditions, switches;

	for (Instruction &inst : instructions(function)) {
		if (calls_one_of(inst, CONDITION_MARK))
			conditions.push_back(cast<CallInst>(&inst));
		else if (calls_one_of(inst, SWITCH_MARK) &&
			 isa<SwitchInst>(inst.getParent()->back()))
			switches.push_back(cast<CallInst>(&inst));
	}
	for (CallInst *mark : switches)
		lower_switch(mark, marks.switches[argument(mark, 1)]);
	for (CallInst *mark : conditions)
		lower_condition(mark, marks.decisions[argument(mark, 1)],
				progress[argument(mark, 1)]);
}

/* Those that are left: all points, and whatever is in code that is not measured. */
void remove_marks(Module &module)
{
	for (Function &function : make_early_inc_range(module)) {
		const StringRef name = function.getName();

		if (name != POINT_MARK && name != CONDITION_MARK && name.find(SWITCH_MARK) != 0)
			continue;
		for (User *user : make_early_inc_range(function.users())) {
			auto *mark = cast<CallInst>(user);

			if (!mark->use_empty())
				mark->replaceAllUsesWith(mark->getArgOperand(0));
			mark->eraseFromParent();
		}
		function.eraseFromParent();
	}
}
} // namespace kerncov::ir
