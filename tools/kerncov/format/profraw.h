/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_PROFRAW_H
#define KERNCOV_PROFRAW_H

#include <linux/kerncov_profraw.h>

#include "lib/vec.h"

#define PROFRAW_MOST_VALUES	255	/* that the format can state for a site */

/* One binary's raw profile, with no addresses. It owns its memory. */
struct profraw {
	struct profraw_shape shape;
	struct profraw_counts counts;
	bool values_dropped;	/* a sum had more at one site than the format holds */
};

/* profraw-read.c */
const char *profraw_parse(struct vec *profiles, struct blob blob);

/* profraw-sum.c */
bool profraw_same_shape(const struct profraw *a, const struct profraw *b);
const char *profraw_add(struct profraw *sum, const struct profraw *more);
struct blob profraw_bytes(const struct profraw *profile);
void profraw_free(struct profraw *profile);

#endif /* KERNCOV_PROFRAW_H */
