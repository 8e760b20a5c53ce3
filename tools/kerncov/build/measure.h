/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_MEASURE_H
#define KERNCOV_BUILD_MEASURE_H

#include "build/kbuild.h"
#include "build/request.h"

__must_check int measure_export(const struct build_request *req, const struct kbuild *kb,
				const char *root);
__must_check int measure_check_globs(const struct build_request *req, const struct kbuild *kb);

#endif /* KERNCOV_BUILD_MEASURE_H */
