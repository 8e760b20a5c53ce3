// SPDX-License-Identifier: GPL-2.0
/*
 * Which source lines a block stands for.
 *
 * Locations are made for debuggers. What only joins the parts of a statement
 * has that of a neighbour, which may never have run, so it must give no line.
 */
#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "exact.hpp"

namespace kerncov
{
Sources::File &Sources::open(const DIFile *file)
{
	File &found = files[file];

	if (found.path.empty()) {
		SmallString<256> path;

		/* As clang's own notes have it. */
		if (!sys::path::is_absolute(file->getFilename()) &&
		    !sys::fs::exists(file->getFilename()))
			path = file->getDirectory();
		sys::path::append(path, file->getFilename());
		found.path = std::string(path);
	}
	return found;
}

const std::string &Sources::path(const DIFile *file)
{
	return open(file).path;
}

/* "#line" can name anything, even a pipe. */
std::unique_ptr<MemoryBuffer> read_source(const std::string &path)
{
	if (sys::fs::is_regular_file(path)) {
		if (auto text = MemoryBuffer::getFile(path))
			return std::move(*text);
	}
	return MemoryBuffer::getMemBuffer("");
}

/* Only the text tells the jump that ends "{ ... }" from a "break". With no text, both are code. */
bool Sources::is_closing_brace(const DILocation *location)
{
	File &file = open(location->getFile());
	const unsigned int line = location->getLine(), column = location->getColumn();

	if (file.lines.empty()) {
		file.text = read_source(file.path);
		file.text->getBuffer().split(file.lines, '\n');
	}
	return line <= file.lines.size() && column &&
	       file.lines[line - 1].substr(column - 1, 1) == "}";
}

/* Make @line the last of @lines. llvm-cov would count one that is there twice double. */
void add_line(SmallVectorImpl<Line> &lines, Line line)
{
	lines.erase(std::remove(lines.begin(), lines.end(), line), lines.end());
	lines.push_back(line);
}

static const DILocation *location_of(const Value *value)
{
	const auto *inst = dyn_cast<Instruction>(value);
	const DILocation *location = inst ? inst->getDebugLoc().get() : nullptr;

	return location && location->getLine() && location->getFile() ? location : nullptr;
}

/* A conversion has the location of what wants it: for "a\n&& b", that of a is on the line of b. */
static bool is_conversion(const Instruction &inst)
{
	const auto *compare = dyn_cast<CmpInst>(&inst);
	const auto *zero = compare ? dyn_cast<Constant>(compare->getOperand(1)) : nullptr;

	if (zero && zero->isNullValue() && isa<Instruction>(compare->getOperand(0)))
		return compare->getPredicate() == CmpInst::ICMP_NE ||
		       compare->getPredicate() == CmpInst::FCMP_UNE;
	return isa<CastInst, PHINode>(inst) || is_annotation(inst);
}

/* So has a branch. Its own place is that of what it tests. */
static const DILocation *location_of_branch(const BranchInst &branch)
{
	bool negated = false;
	const DILocation *tested = location_of(tested_value(branch.getCondition(), negated));

	return tested ? tested : location_of(&branch);
}

LinesOfBlocks find_lines(Function &function, const Instructions &bookkeeping, Sources &sources)
{
	const DISubprogram *definition = function.getSubprogram();
	DenseSet<std::pair<const DIFile *, unsigned int>> seen;
	LinesOfBlocks lines;

	lines[&function.getEntryBlock()].push_back(
		{ definition->getFile(), definition->getLine() });
	for (const BasicBlock &block : function) {
		for (const Instruction &inst : block) {
			const auto *branch = dyn_cast<BranchInst>(&inst);
			const bool is_jump = branch && branch->isUnconditional();
			const DILocation *at = location_of(&inst);

			if (bookkeeping.count(&inst) || isa<UnreachableInst>(inst) ||
			    inst.getMetadata("nosanitize"))
				continue;
			if (at && (is_jump || isa<StoreInst>(inst)) && sources.is_closing_brace(at))
				continue;

			/* A jump is code where it is the first thing on its line, as "break" is. */
			const bool first =
				at && seen.insert({ at->getFile(), at->getLine() }).second;

			if (branch && !is_jump)
				at = location_of_branch(*branch);
			if (at && !is_conversion(inst) && (first || !is_jump))
				add_line(lines[&block], { at->getFile(), at->getLine() });
		}
	}
	return lines;
}
} // namespace kerncov
