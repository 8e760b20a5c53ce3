/* SPDX-License-Identifier: GPL-2.0 */
/* The counts of one capture, and the runs that they are of. */
#ifndef KERNCOV_CAPTURE_COUNTS_H
#define KERNCOV_CAPTURE_COUNTS_H

#include "capture/sum.h"

struct member_counts {
	const struct member *member;
	struct gcda gcda;	/* no table if it has raw profiles */
	struct vec profiles;	/* struct profraw, or NULL for one that has been taken over */
};

/* Zeroed, it is empty. */
struct counts {
	struct vec members;	/* struct member_counts */
	__u64 weight;		/* the sum of all counters */
};

void refuse_member(struct captures *all, const struct capture *capture, const struct member *member,
		   const char *problem);
const char *read_counts(struct counts *counts, struct captures *all, const struct capture *capture);
void complete_runs(struct manifest *manifest, const struct capture *capture,
		   const struct counts *counts);
void counts_free(struct counts *counts);

#endif /* KERNCOV_CAPTURE_COUNTS_H */
