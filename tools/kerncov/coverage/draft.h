/* SPDX-License-Identifier: GPL-2.0 */
/* The model while it is being made. */
#ifndef KERNCOV_COVERAGE_DRAFT_H
#define KERNCOV_COVERAGE_DRAFT_H

#include <pthread.h>

#include "coverage/reader.h"
#include "lib/path.h"

/* The copies of a function that have one outline and one work folder. */
struct variant {
	struct outline outline;
	struct function *function;
	size_t work;
	__u64 *counts;		/* their sum; NULL if none ran */
	struct variant *next;	/* of the same function */

	/* Where the counts go in the model; finish_source() fills in those of its source. */
	struct line_items {
		__u32 line;
		__u32 sum;	/* what it adds to; the line has the highest of its sums */
		__u32 stops;	/* if the line has any */
	} *line_items;
	__u32 *branch_items;
	struct vector **vectors;	/* likewise from finish_spans() */
};

struct source_draft {
	/* Guards the four below, and the source's arena and functions. It nests with no other. */
	pthread_mutex_t lock;
	struct dict functions;	/* struct function, by name */
	struct vec variants;	/* struct variant: those with lines here, wherever they start */
	struct vec skipped;	/* decisions that some copy does not measure */
	struct dict skipped_index;

	struct dict settled;	/* those that some copy does; for the thread that finishes it */

	/* Under the finder's lock. */
	__u64 works;
	struct source *same_path;
};

/* A unit that goes into the report. */
struct chosen_unit {
	struct origin origin;
	const char *notes;	/* its .gcno, unless the unit holds that */
	char *problem;		/* why it is left out after all */
	bool has_notes;
	bool described;		/* those have a description */
	bool details;		/* that has given its regions and decisions */
	struct vec graphs;	/* struct graph, by their counters; for tests' counts */
	__u64 *counters;	/* one test's */
	struct vec stretches;	/* as stretches.c notes them */
	struct dict functions;	/* struct function, by name; likewise */
	struct arena arena;
};

/* choose.c */
__must_check int choose_units(struct coverage *cov);

/* arcs.c */
void read_arcs(struct coverage *cov);
void free_arcs(struct coverage *cov);

/* resolve.c */
char *unit_source_dir(const struct origin *origin);
char *resolve_name(const struct selection *selection, const struct origin *origin,
		   const char *name);

/* sources.c */
void sources_open(struct coverage *cov);
void sources_follow_links(struct coverage *cov);
void sources_all(const struct coverage *cov, struct vec *sources);
void sources_close(struct coverage *cov);
int compare_sources(const void *a, const void *b);

/* lines.c */
void finish_source(struct source *source);

/* spans.c */
void finish_spans(struct source *source);

/* pairs.c */
void find_pairs(struct source *source);

#endif /* KERNCOV_COVERAGE_DRAFT_H */
