// SPDX-License-Identifier: GPL-2.0
/* The work folder. Nothing in it names the folder's own place, so it can be moved. */
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>

#include "format/gcno.h"
#include "work/work.h"
#include "lib/legacy.h"

#define WORK_VERSION	"1"

char *work_path(const struct work *work, const char *name)
{
	return format("%s/%s", work->dir, name);
}

static char *build_path(const struct work *work, const char *id, const char *name)
{
	return format("%s/builds/%s/%s", work->dir, id, name);
}

char *work_notes(const struct work *work, const struct build *build, const char *unit)
{
	return build_path(work, build->id, format("gcov%s", path_suffix(unit, ".gcno")));
}

/* The copy of a binary that has a coverage mapping. */
char *work_binary(const struct work *work, const struct build *build)
{
	return build_path(work, build->id, "binary");
}

/* Where the source file @path is kept as it was compiled, or NULL if it is not of the kind. */
char *work_source(const struct work *work, const struct build *build, const char *path)
{
	const char *rest = path_below(path, build->source);

	return rest ? build_path(work, build->id, format("source%s", rest)) : NULL;
}

/* Return NULL for a build that is not here. */
struct build *work_build(const struct work *work, const char *id)
{
	struct build *build = xcalloc(1, sizeof(*build));
	char *key, *value;
	struct blob info;

	if (!work->dir || id[strspn(id, "0123456789abcdef")] ||
	    try_read_file(build_path(work, id, "info"), &info))
		return NULL;

	build->id = id;
	build->mode = find_mode("gcov");
	build->alias = "/";
	while (next_record(&info.data, &key, &value)) {
		if (!strcmp(key, "name"))
			build->name = value;
		else if (!strcmp(key, "file"))
			build->file = path_base(value);
		else if (!strcmp(key, "source"))
			build->source = value;
		else if (!strcmp(key, "clang"))
			build->clang = (int)strtol(value, NULL, 10);
		else if (!strcmp(key, "kernel"))
			vec_add(&build->kernel_dirs, value);
		else if (!strcmp(key, "unit"))
			vec_add(&build->units, value);
		else if (!strcmp(key, "mode"))
			build->mode = find_mode(value);
		else if (!strcmp(key, "alias"))
			build->alias = value;
		else if (!strcmp(key, "unmeasured"))
			vec_add(&build->unmeasured, value);
		else if (!strcmp(key, "skipped"))
			vec_add(&build->skipped, value);
	}
	return build->name && build->file && build->source && build->mode ? build : NULL;
}

struct build *work_latest(const struct work *work, const char *name)
{
	struct build *build;

	vec_for_each(build, &work->latest) {
		if (!strcmp(build->name, name))
			return build;
	}
	return NULL;
}

/* Return false, and an empty @work, if @dir is not a work folder. */
bool work_open(struct work *work, const char *dir)
{
	char *path = format("%s/" WORK_INDEX, dir), *text, *key, *value;
	struct build *build;

	*work = (struct work){};
	if (!is_file(path))
		return false;

	work->dir = path_absolute(dir);
	text = must_read(path).data;
	while (next_record(&text, &key, &value)) {
		if (!strcmp(key, "format") && strcmp(value, WORK_VERSION))
			errx(1, "%s has format %s; use the newer kerncov that wrote it",
			     escape(path), escape(value));
		else if (!strcmp(key, "kdir"))
			work->kdir = value;
		else if (!strcmp(key, "release"))
			work->release = value;

		build = strcmp(key, "latest") ? NULL : work_build(work, value);
		if (build)
			vec_add(&work->latest, build);
	}
	return true;
}

void work_save(const struct work *work)
{
	const struct build *build;
	struct output out;

	output_open(&out, work_path(work, WORK_INDEX));
	put_record(out.file, "format", WORK_VERSION);
	put_record(out.file, "kdir", work->kdir);
	put_record(out.file, "release", work->release);
	vec_for_each(build, &work->latest)
		put_record(out.file, "latest", build->id);
	output_close(&out);
}

/* Open or make a work folder, and keep other builds out of it until this one exits. */
void work_create(struct work *work, const char *dir)
{
	int lock;

	make_dirs(dir);
	lock = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0 || flock(lock, LOCK_EX))
		err(1, "cannot lock %s", escape(dir));
	if (work_open(work, dir))
		return;

	/* Builds delete files here. */
	if (list_dir(dir).len)
		errx(1, "%s is not empty and not a work folder; name another with -w", escape(dir));
	work->dir = path_absolute(dir);
	work_save(work);
	write_file(work_path(work, ".gitignore"), "*\n", 2);
}

