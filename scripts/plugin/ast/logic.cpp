// SPDX-License-Identifier: GPL-2.0
/* What an expression's value depends on. */
#include <clang/Basic/Builtins.h>

#include "ast.hpp"

namespace kerncov::ast
{
BinaryOperator *as_logical(Stmt *statement)
{
	auto *binary = dyn_cast<BinaryOperator>(statement);

	return binary && binary->isLogicalOp() && binary->getType()->isScalarType() ? binary :
										      nullptr;
}

/* @expr without parentheses, ! and likely(). Flips @negated if it has the opposite value. */
static Expr *tested(Expr *expr, bool &negated)
{
	for (;;) {
		expr = expr->IgnoreParenImpCasts();

		auto *unary = dyn_cast<UnaryOperator>(expr);
		auto *call = dyn_cast<CallExpr>(expr);

		if (unary && unary->getOpcode() == UO_LNot) {
			negated = !negated;
			expr = unary->getSubExpr();
		} else if (call && call->getBuiltinCallee() == Builtin::BI__builtin_expect) {
			expr = call->getArg(0);
		} else {
			return expr;
		}
	}
}

/* The && or || whose value @expr has, or NULL. @negated is as above. */
BinaryOperator *operator_within(Expr *expr, bool &negated)
{
	return as_logical(tested(expr, negated));
}

/* Such an expression gets no mark, since the compiler may have to know its value. */
bool is_constant(const Expr *expr, const ASTContext &context)
{
	Expr::EvalResult result;

	return !expr->getType()->isVoidType() && expr->EvaluateAsRValue(result, context) &&
	       !result.HasSideEffects;
}

/* Whether anything in @statement does more with @variable than read it. */
static bool may_change(const Stmt *statement, const ValueDecl *variable)
{
	const auto *name = dyn_cast_or_null<DeclRefExpr>(statement);
	const auto *read = dyn_cast_or_null<ImplicitCastExpr>(statement);

	if (name || !statement)
		return name && name->getDecl() == variable;
	if (read && read->getCastKind() == CK_LValueToRValue &&
	    isa<DeclRefExpr>(read->IgnoreParenImpCasts()))
		return false;
	return llvm::any_of(statement->children(),
			    [&](const Stmt *child) { return may_change(child, variable); });
}

/* What gives ({ }) its truth. It may keep that in a variable, as WARN_ON() does. */
static Expr *last_statement(CompoundStmt *block, bool &negated)
{
	auto *last = dyn_cast_or_null<Expr>(block->body_back());
	auto *first = dyn_cast_or_null<DeclStmt>(block->body_front());
	auto *variable = first && first->isSingleDecl() ?
				 dyn_cast<VarDecl>(first->getSingleDecl()) :
				 nullptr;
	bool flips = false;

	if (!last || !variable || !variable->hasInit() || !variable->hasLocalStorage())
		return last;

	const auto *name = dyn_cast<DeclRefExpr>(tested(last, flips));
	const auto *truth = dyn_cast<UnaryOperator>(variable->getInit()->IgnoreParenImpCasts());

	if (!name || name->getDecl() != variable || !truth || truth->getOpcode() != UO_LNot ||
	    may_change(block, variable))
		return last;
	negated ^= flips;
	return variable->getInit();
}

/* The part that gives @expr its truth, or NULL. @negated is as above. */
static Expr *deciding_part(Expr *expr, const ASTContext &context, bool &negated)
{
	auto *binary = dyn_cast<BinaryOperator>(expr);
	auto *cast = dyn_cast<CStyleCastExpr>(expr);
	auto *choice = dyn_cast<ConditionalOperator>(expr);
	auto *statements = dyn_cast<StmtExpr>(expr);
	bool value = false;

	if (binary && binary->isCommaOp())
		return binary->getRHS();
	/* A flag that this configuration defines as 0. */
	if (binary && binary->getOpcode() == BO_And) {
		for (Expr *side : { binary->getLHS(), binary->getRHS() }) {
			if (is_constant(side, context) &&
			    side->EvaluateAsBooleanCondition(value, context) && !value)
				return side;
		}
	}
	if (cast && cast->getType()->isBooleanType())
		return cast->getSubExpr();
	if (choice && is_settled(choice->getCond(), context, value))
		return value ? choice->getTrueExpr() : choice->getFalseExpr();
	return statements ? last_statement(statements->getSubStmt(), negated) : nullptr;
}

/* Whether @expr always has one truth @value, as "ready() && IS_ENABLED(CONFIG_OFF)" has. */
bool is_settled(Expr *expr, const ASTContext &context, bool &value)
{
	bool negated = false, settled = false;

	expr = tested(expr, negated);
	if (const BinaryOperator *logical = as_logical(expr)) {
		const bool deciding = logical->getOpcode() == BO_LOr;
		bool left = false;
		const bool has_left = is_settled(logical->getLHS(), context, left);

		value = left;
		settled = (has_left && left == deciding) ||
			  (is_settled(logical->getRHS(), context, value) &&
			   (has_left || value == deciding));
	} else if (is_constant(expr, context)) {
		settled = expr->EvaluateAsBooleanCondition(value, context);
	} else if (Expr *part = deciding_part(expr, context, negated)) {
		settled = is_settled(part, context, value);
	}
	value ^= negated;
	return settled;
}

/* Whether @expr asks what the optimiser knows, which no test can choose. */
bool is_probe(Expr *expr)
{
	bool negated = false;

	expr = tested(expr, negated);

	const auto *call = dyn_cast<CallExpr>(expr);
	const BinaryOperator *logical = as_logical(expr);

	if (logical)
		return is_probe(logical->getLHS()) &&
		       (logical->getOpcode() == BO_LAnd || is_probe(logical->getRHS()));
	return call && call->getBuiltinCallee() == Builtin::BI__builtin_constant_p;
}

/* Whether @child is evaluated when @parent runs, and not only by the compiler. */
bool runs_with(const Stmt *parent, const Stmt *child, const ASTContext &context)
{
	if (const auto *call = dyn_cast<CallExpr>(parent))
		return !call->isUnevaluatedBuiltinCall(context) &&
		       call->getBuiltinCallee() != Builtin::BI__builtin_assume;
	if (const auto *choice = dyn_cast<ChooseExpr>(parent))
		return child == choice->getChosenSubExpr();
	if (const auto *generic = dyn_cast<GenericSelectionExpr>(parent))
		return child == generic->getResultExpr();
	if (const auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(parent))
		return size->getTypeOfArgument()->isVariableArrayType();
	if (const auto *declarations = dyn_cast<DeclStmt>(parent))
		return llvm::none_of(declarations->decls(), [](const Decl *declared) {
			return isa<VarDecl>(declared) &&
			       cast<VarDecl>(declared)->hasGlobalStorage();
		});
	return !isa<ConstantExpr, PseudoObjectExpr>(parent);
}
} // namespace kerncov::ast
