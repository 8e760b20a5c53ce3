/* SPDX-License-Identifier: GPL-2.0 */
/* A patch, or a series of patches, as one change to each file. */
#ifndef KERNCOV_FORMAT_PATCH_H
#define KERNCOV_FORMAT_PATCH_H

#include "lib/vec.h"

#define PATCH_LIMIT	(64UL << 20)

enum side { BEFORE, AFTER };

struct patch_line {
	const char *text;	/* without its line end */
	__u32 number[2];	/* on a side that lacks it, that of the next line */
	char sign;		/* '+', '-', or ' ' for context */
};

struct patched_file {
	const char *path[2];	/* without "a/" and "b/"; they differ after a rename */
	struct vec lines;	/* struct patch_line, in order */
	bool created;
	bool removed;
};

/* Zeroed, it is empty. */
struct patch {
	struct vec files;	/* struct patched_file; each has a line that changes */
	struct arena arena;
};

#define __scoped_patch	__cleanup(patch_free)

static inline bool is_on_side(const struct patch_line *line, enum side side)
{
	return line->sign != (side == BEFORE ? '+' : '-');
}

const char *patch_parse(struct patch *patch, struct blob blob);
void patch_free(struct patch *patch);

#endif /* KERNCOV_FORMAT_PATCH_H */
