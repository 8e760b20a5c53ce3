/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_WORK_LLVM_H
#define KERNCOV_WORK_LLVM_H

#include "lib/vec.h"
#include "work/kernel.h"

#define LLVM_OLDEST	14
#define LLVM_NEWEST	23
#define LLVM_STABLE	22	/* the newest that Debian's stable releases have */
#define LLVM_LAST	99	/* the last that is looked for */

/* An installed LLVM program. */
struct llvm_tool {
	char command[PATH_MAX + 1];	/* it may be "ccache clang" */
	char banner[256];		/* the first line that --version prints */
	int version;			/* as Kconfig writes it: 19.1.7 is 190107 */
};

static inline int llvm_major(int version)
{
	return version / 10000;
}

void add_words(struct vec *words, const char *command);
bool is_installed(const char *name);
char *llvm_program(const char *llvm, const char *name);
int config_clang_version(const struct config *config);
__must_check int choose_clang(struct llvm_tool *clang, const struct kernel *kernel,
			      const char *llvm, const char *cc);
int llvm_for_raw_version(__u64 version);
char *choose_exact_llvm(const char *name, int major, const char *dir);

#endif /* KERNCOV_WORK_LLVM_H */
