// SPDX-License-Identifier: GPL-2.0
/* Building a module folder, in a copy. */
#include <sys/utsname.h>

#include "build/answers.h"
#include "build/aside.h"
#include "build/builder.h"
#include "build/cache.h"
#include "build/compile.h"
#include "build/measure.h"
#include "build/mirror.h"
#include "build/products.h"
#include "build/sign.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/signal.h"

/* The user's choice; the running kernel; or without its headers, the work folder's. */
static int open_kernel(struct kbuild *kb, const struct build_request *req)
{
	struct work work __scoped_work = {};
	struct utsname uts;
	const char *dir;

	uname(&uts);
	dir = req->kdir ?: path_of("/lib/modules/%s/build", uts.release);
	if (req->kdir || is_dir(dir))
		return kbuild_open(kb, dir, &req->make_args);
	if (work_open(&work, req->work))
		return -1;
	if (!work.kdir)
		return fail("%s is missing; install the package linux-headers-%s, or name a kernel with --kdir",
			    dir, uts.release);
	return kbuild_open(kb, work.kdir, &req->make_args);
}

static bool has_gcov(const struct kernel *kernel, const struct mode *mode)
{
	return !mode->raw && config_is_set(&kernel->config, "GCOV_KERNEL");
}

/* Refuse a kernel whose modules cannot be measured. */
static int check_kernel(const struct kernel *kernel, const struct mode *mode)
{
	static const char *const needed[] = { "MODULES", "DEBUG_FS", "KALLSYMS" };
	char *release __scoped = NULL;

	if (has_gcov(kernel, mode) && !config_clang_version(&kernel->config))
		return fail("%s has GCC's gcov runtime, which clang's code cannot use; build it with clang, or without CONFIG_GCOV_KERNEL",
			    kernel->dir);
	for (size_t i = 0; i < (has_gcov(kernel, mode) ? 1 : ARRAY_SIZE(needed)); i++) {
		if (!config_is_set(&kernel->config, needed[i]))
			return fail("%s lacks CONFIG_%s; enable it and build that kernel again",
				    kernel->dir, needed[i]);
	}
	release = kernel_release(kernel);
	if (!release)
		return -1;
	notice_if_newer(kernel->dir, release);
	return 0;
}

static int build_copy(struct builder *builder, const char *copy)
{
	const struct build_request *req = builder->req;
	const struct private_folder *private = &builder->private;
	const struct kbuild *kb = &builder->kb;
	const struct work *work = &builder->work;
	bool loadable = !has_gcov(&kb->kernel, req->mode) &&
			!config_is_set(&kb->kernel.config, "KERNCOV");
	ssize_t measured;

	if (aside_put(private, copy) || measure_export(req, kb, copy) ||
	    (loadable && cache_get_runtime(kb)) ||
	    kbuild_start_module(kb, copy, req->source, loadable && !req->profile) ||
	    answers_lend(kb) || compile_module(builder, copy) || answers_keep(kb) ||
	    measure_check_globs(req, kb))
		return -1;
	measured = builder_survey(builder, copy, req->source);
	if (!measured && !req->profile)
		return fail("no file of %s was measured; check --only, --skip and GCOV_PROFILE",
			    req->source);
	if (measured < 0 || builder_record(builder, req->source, copy))
		return -1;
	if (loadable && copy_file(path_of("%s/kerncov.ko", kb->runtime),
				  work_path(work, "modules/kerncov.ko")))
		return -1;
	return aside_drop(private, work, req->source, copy) ?:
	       products_publish(work, private, copy) ?:
	       sign_modules(req, &kb->kernel, work_path(work, "modules"));
}

int build_module(const struct build_request *req)
{
	struct builder builder __scoped_builder = BUILDER(req);
	const struct private_folder *private = &builder.private;
	char *copy __scoped = NULL;
	int result;

	if (compile_check(req))
		return -1;
	if (open_kernel(&builder.kb, req) || check_kernel(&builder.kb.kernel, req->mode) ||
	    builder_enter(&builder))
		return -1;

	signals_defer();
	copy = mirror_path(req->source, private_path(private, "obj"));
	result = build_copy(&builder, copy);
	mirror_remove_links(private_path(private, "obj"));
	result = aside_restore(private) ?: result;
	mirror_drop_sources(req->source, copy);
	return result;
}
