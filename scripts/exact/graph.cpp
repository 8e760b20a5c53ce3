// SPDX-License-Identifier: GPL-2.0
/*
 * A function's blocks and arcs, as the notes give them.
 *
 * They are not LLVM's. A block ends at each call, so that what follows has a
 * count of its own, and what stands for no source code is passed over.
 */
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "exact.hpp"

namespace kerncov
{
namespace
{
class GraphBuilder
{
public:
	GraphBuilder(Function &function, Sources &sources);
	Graph build();

private:
	void split_blocks();
	void describe_blocks(Sources &sources);
	void find_impossible();
	BasicBlock *destination(BasicBlock *from, BasicBlock *to) const;
	void add_arcs(BasicBlock *from);
	std::vector<unsigned int> count_ways_in() const;
	void join_straight_runs(std::vector<unsigned int> &ways_in);

	Function &function;
	Instructions bookkeeping;
	Instructions compilers_branches;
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

void GraphBuilder::split_blocks()
{
	SmallVector<IndirectBrInst *, 1> jumps;
	SmallVector<Instruction *, 32> starts;

	for (Instruction &inst : instructions(function)) {
		if (auto *jump = dyn_cast<IndirectBrInst>(&inst))
			jumps.push_back(jump);
		/* In a block with no lines, a branch is in no report. */
		if (inst.isTerminator() && is_compilers_branch(inst)) {
			compilers_branches.insert(&inst);
			starts.push_back(&inst);
		} else if (!inst.isTerminator() && may_not_return(inst)) {
			starts.push_back(inst.getNextNode());
		}
	}
	for (Instruction *start : starts)
		split_before(start);
	for (IndirectBrInst *jump : jumps)
		isolate_targets(jump);
}

GraphBuilder::GraphBuilder(Function &function, Sources &sources)
    : function(function), blocks(FIRST_BLOCK)
{
	/* "a && IS_ENABLED(...)" branches on a constant. */
	for (BasicBlock &block : function) {
		auto *branch = dyn_cast<BranchInst>(block.getTerminator());

		if (branch && branch->isConditional() && isa<ConstantInt>(branch->getCondition()))
			ConstantFoldTerminator(&block);
	}
	EliminateUnreachableBlocks(function);
	bookkeeping = find_bookkeeping(function);
	branch_on_conditions(function, bookkeeping);
	split_blocks();
	describe_blocks(sources);
	find_impossible();
}

void GraphBuilder::describe_blocks(Sources &sources)
{
	LinesOfBlocks lines = find_lines(function, bookkeeping, sources);

	for (const BasicBlock &source : function) {
		Block block;

		if (!compilers_branches.count(source.getTerminator()))
			block.lines = lines.lookup(&source);
		for (const Instruction &inst : source) {
			block.calls |= may_not_return(inst);
			block.may_fault |= !bookkeeping.count(&inst) && may_fault(inst);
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

		if (!blocks[numbers[block]].calls && all_of(successors(block), is_impossible) &&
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

		if (!next && block.lines.empty() && !block.calls && !block.may_fault &&
		    passed.insert(to).second)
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
		BasicBlock *successor = terminator->getSuccessor(i);
		BasicBlock *to = destination(from, successor);
		/*
		 * Labels that lead to the same code are one target. But clang sends
		 * "case 1: break;" to where a missing default goes, and those are two.
		 */
		const bool may_share = isa<IndirectBrInst>(terminator) ||
				       (isa<SwitchInst>(terminator) &&
					(i || llvm::count(successors(terminator), successor) == 1));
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

/* For each block, the arcs that enter it from blocks that can be reached. */
std::vector<unsigned int> GraphBuilder::count_ways_in() const
{
	std::vector<unsigned int> ways_in(blocks.size()), pending = { ENTRY_BLOCK };

	while (!pending.empty()) {
		const Block &block = blocks[pending.back()];

		pending.pop_back();
		for (const Arc &arc : block.arcs) {
			if (!ways_in[arc.to]++)
				pending.push_back(arc.to);
		}
	}
	return ways_in;
}

/* A block that has become part of another is left with no way in. */
void GraphBuilder::join_straight_runs(std::vector<unsigned int> &ways_in)
{
	for (unsigned int i = FIRST_BLOCK; i < blocks.size(); i++) {
		Block &block = blocks[i];

		while (ways_in[i] && !block.calls && block.arcs.size() == 1) {
			const unsigned int to = block.arcs[0].to;
			Block &next = blocks[to];

			if (to == EXIT_BLOCK || ways_in[to] != 1 ||
			    (next.lines.empty() && next.arcs.size() > 1))
				break;
			for (const Line &line : next.lines)
				add_line(block.lines, line);
			block.arcs = std::move(next.arcs);
			block.calls = next.calls;
			block.may_fault |= next.may_fault;
			ways_in[to] = 0;
		}
	}
}

Graph GraphBuilder::build()
{
	BasicBlock::iterator start = function.getEntryBlock().begin();
	std::vector<unsigned int> kept(blocks.size());
	Graph graph = { &function, {} };

	while (isa<AllocaInst>(*start))
		++start;
	blocks[ENTRY_BLOCK].arcs.push_back({ FIRST_BLOCK, { { &*start } } });
	for (BasicBlock &block : function)
		add_arcs(&block);

	std::vector<unsigned int> ways_in = count_ways_in();

	join_straight_runs(ways_in);
	for (unsigned int i = 0; i < blocks.size(); i++) {
		kept[i] = graph.blocks.size();
		if (i < FIRST_BLOCK || ways_in[i])
			graph.blocks.push_back(std::move(blocks[i]));
	}
	for (Block &block : graph.blocks) {
		for (Arc &arc : block.arcs)
			arc.to = kept[arc.to];
	}
	return graph;
}

Graph build_graph(Function &function, Sources &sources)
{
	return GraphBuilder(function, sources).build();
}
} // namespace kerncov
