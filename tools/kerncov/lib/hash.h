/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_LIB_HASH_H
#define KERNCOV_LIB_HASH_H

#include "lib/base.h"

char *data_sha256(const void *data, size_t size);
char *file_sha256(const char *path);

#endif /* KERNCOV_LIB_HASH_H */
