/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_ANSWERS_H
#define KERNCOV_BUILD_ANSWERS_H

#include "build/kbuild.h"

__must_check int answers_lend(const struct kbuild *kb);
__must_check int answers_keep(const struct kbuild *kb);

#endif /* KERNCOV_BUILD_ANSWERS_H */
