/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_TOOLS_H
#define KERNCOV_BUILD_TOOLS_H

#include "build/kbuild.h"

__must_check int tools_choose(struct kbuild *kb, const struct vec *make_args);

#endif /* KERNCOV_BUILD_TOOLS_H */
