// SPDX-License-Identifier: GPL-2.0
/*
 * Marking statements. Each that the user wrote has a point that makes its line
 * code. A macro's call is one statement, however many it expands to.
 */
#include <llvm/Support/SaveAndRestore.h>

#include "ast.hpp"

namespace kerncov::ast
{
using llvm::SaveAndRestore;

static bool does_something(const Decl *declared)
{
	const auto *variable = dyn_cast<VarDecl>(declared);

	return variable && variable->hasLocalStorage() &&
	       (variable->hasInit() || variable->getType()->isVariableArrayType());
}

static bool is_code(const Stmt *statement)
{
	if (const auto *declarations = dyn_cast<DeclStmt>(statement))
		return llvm::any_of(declarations->decls(), does_something);
	if (const auto *attributed = dyn_cast<AttributedStmt>(statement))
		return is_code(attributed->getSubStmt());
	return !isa<CompoundStmt, NullStmt, LabelStmt, SwitchCase>(statement);
}

/* The mark for the line of @statement, or NULL. With one, the scope becomes the statement's. */
Expr *Marker::statement_mark(Stmt *statement)
{
	const SourceLocation begin = statement->getBeginLoc();
	const SourceLocation call = sources.getExpansionLoc(begin);
	const bool is_argument = unit.text.is_argument(statement->getSourceRange());

	if (!is_code(statement) || (call == scope.statement && !is_argument))
		return nullptr;
	scope.statement = call;
	scope.statement_line = unit.text.line(is_argument ? begin : call);
	scope.guarded = false;
	return line_mark(scope.statement_line, begin);
}

void Marker::statement(Stmt *&slot)
{
	const SaveAndRestore<Scope> outer(scope);
	Expr *mark = statement_mark(slot);

	inside(slot);
	nodes.put_before(slot, mark);
}

static bool is_label(const Stmt *statement)
{
	return isa<LabelStmt, SwitchCase>(statement);
}

/* The statement that @label and those straight after it lead to. */
static Stmt *&labelled_slot(Stmt *label)
{
	auto *named = dyn_cast<LabelStmt>(label);
	Stmt *&slot =
		slot_of(label, named ? named->getSubStmt() : cast<SwitchCase>(label)->getSubStmt());

	return is_label(slot) ? labelled_slot(slot) : slot;
}

/* Labels that follow one another start one region, which reaches to @end. */
void Marker::labelled(Stmt *label, SourceLocation end)
{
	const SourceLocation begin = label->getBeginLoc();
	Expr *region = region_mark({ begin, end }, begin, 0, is_headers(begin));
	Stmt *&slot = labelled_slot(label);

	statement(slot);
	nodes.put_before(slot, region);
}

/* A declaration can have marks only as a statement of the block, so it leaves its labels. */
static llvm::SmallVector<Stmt *, 16> statements_of(Stmt *block, const ASTContext &context)
{
	llvm::SmallVector<Stmt *, 16> statements;

	for (Stmt *statement : block->children()) {
		statements.push_back(statement);
		if (!is_label(statement) || !isa<DeclStmt>(labelled_slot(statement)))
			continue;
		statements.push_back(labelled_slot(statement));
		labelled_slot(statement) = new (context) NullStmt(statements.back()->getBeginLoc());
	}
	return statements;
}

/* What follows a statement with a jump in it is a region, up to the next label. */
void Marker::compound(Stmt *&slot)
{
	llvm::SmallVector<Stmt *, 16> old = statements_of(slot, context), marked;
	llvm::SmallVector<SourceLocation, 16> ends(old.size());
	const SourceLocation brace = slot->getBeginLoc();
	bool after_jump = false;

	for (size_t i = old.size(); i--;)
		ends[i] = i + 1 < old.size() && !is_label(old[i + 1]) ? ends[i + 1] :
									old[i]->getEndLoc();
	for (size_t i = 0; i < old.size(); i++) {
		const SaveAndRestore<Scope> outer(scope);
		const SourceLocation begin = old[i]->getBeginLoc();
		const unsigned int jumps_before = nr_jumps;

		if (after_jump && is_code(old[i]))
			marked.push_back(
				region_mark({ begin, ends[i] }, brace, i, is_headers(brace)));
		after_jump &= !is_code(old[i]) && !is_label(old[i]);
		marked.push_back(statement_mark(old[i]));
		if (is_label(old[i]))
			labelled(old[i], ends[i]);
		else
			inside(old[i]);
		marked.push_back(old[i]);
		after_jump |= nr_jumps != jumps_before;
	}
	marked.erase(std::remove(marked.begin(), marked.end(), nullptr), marked.end());
	slot = nodes.block(marked, slot->getSourceRange());
}

/* A statement that the if, loop or switch at @keyword decides on. */
void Marker::branch(Stmt *&slot, SourceLocation keyword, bool dead, bool is_region, bool is_else)
{
	const SaveAndRestore<Scope> outer(scope, below(keyword, slot, dead));
	const SourceRange range = slot->getSourceRange();
	/* The body of list_for_each() is the user's, though the loop is not. */
	const bool in_call =
		sources.getExpansionLoc(range.getBegin()) == sources.getExpansionLoc(keyword);
	Expr *region = nullptr;

	if ((is_region || (!in_call && keyword.isMacroID())) && !is_label(slot))
		region = region_mark(range, keyword, is_else, in_call && is_headers(keyword));
	statement(slot);
	nodes.put_before(slot, region);
}

/* Mark the test of an if or a loop. A known outcome must be a constant in the IR too. */
Marker::Outcome Marker::statement_test(Stmt *&slot, SourceLocation keyword)
{
	const bool is_plain = is_constant(cast<Expr>(slot), context);
	const Outcome outcome = test(slot, keyword);

	if (outcome != EITHER && !is_plain)
		nodes.give_value(slot, outcome == ALWAYS);
	return outcome;
}

void Marker::if_statement(IfStmt *statement)
{
	const SourceLocation keyword = statement->getIfLoc();
	const Outcome outcome = statement_test(slot_of(statement, statement->getCond()), keyword);

	branch(slot_of(statement, statement->getThen()), keyword, outcome == NEVER,
	       outcome == EITHER);
	if (statement->getElse())
		branch(slot_of(statement, statement->getElse()), keyword, outcome == ALWAYS,
		       outcome == EITHER, true);
}

/* The line of a loop that the user wrote, or wrote the body of, runs as often as its test. */
Marker::Outcome Marker::loop_test(Stmt *loop, Expr *test, const Stmt *body)
{
	const SourceLocation keyword = loop->getBeginLoc();
	const bool in_macro = unit.text.is_in_macro(keyword);

	if (!in_macro)
		current = {};
	if (!test)
		return ALWAYS;

	Stmt *&slot = slot_of(loop, test);
	const Outcome outcome = statement_test(slot, keyword);

	if (in_macro && outcome == EITHER &&
	    sources.getExpansionLoc(body->getBeginLoc()) != sources.getExpansionLoc(keyword))
		nodes.put_before(slot, line_mark(scope.statement_line, test->getBeginLoc()));
	return outcome;
}

void Marker::loop(Stmt *loop, Expr *test, Stmt *body)
{
	auto *counting = dyn_cast<ForStmt>(loop);
	const SourceLocation keyword = loop->getBeginLoc();
	bool repeats = true;

	if (isa<DoStmt>(loop)) {
		if (is_settled(test, context, repeats) && !repeats)
			statement(slot_of(loop, body));
		else
			branch(slot_of(loop, body), keyword, false, true);
		loop_test(loop, test, body);
		return;
	}
	if (counting && counting->getInit())
		inside(slot_of(loop, counting->getInit()));
	repeats = loop_test(loop, test, body) != NEVER;
	if (counting && counting->getInc()) {
		const SaveAndRestore<Scope> outer(scope, below(keyword, nullptr, !repeats));

		expression(slot_of(loop, counting->getInc()));
	}
	branch(slot_of(loop, body), keyword, !repeats, true);
}

/* What @label and the cases straight after it lead to. */
static const Stmt *after_labels(const Stmt *label)
{
	while (isa<SwitchCase>(label))
		label = cast<SwitchCase>(label)->getSubStmt();
	return label;
}

/* Each value of a range is a case of its own in the IR, unless it has more than this. */
static const uint64_t WIDEST_SPELLED_RANGE = 64;

static void add_values(Switch &found, const CaseStmt *label, int point, const ASTContext &context)
{
	const unsigned int width = context.getIntWidth(found.fork.expr->getType());
	llvm::APSInt value = label->getLHS()->EvaluateKnownConstInt(context).extOrTrunc(width);
	const llvm::APSInt last =
		label->getRHS() ?
			label->getRHS()->EvaluateKnownConstInt(context).extOrTrunc(width) :
			value;

	for (uint64_t n = 0; n <= WIDEST_SPELLED_RANGE && value <= last; n++, ++value) {
		found.points[value.getZExtValue()] = point;
		if (value == last)
			break;
	}
}

void Marker::switch_statement(SwitchStmt *statement)
{
	const SourceLocation keyword = statement->getSwitchLoc();
	Stmt *&slot = slot_of(statement, statement->getCond());
	std::vector<const SwitchCase *> labels;
	Switch found;

	for (const SwitchCase *at = statement->getSwitchCaseList(); at;
	     at = at->getNextSwitchCase())
		labels.push_back(at);
	std::reverse(labels.begin(), labels.end());
	expression(slot);

	auto *value = cast<Expr>(slot);

	if (!scope.dead && !is_constant(value, context) &&
	    context.getIntWidth(value->getType()) <= 64) {
		found.in_header = is_headers(keyword);
		found.fork = fork(value, keyword, found.in_header);
		for (const SwitchCase *label : labels) {
			if (found.targets.empty() ||
			    after_labels(found.targets.back().labels[0]) != after_labels(label))
				found.targets.push_back({ {}, add_points(1) });
			found.targets.back().labels.push_back(label);
			if (const auto *values = dyn_cast<CaseStmt>(label))
				add_values(found, values, found.targets.back().point, context);
			else
				found.default_point = found.targets.back().point;
		}
		if (found.default_point == NO_POINT) {
			found.default_point = add_points(1);
			found.targets.push_back({ {}, found.default_point });
		}
		slot = nodes.choice(value, unit.switches.size());
		body.switches.push_back(unit.switches.size());
		unit.switches.push_back(std::move(found));
	}

	const SaveAndRestore<Scope> outer(scope, below(keyword, nullptr, false));

	this->statement(slot_of(statement, statement->getBody()));
}

/* Mark what the statement in @slot holds. */
void Marker::inside(Stmt *&slot)
{
	const SaveAndRestore<bool> frozen(scope.frozen,
					  scope.frozen || isa<AsmStmt, AttributedStmt>(slot));

	if (isa<ReturnStmt, GotoStmt, IndirectGotoStmt, BreakStmt, ContinueStmt>(slot))
		nr_jumps += !scope.dead && !is_headers(slot->getBeginLoc());
	if (isa<Expr>(slot))
		expression(slot);
	else if (isa<CompoundStmt>(slot))
		compound(slot);
	else if (is_label(slot))
		labelled(slot, slot->getEndLoc());
	else if (auto *choice = dyn_cast<IfStmt>(slot))
		if_statement(choice);
	else if (auto *choice = dyn_cast<SwitchStmt>(slot))
		switch_statement(choice);
	else if (auto *repeated = dyn_cast<ForStmt>(slot))
		loop(repeated, repeated->getCond(), repeated->getBody());
	else if (auto *repeated = dyn_cast<WhileStmt>(slot))
		loop(repeated, repeated->getCond(), repeated->getBody());
	else if (auto *repeated = dyn_cast<DoStmt>(slot))
		loop(repeated, repeated->getCond(), repeated->getBody());
	else
		children(slot);
}
} // namespace kerncov::ast
