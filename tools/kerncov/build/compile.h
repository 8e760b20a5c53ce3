/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_COMPILE_H
#define KERNCOV_BUILD_COMPILE_H

#include "build/builder.h"

__must_check int compile_check(const struct build_request *req);
__must_check int compile_module(struct builder *builder, const char *copy);

#endif /* KERNCOV_BUILD_COMPILE_H */
