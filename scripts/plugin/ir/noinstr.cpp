// SPDX-License-Identifier: GPL-2.0
/*
 * Code that must touch no counter.
 *
 * clang leaves out a noinstr function, but not the helpers that are inlined
 * into it afterwards. So it is given copies of them, which count nothing.
 */
#include <llvm/ADT/MapVector.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "ir.hpp"

namespace kerncov::ir
{
bool is_unmeasured(const Function &function)
{
	return function.hasFnAttribute(Attribute::NoProfile);
}

static bool is_inline_helper(const Function &function)
{
	return !function.isDeclaration() && !is_unmeasured(function) &&
	       (function.hasFnAttribute(Attribute::AlwaysInline) ||
		(function.hasFnAttribute(Attribute::InlineHint) && function.hasLocalLinkage()));
}

static Function *copy_without_counters(Function *helper)
{
	ValueToValueMapTy unused;
	Function *copy = CloneFunction(helper, unused);

	copy->setName(helper->getName() + ".noinstr");
	copy->setLinkage(GlobalValue::InternalLinkage);
	copy->addFnAttr(Attribute::NoProfile);
	for (Instruction &inst : make_early_inc_range(instructions(copy))) {
		if (is_profile_intrinsic(inst))
			inst.eraseFromParent();
	}
	return copy;
}

static bool has_measured_user(const Function &helper)
{
	return any_of(helper.users(), [&](const User *user) {
		const auto *call = dyn_cast<CallBase>(user);

		return !call || call->getCalledFunction() != &helper ||
		       !is_unmeasured(*call->getFunction());
	});
}

/* A helper that only such code calls would be reported as never run. */
static void leave_out_unused(const MapVector<Function *, Function *> &copies)
{
	for (bool again = true; std::exchange(again, false);) {
		for (const auto &[helper, copy] : copies) {
			if (is_unmeasured(*helper) || !helper->hasLocalLinkage() ||
			    has_measured_user(*helper))
				continue;
			helper->addFnAttr(Attribute::NoProfile);
			again = true;
		}
	}
}

void copy_helpers_of_unmeasured(Module &module)
{
	MapVector<Function *, Function *> copies;

	/* A copy is added at the module's end, so this comes to it too. */
	for (Function &function : module) {
		if (!is_unmeasured(function))
			continue;
		for (Instruction &inst : instructions(function)) {
			auto *call = dyn_cast<CallBase>(&inst);
			Function *helper = call ? call->getCalledFunction() : nullptr;

			if (!helper || !is_inline_helper(*helper))
				continue;
			if (!copies.count(helper))
				copies.insert({ helper, copy_without_counters(helper) });
			call->setCalledFunction(copies[helper]);
		}
	}
	leave_out_unused(copies);
}
} // namespace kerncov::ir
