/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a file that may be compressed with gzip, bzip2, xz or zstd. Its content says which. */
#ifndef KERNCOV_LIB_UNPACK_H
#define KERNCOV_LIB_UNPACK_H

#include "lib/base.h"

struct unpack;

/* unpacker.c, or unpacker-static.c */
struct unpack *unpack_open(int fd);
ssize_t unpack_read(struct unpack *unpack, const void **data);
const char *unpack_problem(const struct unpack *unpack);
void unpack_close(struct unpack *unpack);

/* unpack.c */
const char *compressor_of(const void *start, size_t size);
bool is_compressed(const void *start, size_t size);
int open_input(const char *path);
__must_check int read_unpacked(const char *path, size_t limit, struct blob *blob);

#endif /* KERNCOV_LIB_UNPACK_H */
