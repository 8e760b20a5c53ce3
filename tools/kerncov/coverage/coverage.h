/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The coverage model. The readers of both formats fill it, and every output is
 * a view of it. Documentation/exact.rst says what each count means.
 */
#ifndef KERNCOV_COVERAGE_COVERAGE_H
#define KERNCOV_COVERAGE_COVERAGE_H

#include "capture/capture.h"

/* A set of work folders has one bit for each. */
#define MAX_WORKS	64

struct build;

struct ratio {
	size_t hit;
	size_t all;
};

enum measure { LINES, FUNCTIONS, BRANCHES, REGIONS, CONDITIONS, NR_MEASURES };

struct totals {
	struct ratio of[NR_MEASURES];
};

/*
 * Lines, branches and functions have a @count for all tests together, and an
 * @item that finds their count in one test's counts. Whatever has a reason in
 * @excluded is in no total.
 */

/* A condition or a switch, as the source has it. */
struct fork_words {
	const char *text;
	const char *macro;	/* whose definition has it, or NULL */
	__u32 column;		/* 0 if it is not on the line that has its branches */
	__u32 key;		/* tells apart those of one line */
	bool is_switch;
	bool is_lone;		/* a condition that is a decision by itself */
};

/* What one work folder's builds have counted of a line or a branch. */
struct work_count {
	__u64 count;
	__u32 to;		/* as for a branch */
	bool built;
};

/* One way out of a fork. Only notes with a description give the last two. */
struct branch {
	__u64 count;
	__u32 item;
	__u32 fork;		/* numbered within the line; a fork's branches are adjacent */
	__u32 to;		/* the line of the same source that it leads to; 0 if unknown */
	const struct fork_words *words;
	const char *label;	/* "true", "false", a switch's labels, or "" if none matches */
	struct work_count *by_work;	/* NULL unless several work folders have its source */
};

/* From the least likely to be where a crash was to the most. */
enum __packed stop_kind { STOP_IN_CALLER, STOP_IN_POINTER, STOP_WAITING, STOP_INNERMOST };

struct line {
	__u32 number;
	__u32 item;
	__u64 count;
	__u64 stops;		/* how much more often a call here was entered than it returned */
	__u64 built_in;		/* the work folders whose builds have code here */
	__u64 ran_in;		/* and those whose builds ran it */
	const char *excluded;
	const char *branches_excluded;
	struct branch *branches;
	__u32 nr_branches;
	__u32 stops_item;	/* if it has stops */
	enum stop_kind stop_kind;	/* likewise, if gaps are wanted */
	struct work_count *by_work;	/* as for a branch */
	bool needs_fault;	/* it ran only while calls were made to fail */
};

/* A function as one unit has it. */
struct function_copy {
	const char *unit;	/* the object's path */
	__u64 count;
	struct function_copy *next;
};

enum function_use { COMPILED, NOT_COMPILED_HERE, UNUSED };

/* Known by its source, first line and name. */
struct function {
	const char *name;
	__u32 line;
	__u32 item;
	__u64 count;
	const char *excluded;
	bool derived;		/* some counts were inferred, as if every call had returned */
	bool impossible;	/* and came out so that they cannot be right */
	bool namesake;		/* another function of its source has its name */
	bool is_callback;	/* its address is taken; known only if gaps are wanted */
	struct function_copy *copies;	/* sorted by unit */
	struct line **lines;	/* those in its own source, in order */
	size_t nr_lines;

	/* private: for coverage/ */
	struct variant *variants;
	enum function_use use;	/* the most that any unit makes of it */
	struct function *next;	/* with the same name */
};

/* A stretch of source with a count of its own. One inside a macro has the place of the call. */
struct region {
	__u32 line, column, last_line, end_column;
	__u64 count;
	bool in_macro;
	const char *excluded;
};

struct vector_test {
	const char *name;
	struct vector_test *next;
};

/* A test vector: one way through a decision. */
struct vector {
	const char *values;	/* for each condition T or F, or - if it has no part in this one */
	bool outcome;
	__u64 count;
	struct vector_test *tests;	/* those that produced it, after visit_tests() */
};

struct condition {
	bool shown;		/* to decide the outcome on its own */
	bool constant;		/* it is one, or one keeps it from deciding; so it is in no total */
	__u32 line, column;
	const char *text;
	/* With it false and true: the vectors that show it, or that need the fewest runs to. */
	const char *justified;	/* why it need not be shown, or NULL */
	const struct vector *pair[2];
};

/*
 * An expression with && or ||, or a lone condition, for MC/DC. A lone one has no
 * vectors or pairs, and nor has one of clang's own MC/DC.
 */
struct decision {
	__u32 line, column, last_line, end_column;
	const char *excluded;
	const char *text;
	struct condition *conditions;
	size_t nr_conditions;
	struct vector *vectors;
	size_t nr_vectors;
	bool negated;		/* what tests it has a ! before it */
	const struct branch *branches;	/* the two of a lone condition, which stand for it */

	/* private: for coverage/ */
	size_t order;		/* among those of one place */
};

/* A decision that MC/DC does not measure. */
struct skipped_decision {
	__u32 line, column, last_line;
	const char *reason;
	struct skipped_decision *next;
};

struct source {
	const char *path;	/* absolute, after --map; sources of different texts may share it */
	const char *kept;	/* the work folder's copy of the text, or NULL */
	struct vec read_as;	/* the paths that the compiler used, which may go through links */
	const struct build *build;	/* the first that has it, or NULL if unknown */
	const char *excluded;
	bool derived;		/* as for a function, if any of them is */
	bool described;		/* its lines are statements, and its branches have words */
	bool reached;		/* a line, branch or function of it ran */
	struct line *lines;	/* those with code, in order */
	size_t nr_lines;
	struct vec functions;	/* struct function, by line and name */
	struct vec regions;	/* struct region, by place */
	struct vec decisions;	/* struct decision, by place */
	struct skipped_decision *skipped;	/* by place */
	size_t nr_items;

