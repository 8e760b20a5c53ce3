// SPDX-License-Identifier: GPL-2.0
/*
 * The stamp, which ties a unit's counts to its notes. clang's own covers only the
 * control flow, so it outlives an edit such as "x > 1" to "x > 2". This one covers
 * the text that was compiled, and the code, which the compiler's flags shape too.
 *
 * It leaves out where that text is, and the code's strings. An object that two
 * modules compile for themselves has their names in it, and is still one unit.
 */
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/CRC.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include "exact.hpp"

namespace kerncov
{
namespace
{
/* Where the stamp is in the notes, and among the arguments of llvm_gcda_start_file(). */
const uint64_t STAMP_OFFSET = 8;
const unsigned int STAMP_ARGUMENT = 2;

struct Stamp {
	uint32_t value = 0;
	StringSet<> files;

	void bytes(StringRef text)
	{
		value = crc32(value, arrayRefFromStringRef(text));
	}

	void number(uint64_t number)
	{
		bytes(utohexstr(number) + " ");
	}

	void file(StringRef path)
	{
		if (files.insert(path).second)
			bytes(read_source(path.str())->getBuffer());
	}

	void operand(const Value *operand)
	{
		const auto *data = dyn_cast<ConstantDataSequential>(operand);

		if (const auto *integer = dyn_cast<ConstantInt>(operand)) {
			number(integer->getValue().getRawData()[0]);
		} else if (isa<Function>(operand)) {
			bytes(operand->getName());
		} else if (data && !data->isString()) {
			bytes(data->getRawDataValues());
		} else if (isa<ConstantAggregate, ConstantExpr>(operand)) {
			for (const Value *part : cast<User>(operand)->operands())
				this->operand(part);
		}
	}
};
} // namespace

static void add_code(Stamp &stamp, const Module &module)
{
	for (const GlobalVariable &variable : module.globals()) {
		if (variable.hasInitializer())
			stamp.operand(variable.getInitializer());
	}
	for (const Function &function : module) {
		for (const Instruction &inst : instructions(function)) {
			stamp.number(inst.getOpcode());
			if (const auto *compare = dyn_cast<CmpInst>(&inst))
				stamp.number(compare->getPredicate());
			for (const Value *operand : inst.operands())
				stamp.operand(operand);
		}
	}
}

/*
 * A pass cannot ask which headers were read, so Makefile.exact has clang list them
 * in .NAME.gcno.d. Take that file away.
 */
static void add_listed_headers(Stamp &stamp, StringRef notes_path)
{
	SmallString<256> path = sys::path::parent_path(notes_path);
	SmallVector<StringRef, 0> headers;

	sys::path::append(path, "." + sys::path::filename(notes_path) + ".d");

	const auto list = MemoryBuffer::getFile(path);

	if (!list)
		return;
	(*list)->getBuffer().split(headers, '\n', -1, false);
	/* clang appends to what a run without this pass has left. Each run starts alike. */
	for (size_t i = headers.size(); i-- > 1;) {
		if (headers[i] == headers[0]) {
			headers.erase(headers.begin(), headers.begin() + i);
			break;
		}
	}
	for (const StringRef header : headers) {
		/* Kbuild compiles a unit again only for the options that it uses. */
		if (sys::path::filename(header) != "autoconf.h")
			stamp.file(header);
	}
	std::ignore = sys::fs::remove(path);
}

/* The list lacks system headers, and a build that only loads the pass has no list. */
static void add_files_with_code(Stamp &stamp, const Module &module)
{
	Sources sources;

	for (const Function &function : module) {
		for (const Instruction &inst : instructions(function)) {
			const DILocation *location = inst.getDebugLoc().get();

			if (location && location->getFile())
				stamp.file(sources.path(location->getFile()));
		}
	}
}

/* Call this once for a unit. */
uint32_t make_stamp(const Module &module, StringRef notes_path)
{
	Stamp stamp;

	stamp.file(module.getSourceFileName());
	add_listed_headers(stamp, notes_path);
	add_files_with_code(stamp, module);
	add_code(stamp, module);
	return stamp.value;
}

/* After clang's own gcov pass, put this stamp in its notes and in what it tells the runtime. */
void replace_stamp(Module &module, StringRef notes_path)
{
	const uint32_t stamp = make_stamp(module, notes_path);
	Function *start_file = module.getFunction("llvm_gcda_start_file");
	std::error_code error;

	/* A unit that has only data gets no notes. */
	if (!start_file || !module.getNamedGlobal("__llvm_gcov_ctr"))
		return;
	for (User *user : start_file->users()) {
		if (auto *call = dyn_cast<CallBase>(user))
			call->setArgOperand(
				STAMP_ARGUMENT,
				ConstantInt::get(Type::getInt32Ty(module.getContext()), stamp));
	}

	raw_fd_ostream notes(notes_path, error, sys::fs::CD_OpenExisting);

	if (!error) {
		notes.seek(STAMP_OFFSET);
		for (int shift = 0; shift < 32; shift += 8)
			notes << static_cast<char>(stamp >> shift);
	}
	close_notes(module, notes_path, notes, error);
}
} // namespace kerncov
