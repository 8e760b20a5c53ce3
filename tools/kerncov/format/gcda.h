/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_GCDA_READ_H
#define KERNCOV_GCDA_READ_H

#include <linux/kerncov_gcda.h>

#include "lib/dict.h"
#include "lib/output.h"
#include "lib/vec.h"

/* A .gcda file, in the form that kerncov_gcda_encode() takes. */
struct gcda {
	struct gcda_table *table;
	__u64 *counts;
};

const char *gcda_parse(struct gcda *gcda, struct blob blob);
void add_counts(__u64 *sum, const __u64 *more, size_t count);
struct blob gcda_bytes(const struct gcda *gcda);
void gcda_free(struct gcda *gcda);

#endif /* KERNCOV_GCDA_READ_H */
