// SPDX-License-Identifier: GPL-2.0
#include "build/aside.h"
#include "build/builder.h"
#include "build/mirror.h"
#include "build/products.h"
#include "build/sign.h"
#include "build/survey.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"
#include "work/lock.h"

/* A build replaces these parts of the work folder whole. */
static int check_input(const struct work *work, const char *input)
{
	static const char *const replaced[] = { "aside", "kernel", "modules", "obj", "runtime" };

	for (size_t i = 0; i < ARRAY_SIZE(replaced); i++) {
		if (is_within(input, work_path(work, replaced[i])))
			return fail("the build would replace %s; move it out of the work folder",
				    input);
	}
	return 0;
}

/* Take the work folder and its private one, and clear what a killed build left there. */
int builder_enter(struct builder *builder)
{
	const struct build_request *req = builder->req;
	struct private_folder *private = &builder->private;
	struct work *work = &builder->work;

	if (sign_check_key(req, &builder->kb.kernel) || make_dirs(req->work))
		return -1;
	builder->lock = work_lock(req->work, WORK_BUILD);
	if (builder->lock < 0 || work_create(work, req->work) || check_input(work, req->source) ||
	    check_input(work, builder->kb.kernel.dir) ||
	    (req->profile && check_input(work, req->profile)) || private_open(private, work) ||
	    products_prepare(work, private))
		return -1;
	mirror_remove_links(private_path(private, "obj"));
	return aside_restore(private) ?:
	       kbuild_prepare(&builder->kb, work->dir, private_path(private, "runtime"));
}

/* Read the modules that Kbuild made in @dir, with units named below @object_dir. */
int builder_read_modules(struct builder *builder, const char *dir, const char *object_dir)
{
	char *text __scoped = try_read_text(path_of("%s/modules.order", dir));
	char *rest = text, *line;

	while ((line = strsep(&rest, "\n")) && *line) {
		char *path __scoped = path_suffix(*line == '/' ? line : path_of("%s/%s", dir, line),
						  ".ko");

		if (binary_read(&builder->binaries, path, object_dir))
			return -1;
	}
	return 0;
}

/* Return how many files the binaries measure, or -1. The arguments are as for survey(). */
ssize_t builder_survey(struct builder *builder, const char *dir, const char *shown)
{
	const char *copies = private_path(&builder->private, "obj");
	struct binary *binary;
	size_t files = 0;

	vec_for_each(binary, &builder->binaries) {
		if (builder->req->mode->raw && survey(binary, dir, shown, copies))
			return -1;
		if (!builder->req->mode->raw && path_below(dir, copies))
			survey_units(binary, dir, shown, copies, work_path(&builder->work, "obj"));
		if (binary->units.len && ends_with(binary->path, ".ko"))
			survey_rest(binary, dir, copies);
		files += binary->nr_measured;
	}
	return (ssize_t)files;
}

static void print_binary(const struct builder *builder, const struct binary *binary)
{
	if (ends_with(binary->path, ".ko"))
		printf("%s/modules/%s: ", builder->work.dir, path_base(binary->path));
	else
		printf("%s: ", binary->path);
	if (builder->req->profile)
		printf("optimised");
	else
		printf("%zu file%s measured", binary->nr_measured,
		       binary->nr_measured == 1 ? "" : "s");
	printf(", build ID %s\n", binary->id);
}

/* Make the binaries the latest. A module folder's, compiled in @copy, count even without units. */
int builder_record(struct builder *builder, const char *source, const char *copy)
{
	struct evidence evidence __scoped_evidence = {};
	struct vec shared __scoped_items = {};
	const struct origin origin = {
		.kernel = &builder->kb.kernel,
		.source = source,
		.copy = copy,
		.copies = private_path(&builder->private, "obj"),
		.objects = work_path(&builder->work, "obj"),
		.mode = builder->req->mode,
		.clang = llvm_major(builder->kb.clang.version),
		.llvm_dir = builder->kb.llvm_dir,
		.evidence = &evidence,
		.shared = &shared,
	};
	const struct binary *binary;

	if (work_make_way(&builder->work, &origin))
		return -1;
	evidence_gather(&evidence, origin.kernel, builder->kb.clang.banner, source);
	if (!copy)
		survey_shared(&shared, &builder->binaries, origin.kernel->dir);
	vec_for_each(binary, &builder->binaries) {
		if (!copy && !binary->nr_measured)
			continue;
		if (work_add(&builder->work, &origin, binary))
			return -1;
		print_binary(builder, binary);
	}
	unlink(work_path(&builder->work, "modules/kerncov.ko"));
	return work_save(&builder->work);
}

void builder_close(struct builder *builder)
{
	binaries_free(&builder->binaries);
	work_close(&builder->work);
	kbuild_close(&builder->kb);
	private_close(&builder->private);
	close_scoped(&builder->lock);
}
