// SPDX-License-Identifier: GPL-2.0
/* Building a kernel tree, in place. */
#include "build/builder.h"
#include "build/choice.h"
#include "build/install.h"
#include "build/measure.h"
#include "build/sign.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/signal.h"
#include "lib/temp.h"
#include "lib/text.h"

/* The folder that has the configuration and gets the objects. The caller frees it. */
static char *output_dir(const struct build_request *req)
{
	const char *dir = make_value(&req->make_args, "O") ?: getenv("KBUILD_OUTPUT") ?: ".";

	return *dir == '/' ? xstrdup(dir) : path_clean(path_of("%s/%s", req->source, dir));
}

/* The mode that the tree's configuration chooses. NULL on an error. */
const struct mode *tree_mode(const struct build_request *req)
{
	struct kernel tree __cleanup(kernel_close) = {};
	char *dir __scoped = output_dir(req);

	if (kernel_open(&tree, dir))
		return NULL;
	if (config_is_set(&tree.config, "GCOV_KERNEL") ||
	    !config_is_set(&tree.config, "LLVM_COV_KERNEL"))
		return find_mode("gcov");
	return find_mode(config_is_set(&tree.config, "LLVM_COV_KERNEL_MCDC") ? "mcdc" : "source");
}

static int check_tree(const struct kbuild *kb, const struct build_request *req)
{
	const struct kernel *tree = &kb->kernel;
	bool installed = is_dir(path_of("%s/" TREE_FOLDER, tree->source));
	const char *option = req->mode->raw ? "LLVM_COV_KERNEL" : "GCOV_KERNEL";

	/* Kbuild would rewrite the configuration to suit another compiler. */
	if (kb->foreign)
		return fail("%s is configured for another compiler than %s; run 'make LLVM=-%d olddefconfig' there",
			    tree->dir, kb->clang.command, llvm_major(kb->clang.version));
	if (req->profile)
		return 0;
	if (req->mode->raw && !installed)
		return fail("--mode %s needs kerncov's runtime; run 'kerncov install-tree %s', and enable CONFIG_%s",
			    req->mode->name, tree->source, option);
	if (!config_is_set(&tree->config, option))
		return fail("%s lacks CONFIG_%s; enable it and CONFIG_DEBUG_FS", tree->dir, option);
	if (!installed)
		notice("this tree will use the kernel's own runtime; 'kerncov install-tree' adds kerncov's");
	return 0;
}

static int read_binaries(struct builder *builder)
{
	const struct kernel *tree = &builder->kb.kernel;
	ssize_t measured;

	if (binary_read(&builder->binaries, path_of("%s/vmlinux", tree->dir), tree->dir) ||
	    (config_is_set(&tree->config, "MODULES") &&
	     builder_read_modules(builder, tree->dir, tree->dir)))
		return -1;
	measured = builder_survey(builder, tree->dir, tree->dir);
	if (!measured && !builder->req->profile)
		return fail("no file of %s was measured; choose some with --only, or enable CONFIG_%s_PROFILE_ALL",
			    tree->dir, builder->req->mode->raw ? "LLVM_COV" : "GCOV");
	return measured < 0 ? -1 : 0;
}

/* Move the files below @from, but no link, to the folder @to on any file system. */
static int move_files(const char *from, const char *to)
{
	struct vec names __scoped_items = {};
	const char *name;

	if (try_list_dir(from, &names))
		return fail_errno("cannot read %s", from);
	if (make_dirs(to))
		return -1;
	vec_for_each(name, &names) {
		char *old __scoped = format("%s/%s", from, name);
		char *new __scoped = format("%s/%s", to, name);

		if (is_link(old))
			continue;
		if (is_dir(old) ? move_files(old, new) : rename(old, new) && copy_file(old, new))
			return -1;
	}
	return 0;
}

/* Kbuild adds links, which would lead whoever copies the work folder to the tree and its keys. */
static int keep_modules(const struct builder *builder)
{
	const char *root = private_path(&builder->private, "installed");
	const int result = remove_tree(root) ?: kbuild_install_modules(&builder->kb, root) ?:
			   move_files(root, work_path(&builder->work, "kernel"));

	return remove_tree(root) ?: result;
}

/* The tree may be rebuilt, and "run" needs the kernel that the recorded notes describe. */
static int keep_kernel(const struct builder *builder)
{
	const struct kernel *tree = &builder->kb.kernel;
	const bool arm64 = config_is_set(&tree->config, "ARM64");
	const char *image = path_of("%s/%s", tree->dir, arm64 ? ARM64_IMAGE : X86_IMAGE);

	if (is_file(image) && copy_file(image, work_path(&builder->work, "kernel/image")))
		return -1;
	return builder->binaries.len == 1 ? 0 : keep_modules(builder);
}

int build_tree(struct build_request *req)
{
	struct builder builder __scoped_builder = BUILDER(req);
	char *dir __scoped = output_dir(req);
	struct kbuild *kb = &builder.kb;

	if (kbuild_open(kb, dir, &req->make_args) || check_tree(kb, req) || builder_enter(&builder))
		return -1;
	signals_defer();
	choice_recall(req, &kb->kernel, &kb->arena);
	if (measure_export(req, kb, kb->kernel.source) || choice_save(req, &kb->kernel) ||
	    kbuild_tree(kb, req->only.len || req->skip.len || req->profile) ||
	    measure_check_globs(req, kb) || read_binaries(&builder) ||
	    builder_record(&builder, kb->kernel.source, NULL))
		return -1;
	return keep_kernel(&builder) ?:
	       sign_modules(req, &kb->kernel, work_path(&builder.work, "modules"));
}
