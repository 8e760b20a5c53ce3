/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_SIGN_H
#define KERNCOV_BUILD_SIGN_H

#include "build/request.h"
#include "work/kernel.h"

__must_check int sign_check_key(const struct build_request *req, const struct kernel *kernel);
__must_check int sign_modules(const struct build_request *req, const struct kernel *kernel,
			      const char *dir);

#endif /* KERNCOV_BUILD_SIGN_H */
