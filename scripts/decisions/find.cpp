// SPDX-License-Identifier: GPL-2.0
/*
 * Finding decisions, and marking their conditions.
 *
 * A decision is a tree of && and ||, in which parentheses, ! and likely() may
 * stand between operators. Any other operand is a condition. Each && or || in
 * the syntax tree ends up in a decision, if only in one that is not measured.
 */
#include <clang/AST/RecursiveASTVisitor.h>
#include <clang/Basic/Builtins.h>

#include "decisions.hpp"

namespace kerncov
{
using namespace clang;

namespace
{
class Finder : public ASTConsumer, public RecursiveASTVisitor<Finder>
{
public:
	Finder(CompilerInstance &compiler, std::shared_ptr<Decisions> decisions);
	bool HandleTopLevelDecl(DeclGroupRef group) override;
	void HandleTranslationUnit(ASTContext &context) override;
	bool VisitBinaryOperator(BinaryOperator *binary);

private:
	/* An operand of && or ||, by the pointer that its operator has to it. */
	using Operands = std::vector<Stmt **>;

	void walk(Stmt *statement);
	Decision start_decision(BinaryOperator *root, Operands &operands);
	void add_decision(BinaryOperator *root);
	void gather(Stmt *&operand, Decision &decision, Operands &operands);
	int link(Expr *expr, int if_true, int if_false, Decision &decision, size_t &left);
	bool is_constant(const Stmt *operand, bool &value) const;
	FunctionDecl *declare_mark();
	void mark(Stmt **operand, size_t decision, size_t condition);

	CompilerInstance &compiler;
	const Text text;
	std::shared_ptr<Decisions> decisions;
	llvm::DenseSet<SourceLocation> claimed; /* the operators that are in a decision */
	std::string function;
	FunctionDecl *mark_function = nullptr;
};
} // namespace

Finder::Finder(CompilerInstance &compiler, std::shared_ptr<Decisions> decisions)
    : compiler(compiler), text(compiler), decisions(std::move(decisions))
{
}

static BinaryOperator *as_logical(Stmt *statement)
{
	auto *binary = dyn_cast<BinaryOperator>(statement);

	return binary && binary->isLogicalOp() && binary->getType()->isScalarType() ? binary :
										      nullptr;
}

static UnaryOperator *as_negation(Stmt *statement)
{
	auto *unary = dyn_cast<UnaryOperator>(cast<Expr>(statement)->IgnoreParens());

	return unary && unary->getOpcode() == UO_LNot ? unary : nullptr;
}

/* The && or || whose value @expr has, or NULL. Flips @negated if it has the
 * opposite. */
static BinaryOperator *operator_within(Expr *expr, bool &negated)
{
	for (;;) {
		expr = expr->IgnoreParenImpCasts();

		auto *call = dyn_cast<CallExpr>(expr);

		if (const UnaryOperator *negation = as_negation(expr)) {
			negated = !negated;
			expr = negation->getSubExpr();
		} else if (call && call->getBuiltinCallee() == Builtin::BI__builtin_expect) {
			expr = call->getArg(0);
		} else {
			return as_logical(expr);
		}
	}
}

/* Whether @child is evaluated when @parent runs, and not only by the compiler.
 */
static bool runs_with(const Stmt *parent, const Stmt *child, const ASTContext &context)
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
	return !isa<ConstantExpr>(parent);
}

void Finder::walk(Stmt *statement)
{
	if (BinaryOperator *root = as_logical(statement)) {
		/* An initialiser for a range of elements is in the tree once for each. */
		if (!claimed.contains(root->getOperatorLoc()))
			add_decision(root);
		return;
	}
	for (Stmt *child : statement->children()) {
		if (child && runs_with(statement, child, compiler.getASTContext()))
			walk(child);
	}
}

void Finder::gather(Stmt *&operand, Decision &decision, Operands &operands)
{
	bool negated = false;
	BinaryOperator *logical = operator_within(cast<Expr>(operand), negated);

	if (!logical) {
		operands.push_back(&operand);
		decision.conditions.push_back(
			{ text.place(operand->getSourceRange()), text.text(cast<Expr>(operand)) });
		return;
	}
	claimed.insert(logical->getOperatorLoc());
	decision.written_in.insert(text.written_in(logical->getOperatorLoc()));
	for (Stmt *&child : logical->children())
		gather(child, decision, operands);
}

bool Finder::is_constant(const Stmt *operand, bool &value) const
{
	const ASTContext &context = compiler.getASTContext();
	Expr::EvalResult result;

	return cast<Expr>(operand)->EvaluateAsRValue(result, context) && !result.HasSideEffects &&
	       cast<Expr>(operand)->EvaluateAsBooleanCondition(value, context);
}

/*
 * Give the conditions of @expr their next steps, from the last to the first,
 * and return the step that it starts with. @left counts those that are yet to
 * come. Steps pass over a constant, and over a condition that leads the same
 * way whatever its value.
 */
int Finder::link(Expr *expr, int if_true, int if_false, Decision &decision, size_t &left)
{
	bool negated = false, value = false;

	if (const BinaryOperator *logical = operator_within(expr, negated)) {
		if (negated)
			std::swap(if_true, if_false);

		const int right = link(logical->getRHS(), if_true, if_false, decision, left);

		return logical->getOpcode() == BO_LAnd ?
			       link(logical->getLHS(), right, if_false, decision, left) :
			       link(logical->getLHS(), if_true, right, decision, left);
	}

	Condition &condition = decision.conditions[--left];

	if (is_constant(expr, value))
		return value ? if_true : if_false;
	if (if_true == if_false)
		return if_true;
	condition.next[0] = if_false;
	condition.next[1] = if_true;
	condition.vectors = std::min(
		decision.vectors_from(if_true) + decision.vectors_from(if_false), MAX_VECTORS + 1);
	return static_cast<int>(left);
}

