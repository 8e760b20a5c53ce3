/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The half of the plugin that makes counts exact. It takes the place of clang's
 * gcov pass, and gives the same files and the same calls to the runtime.
 */
#ifndef KERNCOV_IR_HPP
#define KERNCOV_IR_HPP

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>

#include "../marks.hpp"

namespace kerncov::ir
{
using namespace llvm;

/* Where control passes along an arc: to one successor of @at, or else just before @at. */
struct Site {
	Instruction *at;
	int successor = -1;
};

struct Arc {
	unsigned int to;
	SmallVector<Site, 1> sites;
	bool derived = false; /* it is a sum of other arcs, and has no counter */
};

/* A block of the notes. Only its last instruction can be a call. */
struct Block {
	SmallVector<Line, 4> lines; /* the last is that of the call or the condition */
	SmallVector<int, 4> points; /* they ran as often as it was entered */
	SmallVector<Arc, 2> arcs;
	Line stop; /* of its call, or else of the first instruction that may fault */
	const CallBase *call = nullptr;
	bool may_fault = false;
	bool after_fault = false;  /* so it counts as entered only when it is left */
	bool borrows_line = false; /* it says nothing of how often that line ran */
};

enum { ENTRY_BLOCK, EXIT_BLOCK, FIRST_BLOCK };

struct Graph {
	Function *function;
	unsigned int body;
	std::vector<Block> blocks;
	unsigned int nr_counters = 0;
	uint32_t checksum = 0;
};

using Instructions = SmallPtrSet<const Instruction *, 32>;
using Functions = SmallPtrSet<const Function *, 16>;

/* instrument.cpp: all that is done before the optimiser */
enum { NOTES_PATH, DATA_PATH };
StringRef requested(const Module &module, unsigned int which);
void instrument(Module &module, Marks &marks);

/* instructions.cpp: what one instruction means for counting */
bool calls_one_of(const Instruction &inst, StringRef prefix);
bool is_profile_intrinsic(const Instruction &inst);
int point_of(const Instruction &inst);
Instructions find_bookkeeping(Function &function);
bool may_not_return(const Instruction &inst);
bool may_fault(const Instruction &inst);

/* dead.cpp: code behind a constant */
void remove_dead_blocks(Function &function);
Functions find_dead_functions(Module &module);

/* forks.cpp: a point on each way out of a condition or a switch */
void lower_forks(Function &function, const Marks &marks);
void remove_marks(Module &module);

/* merged.cpp: values of && and || that are merged, and then tested again */
void branch_on_last_operands(Function &function);
BasicBlock *decided_successor(BasicBlock *from, BasicBlock *block, const Instructions &bookkeeping);

/* graph.cpp: a function's blocks and arcs */
Graph build_graph(Function &function, unsigned int body, const Marks &marks);

/* join.cpp: straight runs */
void add_line(SmallVectorImpl<Line> &lines, Line line);
void join_blocks(std::vector<Block> &blocks);

/* gaps.cpp: lines for the sake of other programs */
void fill_gaps(std::vector<Block> &blocks);

/* sums.cpp: the arcs that need no counter */
void choose_counters(Graph &graph);

/* counters.cpp: where the code counts */
const char COUNTERS[] = "__llvm_gcov_ctr";
void redirect(Instruction *terminator, unsigned int successor, BasicBlock *detour);
void count_arcs(const Graph &graph, GlobalVariable *counters, unsigned int first);
bool is_stand_in(const Instruction &inst);

/* pieces.cpp: counters that the runtime can move. kerncov_counters.h has the contract. */
enum Counting { ATOMIC, PER_CPU, PER_CPU_LATER, CONTINUOUS, ONE_CPU };
const char PIECES[] = "__kerncov_unit_pieces";
const char SITES_SECTION[] = ".init.rodata.kerncov";
const unsigned int PIECE_COUNTERS = 4096;
Counting counting();
bool is_x86(const Module &module);
GlobalVariable *add_pieces(Module &module, GlobalVariable *counters);

/* increments.cpp: how it counts */
void lower_increments(Module &module, Marks &marks);

/* switches.cpp: calls that can be made to fail */
const char CALLEE_ATTRIBUTE[] = "kerncov-callee"; /* of a call to the runtime: whom it is about */
const char LISTED_ATTRIBUTE[] = "kerncov-listed"; /* of a call: the catalogue has its callee */
bool wants_switches();
StringRef plain_name(StringRef name);
void add_switches(Module &module, const Marks &marks);

/* calls.cpp: what each return address stands for */
void keep_calls_apart(Module &module);
void list_calls(Module &module, const Marks &marks);

/* errors.cpp: calls that the catalogue may lack */
bool guards_error_path(const CallInst *call);

/* stamp.cpp: what ties the counts to the notes */
uint32_t make_stamp(const Module &module, const Marks &marks);
void replace_stamp(Module &module, Marks &marks);

/* uses.cpp: the functions that each block calls */
class Uses
{
public:
	explicit Uses(const Marks &marks);
	std::vector<Use> of(const Graph &graph);

private:
	const SetVector<const Function *> &behind(const Function *helper);

	const Marks &marks;
	bool listed_addresses = false;
	StringSet<> in_header;
	std::map<const Function *, SetVector<const Function *>> known;
};

/* fingerprints.cpp: what tells one build's code from another's */
Words fingerprints(const Module &module, const Marks &marks, const std::vector<Graph> &graphs,
		   const GlobalVariable *counters, const Functions &dead);

/* notes.cpp: the .gcno file */
const uint32_t GCOV_VERSION = 0x3430382a; /* "408*", which every llvm-cov reads */
void close_notes(Module &module, StringRef path, raw_fd_ostream &file, std::error_code error);
uint32_t write_notes(Module &module, StringRef path, uint32_t stamp, std::vector<Graph> &graphs,
		     Marks &marks, const Words &prints);

/* constructor.cpp: telling the runtime of the counters */
void add_constructor(Module &module, StringRef data_path, uint32_t stamp,
		     const std::vector<Graph> &graphs, GlobalVariable *counters);

/* noinstr.cpp: code that must touch no counter */
bool is_unmeasured(const Function &function);
void copy_helpers_of_unmeasured(Module &module);
} // namespace kerncov::ir

#endif /* KERNCOV_IR_HPP */
