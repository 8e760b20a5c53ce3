// SPDX-License-Identifier: GPL-2.0
/* Configuring a kernel from a .kunitconfig, with the tree's own kunit.py. */
#include "build/install.h"
#include "build/kbuild.h"
#include "build/kunit.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"
#include "work/llvm.h"

/* kunit.py reads them from the top of the tree, and the user named them from the current folder. */
static int add_kunitconfigs(struct vec *argv, const char *tree, const struct vec *named)
{
	static const char *const usual[] = { ".kunitconfig", ".kunit/.kunitconfig" };
	const char *name;

	vec_for_each(name, named) {
		char *path __scoped = path_absolute(name);

		if (!path)
			return -1;
		vec_add(argv, format("--kunitconfig=%s", path));
	}
	if (named->len)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(usual); i++) {
		if (is_file(path_of("%s/%s", tree, usual[i]))) {
			vec_add(argv, format("--kunitconfig=%s/%s", tree, usual[i]));
			return 0;
		}
	}
	return fail("%s has no .kunitconfig; name one with --kunitconfig", tree);
}

static int add_coverage_options(struct vec *argv, const struct mode *mode)
{
	const char *prefix = mode->raw ? "LLVM_COV" : "GCOV";
	char *guest __scoped = data_file("scripts/kunit.config");

	if (!guest)
		return -1;
	vec_add_all(argv, format("--kunitconfig=%s", guest),
		    format("--kconfig_add=CONFIG_%s_KERNEL=y", prefix),
		    format("--kconfig_add=CONFIG_%s_PROFILE_ALL=y", prefix));
	if (mode->decisions)
		vec_add(argv, xstrdup("--kconfig_add=CONFIG_LLVM_COV_KERNEL_MCDC=y"));
	return 0;
}

static int add_make_options(struct vec *argv, const struct vec *make_args)
{
	const char *llvm = make_value(make_args, "LLVM") ?: getenv("LLVM"), *arg;
	const struct kernel unconfigured = {};
	struct llvm_tool clang;

	if (choose_clang(&clang, &unconfigured, llvm && *llvm ? llvm : NULL,
			 make_value(make_args, "CC")))
		return -1;
	vec_add(argv, format("--make_options=CC=%s", clang.command));
	vec_for_each(arg, make_args)
		vec_add(argv, format("--make_options=%s", arg));
	return 0;
}

static int run_kunit_py(const struct vec *argv, const char *folder)
{
	FILE *pipe;
	const pid_t pid = spawn(argv, (struct spawn){ .pipe = &pipe });
	int copied;

	if (pid < 0)
		return -1;
	copied = copy_fd(fileno(pipe), "kunit.py's output", STDERR_FILENO, "standard error");
	fclose(pipe);
	return wait_for(pid) ? fail("kunit.py cannot configure %s; see above", folder) : copied;
}

/* Add the runtime to @tree, and configure the build folder @req->source. */
int kunit_configure(const struct build_request *req, const char *tree,
		    const struct vec *kunitconfigs)
{
	struct vec argv __scoped_items = {};

	if (!is_kernel_source(tree))
		return fail("%s is not a kernel source tree", tree);
	vec_add_all(&argv, format("%s/tools/testing/kunit/kunit.py", tree), xstrdup("config"),
		    xstrdup("--arch=x86_64"), format("--build_dir=%s", req->source));
	if (add_kunitconfigs(&argv, tree, kunitconfigs) || add_coverage_options(&argv, req->mode) ||
	    add_make_options(&argv, &req->make_args))
		return -1;

	if (!is_dir(path_of("%s/" TREE_FOLDER, tree)))
		notice("adding the runtime to %s; 'kerncov install-tree --remove' takes it out",
		       tree);
	if (tree_install(tree) || make_dirs(req->source))
		return -1;
	return run_kunit_py(&argv, req->source);
}