/* Steps only lead forwards, so one round finds all that can be reached. */
static void find_what_matters(Decision &decision)
{
	auto reach = [&](int step) {
		if (step >= 0)
			decision.conditions[step].matters = true;
	};

	reach(decision.first);
	for (const Condition &condition : decision.conditions) {
		if (condition.matters)
			llvm::for_each(condition.next, reach);
	}
}

Decision Finder::start_decision(BinaryOperator *root, Operands &operands)
{
	Stmt *whole = root;
	Decision decision;

	decision.place = text.place(root->getSourceRange());
	decision.text = text.text(root);
	decision.identity = text.identity(root->getOperatorLoc());
	decision.function = function;
	gather(whole, decision, operands);
	return decision;
}

void Finder::add_decision(BinaryOperator *root)
{
	const size_t index = decisions->size();
	Operands operands;
	Decision decision = start_decision(root, operands);
	size_t left = operands.size();

	decision.first = link(root, ENDS_TRUE, ENDS_FALSE, decision, left);
	find_what_matters(decision);
	if (decision.vectors_from(decision.first) > MAX_VECTORS)
		decision.unmeasured = "its conditions (" + std::to_string(operands.size()) +
				      ") have more than " + std::to_string(MAX_VECTORS) +
				      " test vectors";
	decisions->push_back(decision);

	for (size_t i = 0; i < operands.size(); i++) {
		bool value = false;

		if (!is_constant(*operands[i], value))
			walk(*operands[i]);
		if (decision.conditions[i].matters && decision.unmeasured.empty())
			mark(operands[i], index, i);
	}
}

FunctionDecl *Finder::declare_mark()
{
	ASTContext &context = compiler.getASTContext();
	const QualType types[] = { context.BoolTy, context.IntTy, context.IntTy };
	FunctionDecl *declared = FunctionDecl::Create(
		context, context.getTranslationUnitDecl(), {}, {},
		&context.Idents.get(CONDITION_MARK),
		context.getFunctionType(context.BoolTy, types, {}), nullptr, SC_Extern);
	llvm::SmallVector<ParmVarDecl *, 3> parameters;

	for (const QualType &type : types)
		parameters.push_back(ParmVarDecl::Create(context, declared, {}, {}, nullptr, type,
							 nullptr, SC_None, nullptr));
	declared->setParams(parameters);
	declared->addAttr(NoThrowAttr::CreateImplicit(context));
	declared->addAttr(NoDebugAttr::CreateImplicit(context));
	return declared;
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

/* The mark has its operand's place, so clang's regions and its own MC/DC stay
 * as they were. */
void Finder::mark(Stmt **operand, size_t decision, size_t condition)
{
	ASTContext &context = compiler.getASTContext();
	bool negated = false;

	/* clang compiles ! by swapping two targets, which gives branches their order.
	 */
	while (UnaryOperator *negation = as_negation(*operand)) {
		operand = &*negation->child_begin();
		negated = !negated;
	}
	if (!mark_function)
		mark_function = declare_mark();

	auto *value = cast<Expr>(*operand);
	const SourceLocation begin = value->getBeginLoc();
	const QualType type = mark_function->getType();
	auto convert = [&](Expr *from, QualType to, CastKind kind) {
		return ImplicitCastExpr::Create(context, to, kind, from, nullptr, VK_PRValue, {});
	};
	auto number = [&](size_t n) {
		return IntegerLiteral::Create(context, context.MakeIntValue(n, context.IntTy),
					      context.IntTy, {});
	};
	Expr *name =
		DeclRefExpr::Create(context, {}, {}, mark_function, false, begin, type, VK_PRValue);
	Expr *arguments[] = { convert(value, context.BoolTy, cast_to_truth(value->getType())),
			      number(decision), number(condition) };

	(*decisions)[decision].conditions[condition].marked_negated = negated;
	*operand = CallExpr::Create(
		context, convert(name, context.getPointerType(type), CK_FunctionToPointerDecay),
		arguments, context.BoolTy, VK_PRValue, value->getEndLoc(), {});
}

bool Finder::HandleTopLevelDecl(DeclGroupRef group)
{
	for (Decl *declared : group) {
		auto *defined = dyn_cast<FunctionDecl>(declared);

		if (!defined || !defined->doesThisDeclarationHaveABody() ||
		    compiler.getDiagnostics().hasErrorOccurred())
			continue;
		function = defined->getNameAsString();
		walk(defined->getBody());
	}
	return true;
}

/* Whatever walk() did not come to. */
bool Finder::VisitBinaryOperator(BinaryOperator *binary)
{
	Operands operands;

	if (as_logical(binary) && !claimed.contains(binary->getOperatorLoc())) {
		decisions->push_back(start_decision(binary, operands));
		decisions->back().unmeasured =
			"only the compiler evaluates it, as in sizeof or a static initialiser";
	}
	return true;
}

void Finder::HandleTranslationUnit(ASTContext &context)
{
	function.clear();
	if (!compiler.getDiagnostics().hasErrorOccurred())
		TraverseAST(context);
}

std::unique_ptr<ASTConsumer> make_finder(CompilerInstance &compiler,
					 std::shared_ptr<Decisions> decisions)
{
	return std::make_unique<Finder>(compiler, std::move(decisions));
}
} // namespace kerncov
