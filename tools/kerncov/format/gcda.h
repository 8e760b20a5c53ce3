/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_FORMAT_GCDA_H
#define KERNCOV_FORMAT_GCDA_H

#include <linux/kerncov_gcda.h>

#include "lib/base.h"

/* A .gcda file, in the form that kerncov_gcda_encode() takes. */
struct gcda {
	struct gcda_table *table;
	__u64 *counts;
};

/* Counts saturate. */
static inline void add_count(__u64 *sum, __u64 more)
{
	if (__builtin_add_overflow(*sum, more, sum))
		*sum = ~0ULL;
}

static inline void subtract_count(__u64 *count, __u64 less)
{
	*count = *count > less ? *count - less : 0;
}

const char *gcda_parse(struct gcda *gcda, struct blob blob);
void add_counts(__u64 *sum, const __u64 *more, size_t count);
struct blob gcda_bytes(const struct gcda *gcda);
void gcda_free(struct gcda *gcda);

#endif /* KERNCOV_FORMAT_GCDA_H */
