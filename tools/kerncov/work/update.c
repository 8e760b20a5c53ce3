// SPDX-License-Identifier: GPL-2.0
/* Making a work folder, and recording builds in it. */
#include "lib/error.h"
#include "lib/file.h"
#include "lib/output.h"
#include "lib/record.h"
#include "lib/text.h"
#include "work/keep.h"
#include "work/update.h"

/* In builds/, a build has this for its ID until it is whole. */
#define UNFINISHED	"new"

int work_save(const struct work *work)
{
	const struct build *build;
	struct output out;

	if (output_open(&out, work_path(work, WORK_INDEX)))
		return -1;
	put_record(out.file, "format", WORK_VERSION);
	put_record(out.file, "kdir", work->kdir);
	put_record(out.file, "release", work->release);
	vec_for_each(build, &work->latest)
		put_record(out.file, "latest", build->id);
	return output_close(&out);
}

/* Like work_open(), but make the folder @dir a work folder if it is empty. */
int work_create(struct work *work, const char *dir)
{
	struct vec names __scoped_items = {};
	const char *name;

	/* In this order, since another run may be doing the same. */
	if (try_list_dir(dir, &names))
		return fail_errno("cannot read %s", dir);
	if (work_open(work, dir))
		return -1;
	if (work->dir)
		return 0;

	/* Builds delete files here. */
	vec_for_each(name, &names) {
		if (!is_temp_file(name))
			return fail("%s is not empty and not a work folder; name another with -w",
				    dir);
	}
	work->dir = arena_keep(&work->arena, path_absolute(dir));
	if (!work->dir || work_save(work))
		return -1;
	return write_file(work_path(work, ".gitignore"), "*\n", 2);
}

/* Make @old, if there is one, no longer the latest of its name. It stays for its captures. */
static void retire(struct work *work, const struct build *old)
{
	const struct build *build;
	struct vec rest = {};

	if (!old)
		return;
	unlink(path_of("%s/modules/%s", work->dir, old->file));
	vec_for_each(build, &work->latest) {
		if (build != old)
			vec_add(&rest, build);
	}
	vec_release(&work->latest);
	work->latest = rest;
}

static int leave_kernel(struct work *work, const struct origin *origin, const char *release)
{
	struct vec others __scoped_items = {};
	const char *source;

	notice("%s was for kernel %s in %s, and is now for %s in %s", work->dir, work->release,
	       work->kdir, release, origin->kernel->dir);
	while (work->latest.len) {
		const struct build *build = work->latest.at[0];

		if (strcmp(build->source, origin->source))
			vec_add_new(&others, build->source);
		retire(work, build);
	}
	vec_for_each(source, &others)
		notice("'run' no longer has what was built from %s for the old kernel", source);
	return remove_tree(work_path(work, "modules")) ?: remove_tree(work_path(work, "kernel"));
}

/* Before work_add(): drop the last result of the same source, and any other kernel's. */
int work_make_way(struct work *work, const struct origin *origin)
{
	const char *release = arena_keep(&work->arena, kernel_release(origin->kernel));
	const char *kdir = origin->kernel->dir;

	if (!release)
		return -1;
	if (work->kdir && work->release &&
	    (strcmp(work->kdir, kdir) || strcmp(work->release, release)) &&
	    leave_kernel(work, origin, release))
		return -1;
	for (size_t i = work->latest.len; i--;) {
		const struct build *build = work->latest.at[i];

		if (!strcmp(build->source, origin->source))
			retire(work, build);
	}
	work->kdir = arena_text(&work->arena, kdir);
	work->release = release;
	if (!origin->copy && remove_tree(work_path(work, "kernel")))
		return -1;
	return copy_file(path_of("%s/.config", kdir), work_path(work, "kernel/config"));
}

static int write_build(const char *dir, const struct origin *origin, const struct binary *binary)
{
	struct output out __scoped_output = {};
	const char *text;

	if (make_dirs(dir) || output_open(&out, path_of("%s/info", dir)))
		return -1;
	put_record(out.file, "name", binary->name);
	put_record(out.file, "file", path_base(binary->path));
	put_record(out.file, "source", origin->source);
	if (*make_dir_of(origin, binary))
		put_record(out.file, "subfolder", make_dir_of(origin, binary));
	put_record(out.file, "mode", origin->mode->name);
	if (origin->mode->mapped)
		put_record(out.file, "alias",
			   origin->copy ? path_below(origin->copy, origin->copies) :
					  origin->source);
	fprintf(out.file, "clang %d\n", origin->clang);
	put_record(out.file, "llvm", origin->llvm_dir);
	put_record(out.file, "compiler", origin->evidence->compiler);
	put_record(out.file, "config", origin->evidence->config);
	put_record(out.file, "revision", origin->evidence->revision);
	put_record(out.file, "rest", binary->rest);
	put_record(out.file, "kernel", origin->kernel->dir);
	put_record(out.file, "kernel", origin->kernel->source);
	vec_for_each(text, &binary->units) {
		char *unit __scoped = path_clean(text);

		put_record(out.file, "unit", unit);
	}
	vec_for_each(text, &binary->unmeasured)
		put_record(out.file, "unmeasured", text);
	vec_for_each(text, &binary->skipped)
		put_record(out.file, "skipped", text);
	vec_for_each(text, origin->shared)
		put_record(out.file, "shared", text);
	return keep_files(dir, origin, binary, out.file) ?: output_close(&out);
}

/* Record @binary as the latest of its name. work_save() makes that last. */
int work_add(struct work *work, const struct origin *origin, const struct binary *binary)
{
	const char *dir = work_path(work, "builds/" UNFINISHED), *file = path_base(binary->path);
	const char *final = path_of("%s/builds/%s", work->dir, binary->id);
	const struct build *build;

	if (remove_tree(dir) || write_build(dir, origin, binary) || remove_tree(final))
		return -1;
	if (rename(dir, final))
		return fail_errno("cannot create %s", final);

	dict_put(&work->builds, binary->id, NULL);
	build = work_build(work, binary->id);
	if (!build)
		return fail("cannot read %s/info", final);
	retire(work, work_latest(work, binary->name));
	vec_add(&work->latest, build);
	if (!ends_with(file, ".ko"))
		return 0;
	return copy_file(binary->path, path_of("%s/modules/%s", work->dir, file));
}
