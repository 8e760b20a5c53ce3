/* SPDX-License-Identifier: GPL-2.0 */
/* File names as text. A result that is not const is the caller's to free. */
#ifndef KERNCOV_LIB_PATH_H
#define KERNCOV_LIB_PATH_H

#include "lib/alloc.h"

/*
 * A formatted path that lasts to the end of the enclosing block, and needs no
 * freeing. One that is too long stays too long for any system call.
 */
#define path_of(...)	path_print((char[PATH_MAX + 1]) {}, __VA_ARGS__)

__printf(2, 3) const char *path_print(char *buffer, const char *fmt, ...);
char *path_clean(const char *path);
char *path_absolute(const char *path);
char *path_dir(const char *path);
const char *path_base(const char *path);
const char *path_below(const char *path, const char *dir);
bool path_ends_in(const char *path, const char *name);
char *path_suffix(const char *path, const char *suffix);
char *tool_file(const char *name);
char *data_file(const char *name);

#endif /* KERNCOV_LIB_PATH_H */
