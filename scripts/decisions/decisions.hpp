/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The compiler plugin that records decisions for MC/DC. It finds them in the
 * syntax tree and marks each condition. After code generation, it turns the
 * marks into a counter for each test vector. Documentation/mcdc.rst explains
 * the method.
 */
#ifndef KERNCOV_DECISIONS_HPP
#define KERNCOV_DECISIONS_HPP

#include <set>
#include <string>
#include <vector>

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Expr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/IR/Module.h>

namespace kerncov
{
/*
 * bool mark(bool value, int decision, int condition) returns @value. The pass
 * that counts arcs knows it by its prefix, and looks through it.
 */
const char CONDITION_MARK[] = "__kerncov_condition";

/* Each has a counter of 8 bytes, and code to reach it. */
const unsigned int MAX_VECTORS = 1024;

/* A step of a decision is the index of a condition, or one of these. */
enum { ENDS_FALSE = -1, ENDS_TRUE = -2 };

struct Place {
	std::string file;
	unsigned int line = 0, column = 0, last_line = 0, end_column = 0;
};

struct Condition {
	Place place;
	std::string text;
	int next[2] = { ENDS_FALSE, ENDS_FALSE }; /* after false, and after true */
	unsigned int vectors = 0;    /* the ways from here to an outcome, up to MAX_VECTORS + 1 */
	bool matters = false;	     /* constants leave it a way to decide the outcome */
	bool marked_negated = false; /* its mark gets the opposite of its value */
};

struct Decision {
	Place place;
	std::string text;
	std::string identity;		  /* tells apart those that one call of a macro gives */
	std::set<std::string> written_in; /* the files that hold its operators */
	std::string function;
	std::string unmeasured; /* why, or empty */
	std::vector<Condition> conditions;
	int first = ENDS_FALSE;
	int first_counter = -1; /* until a mark of it is found in compiled code */

	unsigned int vectors_from(int step) const
	{
		return step < 0 ? 1 : conditions[step].vectors;
	}
};

using Decisions = std::vector<Decision>;

/* text.cpp: where an expression is written, and how */
class Text
{
public:
	explicit Text(clang::CompilerInstance &compiler);
	Place place(clang::SourceRange range) const;
	std::string text(const clang::Expr *expr) const;
	std::string identity(clang::SourceLocation token) const;
	std::string written_in(clang::SourceLocation token) const;

private:
	std::string path(clang::SourceLocation at) const;
	clang::CharSourceRange in_file(clang::SourceRange range) const;
	clang::CharSourceRange in_macro(clang::SourceRange range) const;

	clang::CompilerInstance &compiler;
	const clang::SourceManager &sources;
};

/* find.cpp: finding decisions, and marking their conditions */
std::unique_ptr<clang::ASTConsumer> make_finder(clang::CompilerInstance &compiler,
						std::shared_ptr<Decisions> decisions);

/* count.cpp: a counter for each test vector */
void count_vectors(llvm::Module &module, Decisions &decisions);

/* describe.cpp: what a report needs to know of them */
std::string describe(const llvm::Module &module, const Decisions &decisions);
void add_description(llvm::Module &module, const std::string &description, uint64_t hash);
} // namespace kerncov

#endif /* KERNCOV_DECISIONS_HPP */
