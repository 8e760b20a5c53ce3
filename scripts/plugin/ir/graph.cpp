// SPDX-License-Identifier: GPL-2.0
/*
 * A function's blocks and arcs, as the notes give them.
 *
 * They are not LLVM's. A block ends at each call, so that what follows has a
 * count of its own, and what has no point is passed over.
 */
#include <set>

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>

#include "ir.hpp"

namespace kerncov::ir
{
namespace
{
class GraphBuilder
{
public:
	GraphBuilder(Function &function, const Marks &marks);
	std::vector<Block> build();

private:
	void split_blocks();
	Line line_of(const Instruction &inst, Line last) const;
	void describe_blocks();
	void find_impossible();
	BasicBlock *destination(BasicBlock *from, BasicBlock *to) const;
	void add_arcs(BasicBlock *from);

	Function &function;
	Instructions bookkeeping;
	const Marks &marks;
	std::set<Line> lines;
	SmallPtrSet<const BasicBlock *, 8> impossible;
	DenseMap<const BasicBlock *, unsigned int> numbers;
	std::vector<Block> blocks;
};
} // namespace

/* The edge of a computed goto cannot be split, so give it a block that nothing else enters. */
static void isolate_targets(IndirectBrInst *jump)
{
	SmallSetVector<BasicBlock *, 8> targets(succ_begin(jump), succ_end(jump));

	for (BasicBlock *target : targets) {
		SmallSetVector<BasicBlock *, 8> others(pred_begin(target), pred_end(target));
		BasicBlock *rest = target->splitBasicBlock(target->begin());

		target->getTerminator()->setDebugLoc({});
		others.remove(jump->getParent());
		for (BasicBlock *other : others)
			(other == target ? rest : other)
				->getTerminator()
				->replaceSuccessorWith(target, rest);
	}
}

static void split_before(Instruction *inst)
{
	BasicBlock *block = inst->getParent();

	block->splitBasicBlock(inst);
	block->getTerminator()->setDebugLoc({});
}

/*
 * Split after each call, and before a point that follows a possible fault. A fork that
 * is not the user's gets a block with no lines, where other programs do not show it.
 */
void GraphBuilder::split_blocks()
{
	SmallVector<IndirectBrInst *, 1> jumps;
	SmallVector<Instruction *, 32> starts;

	for (BasicBlock &block : function) {
		bool faults = false, has_code = false, has_own_fork = false;
		Line last;

		if (auto *jump = dyn_cast<IndirectBrInst>(block.getTerminator()))
			jumps.push_back(jump);
		for (Instruction &inst : block) {
			const int point = point_of(inst);

			if (inst.isTerminator()) {
				if (inst.getNumSuccessors() > 1 && has_code && !has_own_fork)
					starts.push_back(&inst);
			} else if (may_not_return(inst)) {
				starts.push_back(inst.getNextNode());
				faults = has_code = false;
			} else if (point == NO_POINT) {
				faults |= !bookkeeping.count(&inst) && may_fault(inst);
				has_code |= faults;
			} else if (marks.points[point].is_fork) {
				if (last.number && !(last == marks.points[point].line))
					starts.push_back(&inst);
				has_own_fork = true;
			} else {
				if (std::exchange(faults, false))
					starts.push_back(&inst);
				if (marks.points[point].line.number)
					last = marks.points[point].line;
				has_code = true;
			}
		}
	}
	for (Instruction *start : starts)
		split_before(start);
	for (IndirectBrInst *jump : jumps)
		isolate_targets(jump);
}

GraphBuilder::GraphBuilder(Function &function, const Marks &marks)
    : function(function), marks(marks), blocks(FIRST_BLOCK)
{
	lower_forks(function, marks);
	bookkeeping = find_bookkeeping(function);
	branch_on_last_operands(function);
	split_blocks();
	describe_blocks();
	find_impossible();
}

/* Where clang says that @inst is, if that is code. Otherwise @last, which was marked before. */
Line GraphBuilder::line_of(const Instruction &inst, Line last) const
{
	const Line own = { last.file, inst.getDebugLoc() ? inst.getDebugLoc().getLine() : 0 };

	return own.number && lines.count(own) ? own : last;
}

void GraphBuilder::describe_blocks()
{
	Line last;

	for (const Instruction &inst : instructions(function)) {
		if (point_of(inst) != NO_POINT)
			lines.insert(marks.points[point_of(inst)].line);
	}
	for (const BasicBlock &source : function) {
		Block block;

		for (const Instruction &inst : source) {
			const int point = point_of(inst);
			const bool calls = may_not_return(inst);
			const bool faults = !bookkeeping.count(&inst) && may_fault(inst);

			if (point != NO_POINT && marks.points[point].line.number) {
				last = marks.points[point].line;
				/* A macro's loop must not count for the line of its call. */
				block.borrows_line =
					marks.points[point].is_fork && block.lines.empty();
				add_line(block.lines, last);
			}
			if (point != NO_POINT && !marks.points[point].is_fork)
				block.points.push_back(point);
			if (calls || (faults && !block.may_fault))
				block.stop = line_of(inst, last);
			if (calls)
				block.call = cast<CallBase>(&inst);
			block.may_fault |= faults;
		}
		numbers[&source] = blocks.size();
		blocks.push_back(std::move(block));
	}
}

/* BUILD_BUG_ON() calls such a function, which fails the build unless the call goes away. */
static bool fails_the_build(const Instruction &inst)
{
	const auto *call = dyn_cast<CallInst>(&inst);

	return call && call->hasFnAttr("dontcall-error");
}

/*
 * Find the blocks that the source promises will never run. A counter would keep
 * one in the binary, where objtool would see it run off the function's end.
 */
void GraphBuilder::find_impossible()
{
	auto is_impossible = [&](const BasicBlock *block) {
		return impossible.count(block);
	};
	SmallVector<const BasicBlock *, 8> pending;

	for (const BasicBlock &block : function) {
		if (any_of(block, fails_the_build)) {
			impossible.insert(&block);
			append_range(pending, predecessors(&block));
		} else if (isa<UnreachableInst>(block.getTerminator())) {
			pending.push_back(&block);
		}
	}
	while (!pending.empty()) {
		const BasicBlock *block = pending.pop_back_val();

		if (!blocks[numbers[block]].call && all_of(successors(block), is_impossible) &&
		    none_of(*block, [](const Instruction &inst) { return inst.isVolatile(); }) &&
		    impossible.insert(block).second)
			append_range(pending, predecessors(block));
	}
}

/* Follow the edge @from @to past the blocks that only pass control on. */
BasicBlock *GraphBuilder::destination(BasicBlock *from, BasicBlock *to) const
{
	SmallPtrSet<const BasicBlock *, 8> passed;

	for (;;) {
		const Block &block = blocks[numbers.lookup(to)];
		BasicBlock *next = decided_successor(from, to, bookkeeping);

		if (!next && block.lines.empty() && block.points.empty() && !block.call &&
		    !block.may_fault && passed.insert(to).second)
			next = to->getSingleSuccessor();
		if (!next)
			return to;
		from = std::exchange(to, next);
	}
}

void GraphBuilder::add_arcs(BasicBlock *from)
{
	Instruction *terminator = from->getTerminator();
	auto &arcs = blocks[numbers[from]].arcs;
	DenseMap<const BasicBlock *, unsigned int> arc_to;

	if (isa<ReturnInst>(terminator)) {
		Instruction *tail_call = from->getTerminatingMustTailCall();

		arcs.push_back({ EXIT_BLOCK, { { tail_call ? tail_call : terminator } } });
	}
	for (int i = 0, count = static_cast<int>(terminator->getNumSuccessors()); i < count; i++) {
		BasicBlock *to = destination(from, terminator->getSuccessor(i));
		const bool may_share = isa<IndirectBrInst, SwitchInst>(terminator);
		unsigned int index = arcs.size();

		if (impossible.count(to))
			continue;
		if (may_share)
			index = arc_to.try_emplace(to, index).first->second;
		if (index == arcs.size())
			arcs.push_back({ numbers[to], {} });
		arcs[index].sites.push_back({ terminator, i });
	}
}

std::vector<Block> GraphBuilder::build()
{
	BasicBlock::iterator start = function.getEntryBlock().begin();

	while (isa<AllocaInst>(*start))
		++start;
	blocks[ENTRY_BLOCK].arcs.push_back({ FIRST_BLOCK, { { &*start } } });
	for (BasicBlock &block : function)
		add_arcs(&block);
	join_blocks(blocks);
	fill_gaps(blocks);
	return std::move(blocks);
}

Graph build_graph(Function &function, unsigned int body, const Marks &marks)
{
	return { &function, body, GraphBuilder(function, marks).build() };
}
} // namespace kerncov::ir
