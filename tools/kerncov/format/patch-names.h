/* SPDX-License-Identifier: GPL-2.0 */
/* The names of files in a diff. The results are in the arena, or parts of the arguments. */
#ifndef KERNCOV_FORMAT_PATCH_NAMES_H
#define KERNCOV_FORMAT_PATCH_NAMES_H

#include "lib/alloc.h"

#define NO_FILE		"/dev/null"

char *take_name(struct arena *arena, const char *text);
const char *choose_path(const char *old, const char *new);
const char *path_of_pair(struct arena *arena, const char *names, const char *between);

#endif /* KERNCOV_FORMAT_PATCH_NAMES_H */
