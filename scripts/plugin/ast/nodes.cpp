// SPDX-License-Identifier: GPL-2.0
/*
 * The nodes that marks are made of. Each has the place of what it marks, and none
 * changes the flow, so the regions of code in a raw profile stay as they were.
 */
#include <clang/AST/Attr.h>
#include <llvm/Config/llvm-config.h>

#include "ast.hpp"

namespace kerncov::ast
{
Nodes::Nodes(ASTContext &context) : context(context)
{
}

static FunctionDecl *declare(ASTContext &context, llvm::StringRef name, QualType result,
			     llvm::ArrayRef<Expr *> arguments)
{
	llvm::SmallVector<ParmVarDecl *, 3> parameters;
	llvm::SmallVector<QualType, 3> types;

	for (const Expr *argument : arguments)
		types.push_back(argument->getType());

	FunctionDecl *declared = FunctionDecl::Create(
		context, context.getTranslationUnitDecl(), {}, {}, &context.Idents.get(name),
		context.getFunctionType(result, types, {}), nullptr, SC_Extern);

	for (const QualType &type : types)
		parameters.push_back(ParmVarDecl::Create(context, declared, {}, {}, nullptr, type,
							 nullptr, SC_None, nullptr));
	declared->setParams(parameters);
	declared->addAttr(NoThrowAttr::CreateImplicit(context));
	declared->addAttr(NoDebugAttr::CreateImplicit(context));
	return declared;
}

Expr *Nodes::call(llvm::StringRef name, QualType result, llvm::ArrayRef<Expr *> arguments,
		  SourceRange range)
{
	FunctionDecl *&function = functions[name];

	if (!function)
		function = declare(context, name, result, arguments);

	Expr *callee = DeclRefExpr::Create(context, {}, {}, function, false, range.getBegin(),
					   function->getType(), VK_PRValue);

	callee = ImplicitCastExpr::Create(context, context.getPointerType(function->getType()),
					  CK_FunctionToPointerDecay, callee, nullptr, VK_PRValue,
					  {});
	return CallExpr::Create(context, callee, arguments, result, VK_PRValue, range.getEnd(), {});
}

Expr *Nodes::number(unsigned int value)
{
	return IntegerLiteral::Create(context, context.MakeIntValue(value, context.IntTy),
				      context.IntTy, {});
}

Expr *Nodes::point(int point, SourceLocation at)
{
	return call(POINT_MARK, context.VoidTy, { number(point) }, at);
}

static CastKind cast_to_truth(QualType type)
{
	if (type->isBooleanType())
		return CK_NoOp;
	if (type->isAnyComplexType())
		return type->isComplexType() ? CK_FloatingComplexToBoolean :
					       CK_IntegralComplexToBoolean;
	if (type->isRealFloatingType())
		return CK_FloatingToBoolean;
	return type->isIntegerType() ? CK_IntegralToBoolean : CK_PointerToBoolean;
}

Expr *Nodes::condition(Expr *value, unsigned int decision, unsigned int condition)
{
	Expr *truth =
		ImplicitCastExpr::Create(context, context.BoolTy, cast_to_truth(value->getType()),
					 value, nullptr, VK_PRValue, {});

	return call(CONDITION_MARK, context.BoolTy, { truth, number(decision), number(condition) },
		    value->getSourceRange());
}

/* @value is what a switch chooses by. */
Expr *Nodes::choice(Expr *value, unsigned int index)
{
	const QualType type = value->getType();

	return call(SWITCH_MARK + std::to_string(context.getIntWidth(type)), type,
		    { value, number(index) }, value->getSourceRange());
}

Stmt *Nodes::block(llvm::ArrayRef<Stmt *> statements, SourceRange range)
{
#if LLVM_VERSION_MAJOR >= 15
	return CompoundStmt::Create(context, statements, {}, range.getBegin(), range.getEnd());
#else
	return CompoundStmt::Create(context, statements, range.getBegin(), range.getEnd());
#endif
}

/* Have @mark, if any, run before what is in @slot. A declaration would lose its scope by that. */
void Nodes::put_before(Stmt *&slot, Expr *mark)
{
	llvm::SmallVector<Stmt *, 16> statements = { mark };

	if (!mark || isa<DeclStmt>(slot))
		return;
	if (auto *value = dyn_cast<Expr>(slot)) {
		slot = BinaryOperator::Create(context, mark, value, BO_Comma, value->getType(),
					      value->getValueKind(), value->getObjectKind(),
					      value->getBeginLoc(), {});
		return;
	}
	if (isa<CompoundStmt>(slot))
		llvm::append_range(statements, slot->children());
	else
		statements.push_back(slot);
	slot = block(statements, slot->getSourceRange());
}

/* Have the test in @slot run, and then be the @value that it is known to have. */
void Nodes::give_value(Stmt *&slot, bool value)
{
	auto *test = cast<Expr>(slot);

	slot = IntegerLiteral::Create(context, context.MakeIntValue(value, context.IntTy),
				      context.IntTy, test->getEndLoc());
	put_before(slot, test);
}

Stmt *&slot_of(Stmt *parent, const Stmt *child)
{
	return *llvm::find(parent->children(), child);
}
} // namespace kerncov::ast
