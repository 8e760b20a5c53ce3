// SPDX-License-Identifier: GPL-2.0
/* Counters that the runtime can move. include/linux/kerncov_counters.h has the contract. */
#include <llvm/Analysis/TargetLibraryInfo.h> /* for Triple, whose own header has moved */
#include <llvm/Support/CommandLine.h>

#include "ir.hpp"

namespace kerncov::ir
{
static cl::opt<Counting> chosen(
	"kerncov-counters", cl::desc("Where code counts"), cl::init(ATOMIC),
	cl::values(clEnumValN(ATOMIC, "atomic", "in one array, with any runtime"),
		   clEnumValN(PER_CPU, "per-cpu", "in copies that exist before any code runs"),
		   clEnumValN(PER_CPU_LATER, "per-cpu-later", "in copies, once a boot has them"),
		   clEnumValN(CONTINUOUS, "continuous", "in one array that may move"),
		   clEnumValN(ONE_CPU, "one-cpu", "in one array, for a kernel without SMP")));

/* An increment from this base faults, where one from any address would damage memory. */
static const uint64_t NO_BASE = 0xdead000000000000;

Counting counting()
{
	return chosen;
}

bool is_x86(const Module &module)
{
	return Triple(module.getTargetTriple()).isX86();
}

/* A label before or after the unit's sites, which increments.cpp puts in subsection 1. */
static Constant *bound_of_sites(Module &module, unsigned int subsection)
{
	const std::string label = ".Lkerncov_sites_" + std::to_string(subsection);
	auto *bound = new GlobalVariable(module, Type::getInt8Ty(module.getContext()), true,
					 GlobalValue::ExternalLinkage, nullptr, "\1" + label);

	module.appendModuleInlineAsm((Twine(".pushsection ") + SITES_SECTION + ", " +
				      Twine(subsection) + ", \"a\"\n.balign 4\n" + label +
				      ":\n.popsection")
					     .str());
	bound->setDSOLocal(true);
	return bound;
}

/* Return the array of the unit's pieces, or NULL if it needs none. */
GlobalVariable *add_pieces(Module &module, GlobalVariable *counters)
{
	const uint64_t total = counters->getValueType()->getArrayNumElements();
	IRBuilder<> builder(module.getContext());
	SmallVector<Constant *, 4> pieces;

	if (!total || chosen == ATOMIC || chosen == ONE_CPU)
		return nullptr;

	auto word = [&](Value *address) {
		return cast<Constant>(builder.CreatePtrToInt(address, builder.getInt64Ty()));
	};
	Constant *zero = builder.getInt64(0);

	for (uint64_t first = 0; first < total; first += PIECE_COUNTERS) {
		const bool has_sites = !first && chosen == PER_CPU_LATER && is_x86(module);
		Constant *shared = word(builder.CreateConstInBoundsGEP2_64(counters->getValueType(),
									   counters, 0, first));
		Constant *base = chosen == PER_CPU ? builder.getInt64(NO_BASE) : shared;

		pieces.push_back(ConstantStruct::getAnon(
			{ chosen == CONTINUOUS ? zero : base, zero, shared,
			  builder.getInt32(std::min<uint64_t>(total - first, PIECE_COUNTERS)),
			  builder.getInt32(chosen),
			  has_sites ? word(bound_of_sites(module, 0)) : zero,
			  has_sites ? word(bound_of_sites(module, 2)) : zero }));
	}

	auto *type = ArrayType::get(pieces[0]->getType(), pieces.size());
	auto *array = new GlobalVariable(module, type, false, GlobalValue::InternalLinkage,
					 ConstantArray::get(type, pieces), PIECES);

	array->setSection("__kerncov_pieces");
	array->setAlignment(Align(8));
	return array;
}
} // namespace kerncov::ir
