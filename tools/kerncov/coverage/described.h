/* SPDX-License-Identifier: GPL-2.0 */
/* What a unit's description adds to its functions' graphs. */
#ifndef KERNCOV_COVERAGE_DESCRIBED_H
#define KERNCOV_COVERAGE_DESCRIBED_H

#include "coverage/graph.h"

struct described_unit {
	struct description description;
	struct coverage *cov;
	const struct origin *origin;
	bool details;		/* its regions and decisions are wanted */
	struct lookup {
		bool done;
		struct source *source;
		bool placed, shared;	/* for is_shared_header() */
	} *files;
	struct arena *scratch;
};

struct source *described_source(struct described_unit *unit, __u32 file);
bool outline_uncompiled(struct graph *graph, struct described_unit *unit,
			struct noted_function *fn);
void describe_graph(struct graph *graph, struct described_unit *unit, struct noted_function *fn,
		    struct arena *arena);

#endif /* KERNCOV_COVERAGE_DESCRIBED_H */
