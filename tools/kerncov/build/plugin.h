/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_PLUGIN_H
#define KERNCOV_BUILD_PLUGIN_H

#include "build/kbuild.h"
#include "build/request.h"

__must_check int plugin_export(const struct build_request *req, const struct kbuild *kb,
			       struct vec *flags);

#endif /* KERNCOV_BUILD_PLUGIN_H */
