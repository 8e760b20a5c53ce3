/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_CAPTURE_H
#define KERNCOV_CAPTURE_H

#include "gcda-read.h"
#include "profraw-read.h"

/* A binary that a manifest lists. */
struct seen_binary {
	const char *id;
	const char *name;
};

/* One unit's counts. */
struct unit {
	const char *path;	/* its .gcda on the build machine, as path_clean() gives it */
	const char *notes;	/* where the capture says that its .gcno is */
	const char *dir;	/* the folder that it was read from, unless an archive */
	struct blob notes_data;	/* the .gcno itself, if the capture holds it */
	struct vec ids;		/* the builds whose sum this is; none for older data */
	struct gcda gcda;
};

/* The sum of any number of captures. Zeroed, it is empty. */
struct captures {
	struct vec units;	/* struct unit */
	struct vec profiles;	/* struct profraw */
	struct vec binaries;	/* struct seen_binary */
	struct vec tests;	/* names */
	bool incomplete;	/* something was left out, and a message has said what */
	struct map unit_index;
	struct map binary_index;	/* by ID */
	struct map runs;	/* the input's name, by boot and generation */
};

void captures_add(struct captures *all, const char *path);

#endif /* KERNCOV_CAPTURE_H */
