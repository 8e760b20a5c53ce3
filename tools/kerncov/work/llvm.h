/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_LLVM_H
#define KERNCOV_LLVM_H

#include "work/kernel.h"

#define LLVM_OLDEST	14
#define LLVM_NEWEST	22

/* An installed LLVM program. */
struct llvm_tool {
	const char *command;
	int version;		/* as Kconfig writes it: 19.1.7 is 190107 */
};

static inline int llvm_major(int version)
{
	return version / 10000;
}

struct vec command_words(const char *command);
int config_clang_version(const struct dict *config);
struct llvm_tool choose_clang(const struct kernel *kernel, const char *llvm, const char *cc);
void check_clang_fits(const struct kernel *kernel, struct llvm_tool clang);
struct llvm_tool choose_llvm_cov(int major);
int llvm_for_raw_version(__u64 version);
const char *choose_exact_llvm(const char *name, int major);

#endif /* KERNCOV_LLVM_H */
