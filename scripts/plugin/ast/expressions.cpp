// SPDX-License-Identifier: GPL-2.0
/*
 * Marking expressions. A later line of a statement is code if something that is
 * evaluated starts there, but not if that is only an argument of a macro.
 */
#include <clang/Basic/Builtins.h>
#include <llvm/Support/SaveAndRestore.h>

#include "ast.hpp"

namespace kerncov::ast
{
void Marker::children(Stmt *parent)
{
	llvm::SmallPtrSet<const Stmt *, 4> seen;
	const Line before = current;

	for (Stmt *&child : parent->children()) {
		/* Initialisers come in the order of the fields, and not of their lines. */
		if (isa<InitListExpr>(parent))
			current = before;
		/* An initialiser for a range of elements is in the tree once for each. */
		if (child && runs_with(parent, child, context) && seen.insert(child).second)
			inside(child);
	}
}

/* One side of the ?: at @token, which runs unless its test has the outcome @other. */
void Marker::arm(Stmt *&slot, SourceLocation token, Outcome outcome, Outcome other)
{
	const llvm::SaveAndRestore<Scope> outer(scope, below(token, slot, outcome == other));
	const SourceRange range = slot->getSourceRange();
	Expr *region = nullptr, *line = nullptr;

	if (outcome == EITHER) {
		region = region_mark(range, token, other, is_headers(token));
		if (const Line own = unit.text.line(range.getBegin());
		    !scope.guarded && is_new(own))
			line = line_mark(own, range.getBegin());
	}
	expression(slot);
	nodes.put_before(slot, line);
	nodes.put_before(slot, region);
}

void Marker::choice(AbstractConditionalOperator *choice)
{
	auto *without_middle = dyn_cast<BinaryConditionalOperator>(choice);
	const SourceLocation token = choice->getQuestionLoc();

	if (without_middle)
		expression(slot_of(choice, without_middle->getCommon()));

	const Outcome outcome = test(slot_of(choice, choice->getCond()), token);

	if (!without_middle)
		arm(slot_of(choice, choice->getTrueExpr()), token, outcome, NEVER);
	arm(slot_of(choice, choice->getFalseExpr()), token, outcome, ALWAYS);
}

void Marker::expression(Stmt *&slot)
{
	auto *expr = cast<Expr>(slot);
	const auto *call = dyn_cast<CallExpr>(expr);
	const auto *name = dyn_cast<DeclRefExpr>(expr);
	const SourceLocation begin = expr->getBeginLoc();
	Expr *mark = nullptr;

	if (begin.isValid() && !scope.frozen && expr->isPRValue() &&
	    expr->getType()->isScalarType() &&
	    (begin.isFileID() || sources.getExpansionLoc(begin) != scope.statement) &&
	    sources.getFileLoc(begin) == sources.getExpansionLoc(begin)) {
		if (const Line line = unit.text.line(begin);
		    is_new(line) && !is_constant(expr, context))
			mark = line_mark(line, begin);
	}
	if (name && !scope.dead && isa<FunctionDecl>(name->getDecl()))
		body.callees.push_back(cast<FunctionDecl>(name->getDecl()));
	if (call)
		note_call(call);
	if (call && call->getDirectCallee() && call->getDirectCallee()->isNoReturn())
		nr_jumps += !scope.dead && !is_headers(begin);

	/* clang looks at the form of what a builtin is given. */
	const llvm::SaveAndRestore<bool> frozen(
		scope.frozen,
		scope.frozen || isa<AtomicExpr>(expr) ||
			(call && call->getDirectCallee() && call->getBuiltinCallee() &&
			 !context.BuiltinInfo.isPredefinedLibFunction(call->getBuiltinCallee())));

	if (const BinaryOperator *logical = as_logical(expr))
		test(slot, logical->getOperatorLoc());
	else if (auto *either = dyn_cast<AbstractConditionalOperator>(expr))
		choice(either);
	else if (!isa<StmtExpr>(expr) || !is_constant(expr, context))
		children(expr);
	nodes.put_before(slot, mark);
}
} // namespace kerncov::ast
