/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_WORK_KEEP_H
#define KERNCOV_WORK_KEEP_H

#include "work/update.h"

const char *make_dir_of(const struct origin *origin, const struct binary *binary);
__must_check int keep_files(const char *dir, const struct origin *origin,
			    const struct binary *binary, FILE *info);

#endif /* KERNCOV_WORK_KEEP_H */
