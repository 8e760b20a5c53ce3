/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_WORK_MODE_H
#define KERNCOV_WORK_MODE_H

#include "lib/base.h"

/* A kind of instrumentation. scripts/mode-flags.sh has its flags. */
struct mode {
	const char *name;
	bool raw;		/* it gives a raw profile, not .gcda files */
	bool mapped;		/* llvm-cov can turn that into source coverage */
	bool decisions;		/* reports show MC/DC by default */
};

const struct mode *find_mode(const char *name);

#endif /* KERNCOV_WORK_MODE_H */
