/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A module is compiled in a fresh copy of its folder. What earlier builds left
 * in that place, of the same folder or of one above or below it, waits aside
 * until the new build has succeeded.
 */
#ifndef KERNCOV_BUILD_ASIDE_H
#define KERNCOV_BUILD_ASIDE_H

#include "build/private.h"

#define ASIDE_FILES	"aside/files"

__must_check int aside_put(const struct private_folder *folder, const char *copy);
__must_check int aside_lend_symbols(const struct private_folder *folder, const struct work *work,
				    const char *source, const char *copy);
__must_check int aside_restore(const struct private_folder *folder);
__must_check int aside_drop(const struct private_folder *folder, const struct work *work,
			    const char *source, const char *copy);

#endif /* KERNCOV_BUILD_ASIDE_H */