static void retire(struct work *work, const struct build *old)
{
	struct vec rest = {};
	struct build *build;

	unlink(format("%s/modules/%s", work->dir, old->file));
	vec_for_each(build, &work->latest) {
		if (build != old)
			vec_add(&rest, build);
	}
	work->latest = rest;
}

/* Make way for a build of @source for @kdir: drop its last result, and any other kernel's. */
void work_retire(struct work *work, const char *kdir, const char *source)
{
	bool other_kernel = work->kdir && strcmp(work->kdir, kdir);
	struct vec before = work->latest;
	const struct build *build;

	vec_for_each(build, &before) {
		if (other_kernel || !strcmp(build->source, source))
			retire(work, build);
	}
	if (other_kernel) {
		remove_tree(work_path(work, "modules"));
		remove_tree(work_path(work, "kernel"));
	}
	work->kdir = kdir;
}

/* Keep the module's files that @notes names, so that reports show the text that was compiled. */
static void keep_sources(const struct work *work, const struct build *build, const char *notes,
			 const char *source_copy)
{
	const char *name;
	struct gcno gcno;

	if (gcno_parse(&gcno, must_read(notes)))
		errx(1, "%s is not in a format that kerncov knows", escape(notes));
	vec_for_each(name, &gcno.files) {
		char *path = path_clean(*name == '/' ? name :
					format("%s/%s", build->source, name));
		char *kept = work_source(work, build, path), *compiled;

		if (!kept || is_file(kept))
			continue;
		compiled = format("%s%s", source_copy, path_below(path, build->source));
		if (is_file(compiled))
			copy_file(compiled, kept);
	}
	gcno_free(&gcno);
}

/* With no notes to say which files were compiled, keep all that may have been. */
static void keep_all_sources(const char *from, const char *to)
{
	struct vec names = list_dir(from);
	const char *name;

	vec_for_each(name, &names) {
		char *path = format("%s/%s", from, name), ignored;

		if (readlink(path, &ignored, 1) >= 0)
			continue;
		if (is_dir(path))
			keep_all_sources(path, format("%s/%s", to, name));
		else if (!ends_with(name, ".mod.c") && !fnmatch("*.@(c|h|inc)", name, FNM_EXTMATCH))
			copy_file(path, format("%s/%s", to, name));
	}
}

/*
 * Record @binary as the latest of its name. The caller has filled in @build's
 * source, mode, alias, clang and kernel_dirs.
 * @source_copy is NULL for a kernel tree.
 */
void work_add(struct work *work, struct build *build, const struct binary *binary,
	      const char *source_copy)
{
	const struct build *old = work_latest(work, binary->name);
	const char *text;
	struct output out;

	build->id = binary->id;
	build->name = binary->name;
	build->file = path_base(binary->path);
	remove_tree(build_path(work, build->id, "source"));
	vec_for_each(text, &binary->units) {
		char *notes = path_suffix(text, ".gcno"), *unit = path_clean(text);

		vec_add(&build->units, unit);
		copy_file(notes, work_notes(work, build, unit));
		if (source_copy)
			keep_sources(work, build, notes, source_copy);
	}

	if (build->mode->mapped)
		copy_file(binary->path, work_binary(work, build));
	if (build->mode->mapped && source_copy)
		keep_all_sources(source_copy, build_path(work, build->id, "source"));

	make_dirs(build_path(work, build->id, "."));
	output_open(&out, build_path(work, build->id, "info"));
	put_record(out.file, "name", build->name);
	put_record(out.file, "file", build->file);
	put_record(out.file, "source", build->source);
	put_record(out.file, "mode", build->mode->name);
	put_record(out.file, "alias", build->mode->mapped ? build->alias : NULL);
	put_record(out.file, "clang", format("%d", build->clang));
	vec_for_each(text, &build->kernel_dirs)
		put_record(out.file, "kernel", text);
	vec_for_each(text, &build->units)
		put_record(out.file, "unit", text);
	vec_for_each(text, &binary->unmeasured)
		put_record(out.file, "unmeasured", text);
	vec_for_each(text, &binary->skipped)
		put_record(out.file, "skipped", text);
	output_close(&out);

	if (old)
		retire(work, old);
	if (ends_with(build->file, ".ko"))
		copy_file(binary->path, format("%s/modules/%s", work->dir, build->file));
	vec_add(&work->latest, build);
}
