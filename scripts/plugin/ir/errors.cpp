// SPDX-License-Identifier: GPL-2.0
/* Whether optimised code treats a call's result as the kernel treats one that may be an error. */
#include "ir.hpp"

namespace kerncov::ir
{
static const int64_t MAX_ERRNO = 4095;
/* How far a value or a path is followed. */
static const unsigned int STEPS = 4;

static const ConstantInt *as_number(const Value *value)
{
	const auto *pointer = dyn_cast<ConstantExpr>(value);

	if (pointer && pointer->getOpcode() == Instruction::IntToPtr)
		value = pointer->getOperand(0);

	const auto *number = dyn_cast<ConstantInt>(value);

	return number && number->getBitWidth() >= 32 && number->getBitWidth() <= 64 ? number :
										      nullptr;
}

static bool is_errno(const Value *value)
{
	const ConstantInt *number = as_number(value);

	return number && number->getSExtValue() < -1 && number->getSExtValue() >= -MAX_ERRNO - 1;
}

/* Whether the way from @from to @to hands on @result, or an errno. */
static bool passes_error(const BasicBlock *from, const BasicBlock *to, const Value *result)
{
	auto is_error = [&](const Value *value) {
		const auto *cast = dyn_cast_or_null<SExtInst>(value);

		return value && (is_errno(value) || (cast ? cast->getOperand(0) : value) == result);
	};

	for (unsigned int i = 0; to && i < STEPS; i++) {
		const auto *leave = dyn_cast<ReturnInst>(to->getTerminator());

		if ((leave && is_error(leave->getReturnValue())) ||
		    any_of(to->phis(), [&](const PHINode &phi) {
			    return is_error(phi.getIncomingValueForBlock(from));
		    }))
			return true;
		from = std::exchange(to, to->getSingleSuccessor());
	}
	return false;
}

static bool is_error_test(const ICmpInst *test, const CallInst *call)
{
	const auto *bound = dyn_cast<Constant>(test->getOperand(1));
	const bool is_pointer = call->getType()->isPointerTy();

	if (!bound)
		return false;
	/* As in IS_ERR(), and in "ret < 0". */
	if (test->isUnsigned())
		return is_errno(bound);
	if (test->isSigned())
		return test->getPredicate() == CmpInst::ICMP_SLT ?
			       bound->isNullValue() :
			       test->getPredicate() == CmpInst::ICMP_SGT && bound->isAllOnesValue();

	const unsigned int if_error = is_pointer != (test->getPredicate() == CmpInst::ICMP_EQ);

	return bound->isNullValue() && any_of(test->users(), [&](const User *user) {
		       const auto *jump = cast<Instruction>(user);

		       return jump->isTerminator() && jump->getNumSuccessors() == 2 &&
			      passes_error(jump->getParent(), jump->getSuccessor(if_error),
					   is_pointer ? nullptr : call);
	       });
}

bool guards_error_path(const CallInst *call)
{
	const Type *type = call->getType();

	return (type->isPointerTy() || type->isIntegerTy(32) || type->isIntegerTy(64)) &&
	       !call->onlyReadsMemory() && any_of(call->users(), [&](const User *user) {
		       const auto *test = dyn_cast<ICmpInst>(user);

		       return test && is_error_test(test, call);
	       });
}
} // namespace kerncov::ir
