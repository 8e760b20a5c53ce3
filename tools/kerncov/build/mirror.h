/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_MIRROR_H
#define KERNCOV_BUILD_MIRROR_H

#include "lib/base.h"

bool is_product(const char *dir, const char *name);
bool is_fresh_copy(const char *path, const char *copy);
char *mirror_path(const char *source, const char *root);
__must_check int mirror_module(const char *source, const char *root);
__must_check int mirror_neighbour(const char *source, const char *root);
void mirror_drop_sources(const char *source, const char *copy);
void mirror_remove_links(const char *root);

#endif /* KERNCOV_BUILD_MIRROR_H */
