/* SPDX-License-Identifier: GPL-2.0 */
/* From a function's notes to its outline, and from its counters to the outline's counts. */
#ifndef KERNCOV_COVERAGE_GRAPH_H
#define KERNCOV_COVERAGE_GRAPH_H

#include "coverage/reader.h"
#include "format/description.h"
#include "format/gcno.h"

/* A block has code on a line. */
struct mark {
	__u32 block;
	__u32 line;		/* an index of the outline's lines */
	bool last;		/* the block ends there */
};

struct graph {
	struct outline outline;
	__u32 nr_blocks;
	size_t nr_arcs;
	const struct gcno_arc *arcs;
	size_t nr_marks;
	struct mark *marks;
	__u32 *branch_arcs;	/* without a description, the index of each branch's arc */

	/* With one. */
	size_t nr_stops;
	struct mark *stops;
	struct block_list *sums;	/* for each branch, region and vector */

	/* For each test's counts. */
	const struct variant *variant;
	size_t first_counter;	/* of the unit's */
	size_t nr_counters;
	bool touched;
};

/* graph.c */
bool graph_make(struct graph *graph, const struct gcno_function *fn, struct source *const *sources,
		bool described, struct arena *arena);
void graph_blocks(const struct graph *graph, const __u64 *counters, __u64 *entered, __u64 *left);
bool graph_count(const struct graph *graph, const __u64 *counters, __u64 *counts);

/* solve.c */
bool solve_arcs(const struct gcno_arc *arcs, size_t nr_arcs, __u32 nr_blocks, const __u64 *counters,
		__u64 *runs);

#endif /* KERNCOV_COVERAGE_GRAPH_H */
