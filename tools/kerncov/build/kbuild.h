/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_KBUILD_H
#define KERNCOV_BUILD_KBUILD_H

#include "build/log.h"
#include "work/llvm.h"

/* How to call one kernel's make. Zeroed, it is closed. */
struct kbuild {
	struct kernel kernel;
	struct llvm_tool clang;
	const char *llvm_dir;	/* where that is, if the user gave its path; or NULL */
	const char *linker;
	bool foreign;		/* another compiler configured the kernel */
	struct vec tool_args;	/* make arguments that every step gets */
	struct vec user_args;	/* those for the user's code alone */
	const char *work;	/* the work folder */
	const char *runtime;	/* in its private folder, with the glue and kerncov.ko */
	struct vec runtime_files;	/* the names of the glue and the source there */
	struct arena arena;
};

#define __scoped_kbuild	__cleanup(kbuild_close)

bool kbuild_accepts(unsigned char byte);
bool kbuild_accepts_path(const char *path);
const char *make_value(const struct vec *args, const char *name);
__must_check int kbuild_open(struct kbuild *kb, const char *kdir, const struct vec *make_args);
void kbuild_close(struct kbuild *kb);
void put_environment(FILE *out, const char *const starts[]);
void kbuild_describe(const struct kbuild *kb, FILE *out);
__must_check int kbuild_prepare(struct kbuild *kb, const char *work, const char *runtime);
__must_check int kbuild_runtime(const struct kbuild *kb, const char *dir);
__must_check int kbuild_start_module(const struct kbuild *kb, const char *copy, const char *source,
				     bool loadable);
int kbuild_module(const struct kbuild *kb, struct build_log *log);
char *kbuild_take_outside(const struct kbuild *kb);
__must_check int kbuild_tree(const struct kbuild *kb, bool all);
__must_check int kbuild_install_modules(const struct kbuild *kb, const char *root);

#endif /* KERNCOV_BUILD_KBUILD_H */
