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

/* What a patch shows of a change. Only with the first does a file have lines. */
enum shown {
	SHOWS_LINES,
	SHOWS_NAME,		/* "diff -r" found the file in only one of its folders */
	SHOWS_BINARY,
	SHOWS_SUBMODULE,	/* only that it is at another commit */
	SHOWS_TANGLE,		/* several patches to the file, which are not one after another */
};

struct patched_file {
	const char *path[2];	/* without "a/" and "b/"; they differ after a rename */
	struct vec lines;	/* struct patch_line, in order; none unless one changes */
	enum shown shown;
	bool created;
	bool removed;
	bool copied;		/* its lines are compared with another file's */
	bool new_mode;
	bool is_link;		/* a symbolic one, whose one line is its target */

	/* private: for format/ */
	const char *blob[2];	/* git's names for the two texts, or NULL */
	bool lacks_hunks;	/* its numbers show that some were cut out by hand */
};

/* Zeroed, it is empty. */
struct patch {
	struct vec files;	/* struct patched_file; each changes in some way */
	struct arena arena;
};

#define __scoped_patch	__cleanup(patch_free)

static inline bool is_on_side(const struct patch_line *line, enum side side)
{
	return line->sign != (side == BEFORE ? '+' : '-');
}

static inline bool is_renamed(const struct patched_file *file)
{
	return strcmp(file->path[BEFORE], file->path[AFTER]);
}

/* patch.c */
const char *patch_parse(struct patch *patch, struct blob blob);
void patch_free(struct patch *patch);

/* series.c */
void join_series(struct patch *patch, bool is_log);

#endif /* KERNCOV_FORMAT_PATCH_H */
