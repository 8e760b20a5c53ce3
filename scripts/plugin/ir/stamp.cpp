// SPDX-License-Identifier: GPL-2.0
/*
 * The stamp, which ties a unit's counts to its notes. clang's own covers only the
 * control flow, so it outlives an edit such as "x > 1" to "x > 2". This one covers
 * the text that was compiled, and the code, which the compiler's flags shape too.
 *
 * It leaves out where that text is, and the code's strings. An object that two
 * modules compile for themselves has their names in it, and is still one unit.
 */
#include <llvm/Support/FileSystem.h>

#include "ir.hpp"

namespace kerncov::ir
{
namespace
{
/* Where the stamp is in the notes, and among the arguments of llvm_gcda_start_file(). */
const uint64_t STAMP_OFFSET = 8;
const unsigned int STAMP_ARGUMENT = 2;

struct Stamp {
	uint32_t value;

	void bytes(StringRef text)
	{
		value = checksum(text, value);
	}

	void number(uint64_t number)
	{
		bytes(utohexstr(number) + " ");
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

uint32_t make_stamp(const Module &module, const Marks &marks)
{
	Stamp stamp = { marks.text_checksum() };

	add_code(stamp, module);
	return stamp.value;
}

/* After clang's own gcov pass, put this stamp in its notes and in what it tells the runtime. */
void replace_stamp(Module &module, Marks &marks)
{
	const StringRef notes_path = requested(module, NOTES_PATH);
	const uint32_t stamp = make_stamp(module, marks);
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
} // namespace kerncov::ir
