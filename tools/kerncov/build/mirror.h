/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MIRROR_H
#define KERNCOV_MIRROR_H

#include "lib/dict.h"
#include "lib/output.h"
#include "lib/vec.h"

bool kbuild_accepts(const char *path);
char *mirror_module(const char *source, const char *root);
void mirror_neighbour(const char *source, const char *root);
void install_runtime(const char *dir, struct vec *files);

#endif /* KERNCOV_MIRROR_H */
