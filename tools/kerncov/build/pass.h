/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_PASS_H
#define KERNCOV_BUILD_PASS_H

#include "build/kbuild.h"
#include "build/request.h"

__must_check int pass_export(const struct build_request *req, const struct kbuild *kb,
			     struct vec *flags);
char *decisions_plugin(const struct kbuild *kb);

#endif /* KERNCOV_BUILD_PASS_H */
