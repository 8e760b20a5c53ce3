/* SPDX-License-Identifier: GPL-2.0 */
/* What a set of tests must have of MC/DC's test vectors, to show all that the whole set does. */
#ifndef KERNCOV_ANALYSIS_VECTORS_H
#define KERNCOV_ANALYSIS_VECTORS_H

#include "analysis/which.h"

/* Zeroed, it is empty. The sets of bits are like an answer's. */
struct vectors {
	size_t nr_words;
	__u64 *optional;	/* the vectors, as any that make a pair will do */
	__u64 *paired;		/* enough of them to show each condition */
	struct vec needs;
	struct arena arena;
};

#define __scoped_vectors	__cleanup(vectors_free)

size_t add_vectors(struct vectors *vectors, struct question *q);
bool has_all_pairs(const struct vectors *vectors, const __u64 *reached);
void vectors_free(struct vectors *vectors);

#endif /* KERNCOV_ANALYSIS_VECTORS_H */
