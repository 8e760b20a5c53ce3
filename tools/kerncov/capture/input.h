/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_INPUT_H
#define KERNCOV_INPUT_H

#include "lib/dict.h"
#include "lib/output.h"
#include "lib/vec.h"

struct member {
	char *name;		/* as path_clean() gives it */
	char *dir;		/* its real folder, unless it is in an archive */
	char *link;		/* a .gcno link's text */
	struct blob blob;
	bool mapped;		/* then no NUL follows the data */
};

/* The files of one archive or folder that matter to a report. */
struct input {
	const char *name;
	struct vec members;	/* struct member */
	struct dict index;	/* by name */
	struct vec nested;	/* in a folder: the paths of captures inside it */
};

bool is_profraw_name(const char *name);
bool is_archive_name(const char *name);
const char *input_read(struct input *input, const char *path);
const char *input_read_blob(struct input *input, const char *name, struct blob blob);
void input_free(struct input *input);

#endif /* KERNCOV_INPUT_H */
