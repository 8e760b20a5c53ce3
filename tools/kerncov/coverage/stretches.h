/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_COVERAGE_STRETCHES_H
#define KERNCOV_COVERAGE_STRETCHES_H

#include "coverage/draft.h"
#include "coverage/graph.h"

void note_stretches(struct chosen_unit *chosen, const struct graph *graph,
		    const struct noted_function *fn, const __u64 *counters, const __u64 *counts,
		    struct arena *scratch);
void tie_stretches(struct coverage *cov);

#endif /* KERNCOV_COVERAGE_STRETCHES_H */
