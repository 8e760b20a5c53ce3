/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The compiler pass that makes counts exact. It takes the place of clang's gcov
 * pass, and gives the same files and the same calls to the runtime.
 * Documentation/exact.rst explains the method.
 */
#ifndef KERNCOV_EXACT_HPP
#define KERNCOV_EXACT_HPP

#include <string>
#include <vector>

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

namespace kerncov
{
using namespace llvm;

struct Line {
	const DIFile *file;
	unsigned int number;

	bool operator==(const Line &other) const
	{
		return file == other.file && number == other.number;
	}
};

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
	SmallVector<Arc, 2> arcs;
	bool calls = false;
	bool may_fault = false;
};

enum { ENTRY_BLOCK, EXIT_BLOCK, FIRST_BLOCK };

struct Graph {
	Function *function;
	std::vector<Block> blocks;
	unsigned int nr_counters = 0;
	uint32_t checksum = 0;
};

using Instructions = SmallPtrSet<const Instruction *, 32>;

/* instructions.cpp: what one instruction means for counting */
bool is_profile_intrinsic(const Instruction &inst);
bool is_annotation(const Instruction &inst);
Instructions find_bookkeeping(Function &function);
bool may_not_return(const Instruction &inst);
bool may_fault(const Instruction &inst);

/* conditions.cpp: two branches for each condition */
Value *tested_value(Value *condition, bool &negated, Instructions *steps = nullptr);
bool is_compilers_branch(const Instruction &terminator);
void branch_on_conditions(Function &function, const Instructions &bookkeeping);
BasicBlock *decided_successor(BasicBlock *from, BasicBlock *block, const Instructions &bookkeeping);

/* lines.cpp: which source lines a block stands for */
class Sources
{
public:
	const std::string &path(const DIFile *file);
	bool is_closing_brace(const DILocation *location);

private:
	struct File {
		std::string path;
		std::unique_ptr<MemoryBuffer> text;
		SmallVector<StringRef, 0> lines;
	};

	File &open(const DIFile *file);
	DenseMap<const DIFile *, File> files;
};

std::unique_ptr<MemoryBuffer> read_source(const std::string &path);

using LinesOfBlocks = DenseMap<const BasicBlock *, SmallVector<Line, 4>>;
void add_line(SmallVectorImpl<Line> &lines, Line line);
LinesOfBlocks find_lines(Function &function, const Instructions &bookkeeping, Sources &sources);

/* graph.cpp: a function's blocks and arcs */
Graph build_graph(Function &function, Sources &sources);

/* sums.cpp: the arcs that need no counter */
void choose_counters(Graph &graph);

/* counters.cpp: the code that counts */
void mark_arcs(const Graph &graph, GlobalVariable *counters, unsigned int first);
void lower_marks(Module &module, bool atomic);

/* notes.cpp: the .gcno file */
const uint32_t GCOV_VERSION = 0x3430382a; /* "408*", which every llvm-cov reads */
uint32_t write_notes(Module &module, StringRef path, uint32_t stamp, std::vector<Graph> &graphs,
		     Sources &sources);
void close_notes(Module &module, StringRef path, raw_fd_ostream &file, std::error_code error);

/* stamp.cpp: what tells a unit from its other builds */
uint32_t make_stamp(const Module &module, StringRef notes_path);
void replace_stamp(Module &module, StringRef notes_path);

/* constructor.cpp: telling the runtime of the counters */
void add_constructor(Module &module, StringRef data_path, uint32_t stamp,
		     const std::vector<Graph> &graphs, GlobalVariable *counters);

/* noinstr.cpp: code that must touch no counter */
bool is_unmeasured(const Function &function);
void copy_helpers_of_unmeasured(Module &module);
} // namespace kerncov

#endif /* KERNCOV_EXACT_HPP */
