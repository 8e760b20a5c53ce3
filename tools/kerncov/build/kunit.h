/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_KUNIT_H
#define KERNCOV_BUILD_KUNIT_H

#include "build/request.h"

__must_check int kunit_configure(const struct build_request *req, const char *tree,
				 const struct vec *kunitconfigs);

#endif /* KERNCOV_BUILD_KUNIT_H */