	/* private: for coverage/ */
	struct source_draft *draft;
	struct arena arena;
	__u64 *test_counts;
	bool in_test;
};

struct place {
	struct source *source;
	size_t line;
};

struct earlier_call {
	const char *name;
	__u32 line;
};

/**
 * struct stretch - code of one copy of a function that never ran, with one way into it
 * @function: that has it
 * @is_whole: it is all of that, which was never called; then only @callees follow
 * @start: the line of @branch
 * @branch: that leads into it, which this copy never took; NULL if the user wrote none
 * @lines: in order; other code of the copy may have run on some
 * @nr_lines: their number
 * @callees: the measured functions that it calls
 * @nr_callees: their number
 * @calls: those that ran on the few lines up to @start
 * @nr_calls: their number
 */
struct stretch {
	const struct function *function;
	bool is_whole;
	struct place start;
	const struct branch *branch;
	struct place *lines;
	size_t nr_lines;
	const struct function **callees;
	size_t nr_callees;
	struct earlier_call *calls;
	size_t nr_calls;
};

/* A binary whose counts are in the report. */
struct reported_build {
	const char *id;
	const char *name;
	const struct build *build;	/* NULL if no work folder knows it */
	size_t work;		/* if one does, its index */
};

/* The latest build of a binary, which no capture has. */
struct untested_build {
	const struct build *build;
	bool has_old_counts;	/* an earlier build is reported in its place */
	struct vec sources;	/* the C file of each unit, as far as its name tells */
};

/**
 * struct selection - what to make a model of; it must outlive the model
 * @works: struct work, at most MAX_WORKS; may be empty
 * @moves: texts "OLD=NEW", as --map takes them
 * @builds: starts of the IDs of builds to prefer to others of their name
 * @named: paths, or their ends, of sources that are wanted even if kernel headers
 * @only_named: no other source is
 * @headers: all the kernel's headers are
 * @lines_only: regions and decisions are not
 * @details: they are, also of a build whose mode does not ask for them
 * @gaps: stretches are, and the kinds of stops
 * @pgo_saved: a profile for the optimiser is no omission
 */
struct selection {
	struct vec works;
	struct vec moves;
	struct vec builds;
	struct vec named;
	bool only_named;
	bool headers;
	bool lines_only;
	bool details;
	bool gaps;
	bool pgo_saved;
};

struct coverage {
	const struct selection *selection;
	const struct captures *captures;	/* with the releases, compilers and tests */
	struct vec sources;	/* struct source, by path */
	struct vec stretches;	/* struct stretch, if they are wanted */
	struct vec builds;	/* struct reported_build, by name */
	struct vec untested;	/* struct untested_build */
	struct vec outdated;	/* IDs of earlier builds that only some tests' captures have */
	struct vec omissions;	/* struct omission, with those of the captures */
	struct vec unmeasured;	/* "PLACE: REASON", for code that the build could not instrument */
	bool has[NR_MEASURES];	/* it was wanted, and some build gives it */
	bool derived;		/* as for a function, if any of them is */
	bool incomplete;	/* an omission fails */
	struct arena arena;

	/* private: for coverage/ */
	struct source_finder *finder;
	struct vec units;	/* struct chosen_unit, by path */
	struct vec profiles;	/* struct profile */
	struct dict described;	/* by ID: the builds whose notes have descriptions */
	bool vectors_have_tests;
};

/* What one test ran of one source. */
struct test_counts {
	const struct source *source;
	const __u64 *counts;	/* by item */
};

/* The count of a line, branch or function in one test's @counts, or with NULL, for all tests. */
#define count_in(counts, thing)	((counts) ? (counts)[(thing)->item] : (thing)->count)

/* coverage.c */
__must_check int coverage_read(struct coverage *cov, const struct selection *selection,
			       const struct captures *captures);
void coverage_free(struct coverage *cov);

/* omissions.c */
__printf(3, 4) void leave_out(struct coverage *cov, bool fails, const char *fmt, ...);

/* totals.c */
const struct line *line_at(const struct source *source, unsigned long number);
const struct line *line_from(const struct source *source, unsigned long number);
__u32 last_line_of(const struct function *fn);
struct ratio function_lines(const struct function *fn, const __u64 *counts);
bool fork_was_reached(const struct line *line, __u32 fork, const __u64 *counts);
void add_totals(struct totals *sum, const struct source *source, const __u64 *counts);
struct totals coverage_totals(const struct coverage *cov);

/*
 * tests.c. The captures must have kept each test's counts. @visit gets each test in
 * turn, with the sources that it reached, sorted by path. The test "" stands
 * for inputs that are not of one test. A result other than 0 ends the loop.
 */
typedef int (*test_visitor)(void *context, const char *test, const struct test_counts *each,
			    size_t nr_reached);
__must_check int visit_tests(struct coverage *cov, test_visitor visit, void *context);
void mark_fault_lines(struct coverage *cov);

/* pairs.c */
bool is_pair(const struct vector *a, const struct vector *b, size_t condition);

/* resolve.c */
char *moved_path(const struct selection *selection, const char *path);

/* sources.c */
const char *source_text(const struct source *source);
bool is_called(const struct source *source, const char *name);
void check_sources(const struct coverage *cov);

#endif /* KERNCOV_COVERAGE_COVERAGE_H */
