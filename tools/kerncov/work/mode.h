/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MODE_H
#define KERNCOV_MODE_H

#include "work/llvm.h"

/* A kind of instrumentation. */
struct mode {
	const char *name;
	const char *flags;
	bool raw;		/* it gives a raw profile, not .gcda files */
	bool mapped;		/* llvm-cov can turn that into source coverage */
};

const struct mode *find_mode(const char *name);
char *mode_flags(const struct mode *mode, struct llvm_tool clang, const char *conditions);
const char *continuous_flags(const struct mode *mode, struct llvm_tool clang);
char *profile_use_flags(const char *profdata);
__u64 mode_raw_version(const struct mode *mode, struct llvm_tool clang);

#endif /* KERNCOV_MODE_H */
