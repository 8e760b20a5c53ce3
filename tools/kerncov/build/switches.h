/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_SWITCHES_H
#define KERNCOV_BUILD_SWITCHES_H

#include "build/kbuild.h"
#include "build/request.h"

__must_check int switches_export(const struct build_request *req, const struct kbuild *kb,
				 bool exact);

#endif /* KERNCOV_BUILD_SWITCHES_H */
