// SPDX-License-Identifier: GPL-2.0
/*
 * Finding decisions, and marking their conditions.
 *
 * A decision is a tree of && and ||, in which parentheses, ! and likely() may
 * stand between operators. Any other operand is a condition, and so is a macro of
 * the kernel's, whatever it expands to. A test without && or || is a decision too.
 */
#include <llvm/Support/SaveAndRestore.h>

#include "ast.hpp"

namespace kerncov::ast
{
/* @token is the operator that has the operand in @slot. */
void Marker::gather(Stmt *&slot, SourceLocation token, Decision &decision, Slots &slots)
{
	bool negated = false;
	BinaryOperator *logical = operator_within(cast<Expr>(slot), negated);

	if (!logical || is_headers(logical->getOperatorLoc()) != decision.in_header) {
		slots.push_back(&slot);
		decision.conditions.push_back({ { cast<Expr>(slot), token } });
		return;
	}
	unit.claimed.insert(logical->getOperatorLoc());
	for (Stmt *&child : logical->children())
		gather(child, logical->getOperatorLoc(), decision, slots);
}

/*
 * Give the conditions of @expr their next steps, from the last to the first,
 * and return the step that it starts with. @left counts those that are yet to
 * come. Steps pass over a constant, and over a condition that leads the same
 * way whatever its value.
 */
int Marker::link(Expr *expr, int if_true, int if_false, Decision &decision, size_t &left)
{
	bool negated = false, value = false;

	if (expr != decision.conditions[left - 1].fork.expr) {
		const BinaryOperator *logical = operator_within(expr, negated);

		if (negated)
			std::swap(if_true, if_false);

		const int right = link(logical->getRHS(), if_true, if_false, decision, left);

		return logical->getOpcode() == BO_LAnd ?
			       link(logical->getLHS(), right, if_false, decision, left) :
			       link(logical->getLHS(), if_true, right, decision, left);
	}

	Condition &condition = decision.conditions[--left];

	if (is_settled(expr, context, value))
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

/* Marking what it holds adds decisions, so no reference to its own outlasts that. */
void Marker::mark_condition(Stmt *&slot, unsigned int decision, unsigned int index)
{
	const bool in_header = unit.decisions[decision].in_header;
	const bool is_first = unit.decisions[decision].first == static_cast<int>(index);
	Condition &condition = unit.decisions[decision].conditions[index];
	const SourceLocation token = condition.fork.token;
	const SourceRange range = slot->getSourceRange();
	const llvm::SaveAndRestore<Scope> outer(scope,
						is_first ? scope : below(token, slot, false));
	Expr *region = is_first ? nullptr : region_mark(range, token, index, in_header);
	Expr *line = nullptr;

	condition.fork = fork(cast<Expr>(slot), token, in_header);
	condition.points = add_points(2);
	if (!scope.guarded && !unit.text.is_in_macro(token) && is_new(condition.fork.line))
		line = line_mark(condition.fork.line, range.getBegin());
	expression(slot);
	nodes.put_before(slot, line);
	nodes.put_before(slot, region);
	slot = nodes.condition(cast<Expr>(slot), decision, index);
}

/* Why @decision, which is all of @expr, has no counts for MC/DC. */
static std::string why_unmeasured(const Decision &decision, bool dead, bool probes)
{
	if (dead)
		return "it is in code that cannot be reached";
	if (probes)
		return "the optimiser decides it, as it uses __builtin_constant_p()";
	if (decision.vectors_from(decision.first) > MAX_VECTORS)
		return "its conditions (" + std::to_string(decision.conditions.size()) +
		       ") have more than " + std::to_string(MAX_VECTORS) + " test vectors";
	return "";
}

/* Mark the expression in @slot, whose truth the construct at @keyword tests. */
Marker::Outcome Marker::test(Stmt *&slot, SourceLocation keyword)
{
	const unsigned int index = unit.decisions.size();
	bool negated = false;
	BinaryOperator *root = operator_within(cast<Expr>(slot), negated);
	Decision decision;
	Slots slots;

	decision.is_lone = !root || (is_headers(root->getOperatorLoc()) && !is_headers(keyword));
	decision.token = decision.is_lone ? keyword : root->getOperatorLoc();
	decision.in_header = is_headers(decision.token);
	decision.is_negated = negated && !decision.is_lone;
	gather(slot, keyword, decision, slots);

	auto *whole = decision.is_lone ? cast<Expr>(slot) : root;
	const bool probes =
		llvm::any_of(slots, [](Stmt **at) { return is_probe(cast<Expr>(*at)); });
	size_t left = slots.size();

	decision.expr = whole;
	decision.first = link(whole, ENDS_TRUE, ENDS_FALSE, decision, left);
	find_what_matters(decision);
	decision.unmeasured = why_unmeasured(decision, scope.dead, probes);
	if (!decision.is_lone && decision.first >= 0 && decision.unmeasured.empty())
		decision.vector_points = add_points(decision.vectors_from(decision.first));
	body.decisions.push_back(index);
	unit.decisions.push_back(decision);

	for (size_t i = 0; i < slots.size(); i++) {
		const Condition &condition = decision.conditions[i];

		if (condition.matters && !scope.dead && !probes) {
			mark_condition(*slots[i], index, i);
		} else {
			const llvm::SaveAndRestore<Scope> outer(
				scope, i ? below(condition.fork.token, nullptr, false) : scope);

			expression(*slots[i]);
		}
	}
	if (decision.first >= 0)
		return EITHER;
	return (decision.first == ENDS_TRUE) != decision.is_negated ? ALWAYS : NEVER;
}
} // namespace kerncov::ast
