/* SPDX-License-Identifier: GPL-2.0 */
/* The half of the plugin that knows what the user wrote. */
#ifndef KERNCOV_AST_HPP
#define KERNCOV_AST_HPP

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringMap.h>

#include "../marks.hpp"

namespace kerncov::ast
{
using namespace clang;

struct Place {
	Line start;
	unsigned int column = 0, last_line = 0, end_column = 0;
	bool in_macro = false; /* so it has the place of the macro's name */
};

/* text.cpp: where something is written, and how */
class Text
{
public:
	Text(CompilerInstance &compiler, std::vector<std::string> &files);
	Line line(SourceLocation at);
	Place place(SourceRange range);
	std::string text(const Expr *expr) const;
	std::string text_with_macro(const Expr *expr) const;
	std::string identity(SourceLocation token) const;
	llvm::StringRef macro(SourceLocation token) const;
	bool is_in_macro(SourceLocation token) const;
	bool is_argument(SourceRange range) const;
	bool is_in_header(SourceLocation token);
	bool is_in_header(const Decl *declared);

private:
	bool is_pasted(SourceLocation token) const;
	SourceLocation outside_arguments(SourceLocation token) const;
	CharSourceRange in_file(SourceRange range) const;
	CharSourceRange in_macro(SourceRange range) const;
	CharSourceRange written(const Expr *&expr) const;

	CompilerInstance &compiler;
	const SourceManager &sources;
	std::vector<std::string> &files;
	llvm::StringMap<unsigned int> file_numbers;
	llvm::DenseMap<FileID, bool> headers;
};

/* nodes.cpp: the nodes that marks are made of */
class Nodes
{
public:
	explicit Nodes(ASTContext &context);
	Expr *point(int point, SourceLocation at);
	Expr *condition(Expr *value, unsigned int decision, unsigned int condition);
	Expr *choice(Expr *value, unsigned int index);
	Stmt *block(llvm::ArrayRef<Stmt *> statements, SourceRange range);
	void put_before(Stmt *&slot, Expr *mark);
	void give_value(Stmt *&slot, bool value);

private:
	Expr *number(unsigned int value);
	Expr *call(llvm::StringRef name, QualType result, llvm::ArrayRef<Expr *> arguments,
		   SourceRange range);

	ASTContext &context;
	llvm::StringMap<FunctionDecl *> functions;
};

/* logic.cpp: what an expression's value depends on */
BinaryOperator *as_logical(Stmt *statement);
BinaryOperator *operator_within(Expr *expr, bool &negated);
bool is_constant(const Expr *expr, const ASTContext &context);
bool is_settled(Expr *expr, const ASTContext &context, bool &value);
bool is_probe(Expr *expr);
bool runs_with(const Stmt *parent, const Stmt *child, const ASTContext &context);

/* The marks of the unit, with what it takes to make and to describe them. */
class Unit : public Marks
{
public:
	explicit Unit(CompilerInstance &compiler);
	uint32_t text_checksum() const override;
	Words describe(const std::vector<Counted> &functions) override;

	CompilerInstance &compiler;
	Text text;
	llvm::DenseSet<SourceLocation> claimed; /* the operators that are in a decision */
	std::vector<unsigned int> unevaluated;	/* decisions that are in no body */
};

/* Marks one function. A slot is the pointer that a node has to its child. */
class Marker
{
public:
	Marker(Unit &unit, Nodes &nodes, FunctionDecl *function);
	void mark_function();

private:
	/* What is known of a test's outcome when it is compiled. */
	enum Outcome { EITHER, ALWAYS, NEVER };
	using Slots = std::vector<Stmt **>;

	/* What holds for a subtree. */
	struct Scope {
		SourceLocation statement; /* of the innermost that has a line */
		Line statement_line;
		bool dead = false;    /* behind a constant condition */
		bool guarded = false; /* a macro decides whether it runs */
		bool frozen = false;  /* its operands must keep their form */
	};

	/* marker.cpp */
	int add_points(unsigned int count, Line line = {});
	Expr *line_mark(Line line, SourceLocation at);
	Expr *region_mark(SourceRange range, SourceLocation token, unsigned int ordinal,
			  bool in_header);
	bool is_headers(SourceLocation token);
	bool is_new(Line line) const;
	Fork fork(const Expr *expr, SourceLocation token, bool in_header);
	Scope below(SourceLocation token, const Stmt *part, bool dead) const;
	void settle_forks();

	/* statements.cpp */
	Expr *statement_mark(Stmt *statement);
	void statement(Stmt *&slot);
	void inside(Stmt *&slot);
	void compound(Stmt *&slot);
	void labelled(Stmt *label, SourceLocation end);
	void branch(Stmt *&slot, SourceLocation keyword, bool dead, bool is_region,
		    bool is_else = false);
	Outcome statement_test(Stmt *&slot, SourceLocation keyword);
	void if_statement(IfStmt *statement);
	Outcome loop_test(Stmt *loop, Expr *test, const Stmt *body);
	void loop(Stmt *loop, Expr *test, Stmt *body);
	void switch_statement(SwitchStmt *statement);

	/* expressions.cpp */
	void expression(Stmt *&slot);
	void children(Stmt *parent);
	void arm(Stmt *&slot, SourceLocation token, Outcome outcome, Outcome own);
	void choice(AbstractConditionalOperator *choice);

	/* calls.cpp */
	void note_call(const CallExpr *call);

	/* decisions.cpp */
	Outcome test(Stmt *&slot, SourceLocation keyword);
	void gather(Stmt *&slot, SourceLocation token, Decision &decision, Slots &slots);
	int link(Expr *expr, int if_true, int if_false, Decision &decision, size_t &left);
	void mark_condition(Stmt *&slot, unsigned int decision, unsigned int index);

	Unit &unit;
	Nodes &nodes;
	ASTContext &context;
	const SourceManager &sources;
	FunctionDecl *function;
	const bool in_header; /* then all that it holds is as much the header's */
	Body body;
	Scope scope;
	Line current;		   /* the line that was marked last */
	unsigned int nr_jumps = 0; /* so far */
};

Stmt *&slot_of(Stmt *parent, const Stmt *child);

/* consumer.cpp */
std::unique_ptr<ASTConsumer> make_consumer(Unit &unit);
} // namespace kerncov::ast

#endif /* KERNCOV_AST_HPP */
