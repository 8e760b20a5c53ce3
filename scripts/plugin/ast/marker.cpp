// SPDX-License-Identifier: GPL-2.0
/* Marking one function: its points, lines and regions. */
#include "ast.hpp"

namespace kerncov::ast
{
Marker::Marker(Unit &unit, Nodes &nodes, FunctionDecl *function)
    : unit(unit), nodes(nodes), context(function->getASTContext()),
      sources(context.getSourceManager()), function(function),
      in_header(unit.text.is_in_header(function))
{
}

/* Return the first. */
int Marker::add_points(unsigned int count, Line line)
{
	const size_t first = unit.points.size();

	unit.points.resize(first + count, { static_cast<unsigned int>(unit.bodies.size()), line });
	return static_cast<int>(first);
}

/* These two give NULL in dead code. */
Expr *Marker::line_mark(Line line, SourceLocation at)
{
	if (scope.dead || !line.number)
		return nullptr;
	current = line;
	return nodes.point(add_points(1, line), at);
}

Expr *Marker::region_mark(SourceRange range, SourceLocation token, unsigned int ordinal,
			  bool in_header)
{
	if (scope.dead)
		return nullptr;
	body.regions.push_back({ range, token, ordinal, in_header, add_points(1) });
	return nodes.point(body.regions.back().point, range.getBegin());
}

/* Whether a macro of the kernel's has put @token in the user's function. */
bool Marker::is_headers(SourceLocation token)
{
	return !in_header && token.isMacroID() && unit.text.is_in_header(token);
}

bool Marker::is_new(Line line) const
{
	return line.file != current.file || line.number > current.number;
}

Fork Marker::fork(const Expr *expr, SourceLocation token, bool in_header)
{
	Fork fork = { expr, token, unit.text.line(expr->getBeginLoc()), scope.statement_line };

	if (!in_header) {
		fork.point = add_points(1);
		unit.points.back().is_fork = true;
	}
	return fork;
}

/* Whether a jump from outside can enter @statement. With @cases, that of a switch can. */
static bool has_label(const Stmt *statement, bool cases = true)
{
	return statement && (isa<LabelStmt>(statement) || (cases && isa<SwitchCase>(statement)) ||
			     llvm::any_of(statement->children(), [&](const Stmt *child) {
				     return has_label(child, cases && !isa<SwitchStmt>(statement));
			     }));
}

/* The scope of @part, which runs as the construct at @token decides. */
Marker::Scope Marker::below(SourceLocation token, const Stmt *part, bool dead) const
{
	Scope inner = scope;

	inner.dead |= dead && !has_label(part);
	inner.guarded |= unit.text.is_in_macro(token);
	return inner;
}

/* A fork stands on its own line if that is code, and else on its statement's. */
void Marker::settle_forks()
{
	std::set<Line> lines;
	auto settle = [&](Fork &fork) {
		if (!lines.count(fork.line))
			fork.line = fork.statement_line;
		if (fork.point != NO_POINT)
			unit.points[fork.point].line = fork.line;
	};

	for (unsigned int i = body.first_point; i < body.end_point; i++)
		lines.insert(unit.points[i].line);
	for (const unsigned int index : body.decisions) {
		for (Condition &condition : unit.decisions[index].conditions)
			settle(condition.fork);
	}
	for (const unsigned int index : body.switches)
		settle(unit.switches[index].fork);
}

void Marker::mark_function()
{
	Stmt *statements = function->getBody();
	const SourceLocation brace = statements->getBeginLoc();
	const SourceLocation name = sources.getExpansionLoc(function->getLocation());

	body = { function, function->getNameAsString(), unit.text.line(name),
		 !in_header && brace.isFileID(), static_cast<unsigned int>(unit.points.size()) };
	body.in_header = in_header;
	body.last_line = unit.text.line(statements->getEndLoc()).number;
	scope = { name, body.start };

	Expr *line = line_mark(body.start, brace);
	Expr *region = region_mark(statements->getSourceRange(), brace, 0, is_headers(brace));

	inside(statements);
	nodes.put_before(statements, region);
	nodes.put_before(statements, line);
	function->setBody(statements);
	body.end_point = unit.points.size();
	settle_forks();
	unit.bodies.push_back(std::move(body));
}
} // namespace kerncov::ast
