/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_PATCH_H
#define KERNCOV_PATCH_H

#include "lib/dict.h"
#include "lib/output.h"
#include "lib/vec.h"

#define PATCH_LIMIT	(64UL << 20)

struct added_line {
	unsigned long number;
	const char *text;	/* without its line end */
};

/* A file as it is once the whole patch, or series of patches, is applied. */
struct patched_file {
	const char *path;	/* without "b/" */
	struct vec added;	/* struct added_line, in order */
};

const char *patch_parse(struct vec *files, struct blob blob);

#endif /* KERNCOV_PATCH_H */
