/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_CACHE_H
#define KERNCOV_BUILD_CACHE_H

#include "build/kbuild.h"

/* In seconds. What has not been used for so long leaves the cache. */
#define UNUSED_AGE	(30L * 24 * 60 * 60)

char *cache_top(void);
__must_check int cache_get_runtime(const struct kbuild *kb);

#endif /* KERNCOV_BUILD_CACHE_H */
