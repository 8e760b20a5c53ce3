/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_CACHE_H
#define KERNCOV_BUILD_CACHE_H

#include "build/kbuild.h"

__must_check int cache_get_runtime(const struct kbuild *kb);

#endif /* KERNCOV_BUILD_CACHE_H */
