/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_WORK_MODE_H
#define KERNCOV_WORK_MODE_H

#include "lib/base.h"

/* A static function's name then has its file's name but no folder, so a profile can move. */
#define PGO_NAMES	"-mllvm -static-func-full-module-prefix=false"

/* A kind of instrumentation. */
struct mode {
	const char *name;
	const char *flags;
	bool raw;		/* it gives a raw profile, not .gcda files */
	bool mapped;		/* llvm-cov can turn that into source coverage */
	bool decisions;		/* with MC/DC */
};

const struct mode *find_mode(const char *name);

#endif /* KERNCOV_WORK_MODE_H */
