/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the plugin's two halves share. The half in ast/ puts marks in the syntax
 * tree, as calls of functions that do not exist. The half in ir/ finds them in
 * the compiled code, sees to it that each has a count, and removes them.
 * Documentation/method.rst explains the method.
 */
#ifndef KERNCOV_MARKS_HPP
#define KERNCOV_MARKS_HPP

#include <map>
#include <set>
#include <string>
#include <vector>

#include <clang/AST/Expr.h>

#include "words.hpp"

namespace kerncov
{
/* void mark(int point) */
const char POINT_MARK[] = "__kerncov_point";
/* bool mark(bool value, int decision, int condition) returns @value. */
const char CONDITION_MARK[] = "__kerncov_condition";
/* TYPE mark(TYPE value, int switch) returns @value. Each type adds to this name. */
const char SWITCH_MARK[] = "__kerncov_switch_";

/* Each has a counter of 8 bytes, and code to reach it. */
const unsigned int MAX_VECTORS = 1024;

const int NO_POINT = -1;

struct Line {
	unsigned int file = 0;	 /* an index of the unit's files */
	unsigned int number = 0; /* 0 for no line */

	bool operator==(const Line &other) const
	{
		return file == other.file && number == other.number;
	}

	bool operator<(const Line &other) const
	{
		return std::tie(file, number) < std::tie(other.file, other.number);
	}
};

/* A place in a function's flow whose runs are wanted. */
struct Point {
	unsigned int body;
	Line line;	      /* that it makes code, if any */
	bool is_fork = false; /* it only gives its line to the branches that follow */
};

/* What a condition and a switch have in common. */
struct Fork {
	const clang::Expr *expr = nullptr;
	clang::SourceLocation token; /* the if, loop, ?, &&, || or switch that it belongs to */
	Line line;
	Line statement_line;  /* in its place, if that line is no code */
	int point = NO_POINT; /* none if it is a kernel header's */
};

/* A step of a decision is the index of a condition, or one of these. */
enum { ENDS_FALSE = -1, ENDS_TRUE = -2 };

struct Condition {
	Fork fork;
	int next[2] = { ENDS_FALSE, ENDS_FALSE }; /* after false, and after true */
	unsigned int vectors = 0; /* the ways from here to an outcome, up to MAX_VECTORS + 1 */
	bool matters = false;	  /* constants leave it a way to decide the outcome */
	int points = NO_POINT;	  /* that for false; the next is that for true */
};

struct Decision {
	const clang::Expr *expr = nullptr;
	clang::SourceLocation token;
	bool is_lone = false;	 /* it has no && or || */
	bool in_header = false;	 /* a macro of the kernel's has written it */
	bool is_negated = false; /* what tests it has a ! before it */
	std::string unmeasured;	 /* why, or empty */
	std::vector<Condition> conditions;
	int first = ENDS_FALSE;
	int vector_points = NO_POINT; /* that of the first vector; the others follow */

	unsigned int vectors_from(int step) const
	{
		return step < 0 ? 1 : conditions[step].vectors;
	}
};

/* Labels that follow one another. Without any, it is where the other values go. */
struct Target {
	std::vector<const clang::SwitchCase *> labels;
	int point;
};

struct Switch {
	Fork fork;
	bool in_header = false;
	std::vector<Target> targets;
	/* Points, by the bits of a label's value, or of the first value of its range. */
	std::map<uint64_t, int> points;
	int default_point = NO_POINT;
};

struct Region {
	clang::SourceRange range;
	/* The keyword, operator or brace that it belongs to, and which of that one's it is. */
	clang::SourceLocation token;
	unsigned int ordinal;
	bool in_header;
	int point;
};

/* How a function is declared. */
struct Callee {
	unsigned int nr_parameters = 0;
	unsigned int gfp = 0; /* its parameter of type gfp_t, from 1 */
	bool in_header = false;
};

/* The function or macro that a call names, and where. */
struct Written {
	std::string name;
	unsigned int line;
};

/* The marks of one function. */
struct Body {
	const clang::FunctionDecl *decl;
	std::string name;
	Line start;
	bool is_own = false; /* written out, and not in a kernel header */
	unsigned int first_point = 0, end_point = 0;
	std::vector<unsigned int> decisions, switches;
	std::vector<Region> regions;
	std::vector<const clang::FunctionDecl *> callees;
	bool in_header = false;
	unsigned int last_line = 0;
	/* By the line and column of the debug information, and the callee. */
	std::map<std::tuple<unsigned int, unsigned int, std::string>, Written> calls;
};

/* A call that ends a block, or in block 0 an address that is taken. A pointer has no name. */
struct Use {
	unsigned int block;
	unsigned int line;
	std::string name;
	bool is_defined;     /* in this unit */
	bool through_header; /* one of the kernel's inline functions makes it */
};

/* What the half in ir/ has found of a function. Blocks are those of the notes. */
struct Counted {
	unsigned int body;
	std::multimap<int, unsigned int> blocks;	  /* by point */
	std::vector<std::pair<Line, unsigned int>> stops; /* where a task may stop in a block */
	std::vector<Use> uses;
};

class Marks
{
public:
	virtual ~Marks() = default;
	/* Of all text that the compiler has read. */
	virtual uint32_t text_checksum() const = 0;
	/* The notes' last record. @functions are in the order of the notes. */
	virtual Words describe(const std::vector<Counted> &functions) = 0;

	std::vector<std::string> files;
	std::vector<Point> points;
	std::vector<Decision> decisions;
	std::vector<Switch> switches;
	std::vector<Body> bodies;
	bool has_switches = false; /* only then are calls and callees noted */
	std::map<std::string, Callee> callees;
	std::string flags; /* the compiler's */
	/* Each value that __LINE__ has had, with the base name of its file. */
	std::set<std::pair<std::string, uint64_t>> line_macros;
};
} // namespace kerncov

#endif /* KERNCOV_MARKS_HPP */
