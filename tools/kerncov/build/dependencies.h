/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_DEPENDENCIES_H
#define KERNCOV_BUILD_DEPENDENCIES_H

#include "lib/vec.h"

void list_dependencies(char *record, struct vec *names);

#endif /* KERNCOV_BUILD_DEPENDENCIES_H */
