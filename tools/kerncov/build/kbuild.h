/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_KBUILD_H
#define KERNCOV_KBUILD_H

#include "work/llvm.h"

/* How to call one kernel's make. */
struct kbuild {
	struct kernel kernel;
	struct llvm_tool clang;
	bool foreign;		/* another compiler configured the kernel */
	struct vec tool_args;	/* make arguments that every step gets */
	struct vec user_args;	/* those for the user's code alone */
	const char *runtime;	/* the folder with the glue and kerncov.ko */
};

const char *make_value(const struct vec *args, const char *name);
void kbuild_init(struct kbuild *kb, const char *kdir, const struct vec *make_args);
void kbuild_prepare(struct kbuild *kb, const char *runtime);
void kbuild_runtime(struct kbuild *kb);
char *kbuild_module(struct kbuild *kb, const char *copy, const char *source, bool loadable);
void kbuild_tree(struct kbuild *kb, bool all);
void kbuild_install_modules(struct kbuild *kb, const char *root);

#endif /* KERNCOV_KBUILD_H */
