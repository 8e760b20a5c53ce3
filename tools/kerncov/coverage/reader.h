/* SPDX-License-Identifier: GPL-2.0 */
/* What the readers of the two formats use to fill the model. */
#ifndef KERNCOV_COVERAGE_READER_H
#define KERNCOV_COVERAGE_READER_H

#include "capture/capture.h"
#include "coverage/coverage.h"
#include "format/decisions.h"
#include "work/work.h"

struct fork {
	struct place place;
	size_t nr_branches;
	size_t key;		/* as in struct fork_words; 0 without those */
};

/* The place of a region or a decision. Copies that are alike in all of this add up. */
struct span {
	struct source *source;
	__u32 line, column, last_line, end_column;
	__u32 key;		/* tells apart those that one call of a macro gives */
	__u32 shape;		/* whether a region is in a macro; a hash of a decision's steps */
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
 * @described: the notes have a description, which gives all that follows
 * @use: what its unit makes of it
 * @words: for each fork
 * @labels: for each branch
 * @regions: if they are wanted
 * @nr_regions: their number
 * @decisions: likewise, but for lone conditions
 * @noted: for each of those, its conditions
 * @nr_decisions: their number
 * @nr_vectors: of all decisions together
 *
 * Its counts are one array: calls, then each line's count, then each line's
 * stops, then the branches of each fork, the regions, and the vectors.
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
	bool described;
	enum function_use use;
	struct fork_words *words;
	const char **labels;
	struct span *regions;
	size_t nr_regions;
	struct span *decisions;
	struct noted_decision *noted;
	size_t nr_decisions;
	size_t nr_vectors;
};

#define line_counts(counts)		((counts) + 1)
#define stop_counts(outline, counts)	((counts) + 1 + (outline)->nr_lines)
#define branch_counts(outline, counts)	((counts) + 1 + 2 * (outline)->nr_lines)
#define region_counts(outline, counts)	(branch_counts(outline, counts) + (outline)->nr_branches)
#define vector_counts(outline, counts)	(region_counts(outline, counts) + (outline)->nr_regions)
#define nr_counts(outline)		(vector_counts(outline, 0UL) + (outline)->nr_vectors)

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

/* variants.c. Copies with the same outline are one variant of their function. */
struct variant *add_copy(const struct origin *origin, const struct outline *outline,
			 const __u64 *counts, bool impossible);
const struct variant *find_variant(const struct outline *outline);

/* spans.c */
struct decision *new_decision(struct source *source, const struct noted_decision *noted);
void skip_span(const struct span *span, const char *reason);

/* test-sum.c */
__u64 *test_counts_of(struct vec *reached, struct source *source);
void add_to_test(struct vec *reached, const struct variant *variant, const __u64 *counts);
void add_vector_test(struct arena *arena, struct vector *vector, const char *test);

#endif /* KERNCOV_COVERAGE_READER_H */
