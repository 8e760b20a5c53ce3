/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_HARVEST_H
#define KERNCOV_BUILD_HARVEST_H

#include "build/builder.h"

__must_check int harvest(struct builder *builder, const char *copy);
bool harvest_has(const struct builder *builder, const char *file);

#endif /* KERNCOV_BUILD_HARVEST_H */
