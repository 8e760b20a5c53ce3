/* SPDX-License-Identifier: GPL-2.0 */
/* What the readers of the two formats use to fill the model. */
#ifndef KERNCOV_COVERAGE_READER_H
#define KERNCOV_COVERAGE_READER_H

#include "capture/capture.h"
#include "coverage/coverage.h"
#include "work/work.h"

struct place {
	struct source *source;
	size_t line;
};

struct fork {
	struct place place;
	size_t nr_branches;
};

/**
 * struct outline - what a compiled function has to count
 * @name: the function's
 * @start: its first line
 * @starts_at_body: that is the line of its brace, and notes may give the line of its name
 * @derived: its counts are inferred
 * @lines: each line with code, once, in place_order()
 * @nr_lines: their number
 * @forks: in place_order(), and on one line in the compiler's order
 * @nr_forks: their number
 * @nr_branches: of all forks together
 * @targets: for each branch, what struct branch has in @to; or NULL
 *
 * Its counts are one array: calls, then each line's count, then each line's
 * stops, then the branches of each fork.
 */
struct outline {
	const char *name;
	struct place start;
	bool starts_at_body;
	bool derived;
	struct place *lines;
	size_t nr_lines;
	struct fork *forks;
	size_t nr_forks;
	size_t nr_branches;
	__u32 *targets;
};

#define line_counts(counts)		((counts) + 1)
#define stop_counts(outline, counts)	((counts) + 1 + (outline)->nr_lines)
#define branch_counts(outline, counts)	((counts) + 1 + 2 * (outline)->nr_lines)
#define nr_counts(outline)		(1 + 2 * (outline)->nr_lines + (outline)->nr_branches)

/* Where a copy of a function comes from. */
struct origin {
	const struct reported_build *binary;	/* NULL for a unit without a build ID */
	const struct build *build;		/* NULL if no work folder knows it */
	const struct work *work;		/* the one that does */
	size_t work_index;
	const struct unit *unit;		/* NULL for a raw profile */
	const char *object;			/* for struct function_copy; lasts as the model */
};

/* sources.c. It gives NULL for a source that is not wanted. Any thread may call it. */
struct source *find_source(struct coverage *cov, const struct origin *origin, const char *name);

static inline int place_order(const struct place *a, const struct place *b)
{
	return a->source == b->source ? COMPARE(a->line, b->line) :
					strcmp(a->source->path, b->source->path);
}

/* forms.c. Copies with the same outline are one form of their function. */
struct form *add_copy(const struct origin *origin, const struct outline *outline,
		      const __u64 *counts, bool impossible);
const struct form *find_form(const struct outline *outline);

/* portions.c */
void add_to_portion(struct vec *reached, const struct form *form, const __u64 *counts);

/* profiles.c: the reader of raw profiles, which runs after that of arcs, on the main thread. */
__must_check int read_profiles(struct coverage *cov);
__must_check int add_profile_portions(struct coverage *cov, const struct test *test,
				      struct vec *reached);
void finish_profiles(struct source *source);
void free_profiles(struct coverage *cov);

#endif /* KERNCOV_COVERAGE_READER_H */
