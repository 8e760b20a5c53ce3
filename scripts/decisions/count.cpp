// SPDX-License-Identifier: GPL-2.0
/*
 * A counter for each test vector.
 *
 * A vector is one way through a decision. Its number is a sum over its true
 * conditions: each adds the number of ways that false would have left. The
 * counters of a unit are one record of the raw profile, as if of a function, so
 * clang places them and the runtime needs to know nothing of them.
 */
#include <map>

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/ProfileData/InstrProf.h>
#include <llvm/Support/MD5.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "decisions.hpp"

namespace kerncov
{
namespace
{
/* For each condition of a decision, the sums with which it can be reached. */
using Sums = std::vector<std::vector<unsigned int>>;

class VectorCounter
{
public:
	VectorCounter(llvm::Module &module, uint64_t hash, unsigned int nr_counters);
	void lower(llvm::CallInst *mark, const Decision &decision, size_t index);

private:
	void increment(llvm::Instruction *before, unsigned int counter);
	llvm::Value *variable(llvm::Function *function, const Decision &decision);

	llvm::GlobalVariable *name;
	uint64_t hash;
	unsigned int nr_counters;
	std::map<const Decision *, Sums> sums;
	std::map<std::pair<llvm::Function *, const Decision *>, llvm::Value *> variables;
};
} // namespace

VectorCounter::VectorCounter(llvm::Module &module, uint64_t hash, unsigned int nr_counters)
    : name(llvm::createPGOFuncNameVar(module, llvm::GlobalValue::InternalLinkage,
				      "kerncov.decisions." + llvm::utohexstr(hash))),
      hash(hash), nr_counters(nr_counters)
{
}

static unsigned int weight(const Decision &decision, const Condition &condition, int value)
{
	return value ? decision.vectors_from(condition.next[0]) : 0;
}

static Sums find_sums(const Decision &decision)
{
	Sums sums(decision.conditions.size());

	sums[decision.first] = { 0 };
	for (size_t i = 0; i < sums.size(); i++) {
		const Condition &condition = decision.conditions[i];

		for (const int value : { 0, 1 }) {
			if (condition.next[value] < 0)
				continue;
			for (const unsigned int sum : sums[i])
				sums[condition.next[value]].push_back(
					sum + weight(decision, condition, value));
		}
	}
	return sums;
}

void VectorCounter::increment(llvm::Instruction *before, unsigned int counter)
{
	llvm::IRBuilder<> builder(before);

	builder.CreateIntrinsic(builder.getVoidTy(), llvm::Intrinsic::instrprof_increment,
				{ name, builder.getInt64(hash), builder.getInt32(nr_counters),
				  builder.getInt32(counter) });
}

/* The sum so far is on the stack, so tasks, interrupts and recursion each have
 * their own. */
llvm::Value *VectorCounter::variable(llvm::Function *function, const Decision &decision)
{
	llvm::Value *&found = variables[{ function, &decision }];

	if (!found) {
		llvm::IRBuilder<> builder(&function->getEntryBlock().front());

		found = builder.CreateAlloca(builder.getInt32Ty());
	}
	return found;
}

void VectorCounter::lower(llvm::CallInst *mark, const Decision &decision, size_t index)
{
	if (!sums.count(&decision))
		sums[&decision] = find_sums(decision);

	const Condition &condition = decision.conditions[index];
	const std::vector<unsigned int> &possible = sums[&decision][index];
	llvm::Value *stored = variable(mark->getFunction(), decision);
	llvm::IRBuilder<> builder(mark);
	llvm::Value *sum = builder.getInt32(possible[0]);
	llvm::Instruction *sides[2];

	if (possible.size() > 1)
		sum = builder.CreateLoad(builder.getInt32Ty(), stored);
	llvm::SplitBlockAndInsertIfThenElse(mark->getArgOperand(0), mark, &sides[1], &sides[0]);
	for (const int value : { 0, 1 }) {
		const unsigned int added = weight(decision, condition, value);
		llvm::Instruction *side = sides[value ^ static_cast<int>(condition.marked_negated)];

		builder.SetInsertPoint(side);
		if (condition.next[value] >= 0) {
			builder.CreateStore(builder.CreateAdd(sum, builder.getInt32(added)),
					    stored);
			continue;
		}

		/* The index of a counter must be a constant. */
		llvm::BasicBlock *after = side->getSuccessor(0);
		llvm::SwitchInst *choice = builder.CreateSwitch(sum, after);

		side->eraseFromParent();
		for (const unsigned int one : possible) {
			auto *block = llvm::BasicBlock::Create(after->getContext(), "",
							       after->getParent(), after);

			choice->addCase(builder.getInt32(one), block);
			builder.SetInsertPoint(block);
			increment(builder.CreateBr(after), decision.first_counter + one + added);
		}
	}
}

static size_t argument(const llvm::CallInst *mark, unsigned int i)
{
	return llvm::cast<llvm::ConstantInt>(mark->getArgOperand(i))->getZExtValue();
}

/* With -fcoverage-mcdc, clang compiles "if (0)" to a branch on a constant. */
static void find_reachable(const llvm::Function &function,
			   std::set<const llvm::BasicBlock *> &found)
{
	std::vector<const llvm::BasicBlock *> pending = { &function.getEntryBlock() };

	while (!pending.empty()) {
		const llvm::BasicBlock *block = pending.back();
		const llvm::Instruction *end = block->getTerminator();
		const llvm::ConstantInt *known = nullptr;

		pending.pop_back();
		if (!found.insert(block).second)
			continue;
		if (llvm::isa<llvm::BranchInst, llvm::SwitchInst>(end))
			known = llvm::dyn_cast<llvm::ConstantInt>(end->getOperand(0));
		if (!known)
			llvm::append_range(pending, llvm::successors(block));
		else if (const auto *choice = llvm::dyn_cast<llvm::SwitchInst>(end))
			pending.push_back(choice->findCaseValue(known)->getCaseSuccessor());
		else
			pending.push_back(end->getSuccessor(known->isOne() ? 0 : 1));
	}
}

void count_vectors(llvm::Module &module, Decisions &decisions)
{
	llvm::Function *declared = module.getFunction(CONDITION_MARK);
	std::vector<llvm::CallInst *> marks, counted;
	std::set<const llvm::BasicBlock *> reachable;
	unsigned int nr_counters = 0;

	if (declared) {
		for (llvm::User *user : declared->users())
			marks.push_back(llvm::cast<llvm::CallInst>(user));
	}
	for (llvm::CallInst *mark : marks) {
		find_reachable(*mark->getFunction(), reachable);
		if (!reachable.count(mark->getParent()) ||
		    mark->getFunction()->hasFnAttribute(llvm::Attribute::NoProfile))
			continue;
		counted.push_back(mark);
		decisions[argument(mark, 1)].first_counter = 0;
	}
	for (Decision &decision : decisions) {
		if (decision.first_counter < 0)
			continue;
		decision.first_counter = static_cast<int>(nr_counters);
		nr_counters += decision.vectors_from(decision.first);
	}

	const std::string description = describe(module, decisions);
	const uint64_t hash = llvm::MD5Hash(description);

	add_description(module, description, hash);
	if (nr_counters) {
		VectorCounter counter(module, hash, nr_counters);

		for (llvm::CallInst *mark : counted)
			counter.lower(mark, decisions[argument(mark, 1)], argument(mark, 2));
	}
	for (llvm::CallInst *mark : marks) {
		mark->replaceAllUsesWith(mark->getArgOperand(0));
		mark->eraseFromParent();
	}
	if (declared)
		declared->eraseFromParent();
}
} // namespace kerncov
