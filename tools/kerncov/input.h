/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_INPUT_H
#define KERNCOV_INPUT_H

#include "util.h"

struct member {
	const char *name;	/* as path_clean() gives it */
	const char *dir;	/* its real folder, unless it is in an archive */
	const char *link;	/* a .gcno link's text */
	struct blob blob;
};

/* The files of one archive or folder that matter to a report. */
struct input {
	const char *name;
	struct vec members;	/* struct member */
	struct map index;	/* by name */
	struct vec nested;	/* in a folder: the paths of captures inside it */
};

bool is_profraw_name(const char *name);
const char *input_read(struct input *input, const char *path);

#endif /* KERNCOV_INPUT_H */
