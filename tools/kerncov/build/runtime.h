/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_RUNTIME_H
#define KERNCOV_BUILD_RUNTIME_H

#include "lib/vec.h"

__must_check int install_runtime(const char *dir, struct vec *files);

#endif /* KERNCOV_BUILD_RUNTIME_H */
