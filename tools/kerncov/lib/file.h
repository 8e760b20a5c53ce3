/* SPDX-License-Identifier: GPL-2.0 */
/* Reading, writing and copying files. */
#ifndef KERNCOV_LIB_FILE_H
#define KERNCOV_LIB_FILE_H

#include "lib/vec.h"

#define FILE_LIMIT	(512UL << 20)

/* For a file descriptor, or -1, that is closed when it goes out of scope. */
#define __scoped_fd	__cleanup(close_scoped)

void close_scoped(const int *fd);
bool is_file(const char *path);
bool is_special(const char *path);
bool is_dir(const char *path);
bool is_link(const char *path);
bool same_file(const char *a, const char *b);
char *file_identity(const char *path);
bool is_within(const char *path, const char *outer);

/* These only set errno, for callers to whom a missing file is no error. */
int try_read_file(const char *path, struct blob *blob);
char *try_read_text(const char *path);
int try_list_dir(const char *path, struct vec *names);

__must_check int read_file(const char *path, struct blob *blob);
__must_check int files_differ(const char *a, const char *b);
__must_check int write_all(int fd, const char *name, const char *data, size_t size);
__must_check int write_file(const char *path, const void *data, size_t size);
__must_check int copy_fd(int from, const char *from_name, int to, const char *to_name);
__must_check int copy_file(const char *from, const char *to);
__must_check int make_dirs(const char *path);
__must_check int make_parent(const char *path);
__must_check int make_link(const char *target, const char *path);

#endif /* KERNCOV_LIB_FILE_H */
