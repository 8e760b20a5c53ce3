// SPDX-License-Identifier: GPL-2.0
/* Reading the work folder. Nothing in it names the folder's own place, so it can be moved. */
#include "lib/error.h"
#include "lib/file.h"
#include "lib/record.h"
#include "lib/text.h"
#include "work/work.h"

char *work_notes(const struct work *work, const struct build *build, const char *unit)
{
	char *notes __scoped = path_suffix(unit, ".gcno");

	return format("%s/builds/%s/gcov%s", work->dir, build->id, notes);
}

/* The copy of a binary that has a coverage mapping. */
char *work_binary(const struct work *work, const struct build *build)
{
	return format("%s/builds/%s/binary", work->dir, build->id);
}

/* Where the folder @dir of a build of @source would keep the text of the file @path. */
char *kept_source(const char *dir, const char *source, const char *path)
{
	const char *rest = path_below(path, source);

	return rest ? format("%s/source%s", dir, rest) : format("%s/linked%s", dir, path);
}

/* Where the source file @path is kept as it was compiled, if it is. */
char *work_source(const struct work *work, const struct build *build, const char *path)
{
	return kept_source(path_of("%s/builds/%s", work->dir, build->id), build->source, path);
}

static int compare_links(const void *a, const void *b)
{
	const struct source_link *x = *(void **)a, *y = *(void **)b;

	return strcmp(x->name, y->name);
}

/* The file that @name led to when @build was compiled, or NULL if no link was on its way. */
const char *link_target(const struct build *build, const char *name)
{
	const struct source_link wanted = { name }, *key = &wanted, **found;

	if (!build->links.len)
		return NULL;
	found = bsearch(&key, build->links.at, build->links.len, sizeof(void *), compare_links);
	return found ? (*found)->target : NULL;
}

/* Whether @path is one of the files that hold the builds, which no output may replace. */
bool work_keeps(const struct work *work, const char *path)
{
	static const char *const parts[] = { WORK_INDEX, "builds", "kernel", "modules" };

	for (size_t i = 0; work->dir && i < ARRAY_SIZE(parts); i++) {
		if (is_within(path, work_path(work, parts[i])))
			return true;
	}
	return false;
}

/* @build then points into @text. */
static void parse_info(struct build *build, char *text, struct arena *arena)
{
	const char *link = NULL;
	char *key, *value;

	build->mode = find_mode("gcov");
	build->alias = "/";
	build->subfolder = "";
	while (next_record(&text, &key, &value)) {
		if (!strcmp(key, "name"))
			build->name = value;
		else if (!strcmp(key, "file"))
			build->file = path_base(value);
		else if (!strcmp(key, "source"))
			build->source = value;
		else if (!strcmp(key, "subfolder"))
			build->subfolder = value;
		else if (!strcmp(key, "clang"))
			build->clang = (int)strtol(value, NULL, 10);
		else if (!strcmp(key, "llvm"))
			build->llvm_dir = value;
		else if (!strcmp(key, "compiler"))
			build->evidence.compiler = value;
		else if (!strcmp(key, "config"))
			build->evidence.config = value;
		else if (!strcmp(key, "revision"))
			build->evidence.revision = value;
		else if (!strcmp(key, "rest"))
			build->rest = value;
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
		else if (!strcmp(key, "shared"))
			vec_add(&build->shared, value);
		else if (!strcmp(key, "links"))
			build->links_listed = true;
		else if (!strcmp(key, "link"))
			link = value;
		else if (!strcmp(key, "target") && link && *value == '/')
			vec_add(&build->links,
				arena_copy(arena, &(struct source_link){ link, value },
					   sizeof(struct source_link)));
	}
	vec_sort(&build->links, compare_links);
}

/* Return NULL for a build that is not here. For one thread at a time. */
const struct build *work_build(struct work *work, const char *id)
{
	struct build *build = dict_get(&work->builds, id);
	struct blob info;

	if (build || !work->dir || !*id || id[strspn(id, "0123456789abcdef")] ||
	    try_read_file(path_of("%s/builds/%s/info", work->dir, id), &info))
		return build;

	build = arena_alloc(&work->arena, 1, sizeof(*build));
	parse_info(build, arena_keep(&work->arena, info.data), &work->arena);
	arena_keep(&work->arena, build->kernel_dirs.at);
	arena_keep(&work->arena, build->units.at);
	arena_keep(&work->arena, build->unmeasured.at);
	arena_keep(&work->arena, build->skipped.at);
	arena_keep(&work->arena, build->shared.at);
	arena_keep(&work->arena, build->links.at);
	if (!build->name || !build->file || !build->source || !build->mode)
		return NULL;
	build->id = arena_text(&work->arena, id);
	dict_put(&work->builds, id, build);
	return build;
}

const struct build *work_latest(const struct work *work, const char *name)
{
	const struct build *build;

	vec_for_each(build, &work->latest) {
		if (!strcmp(build->name, name))
			return build;
	}
	return NULL;
}

/* Fill in the zeroed @work. If @dir is not a work folder, that is no error, and it stays zeroed. */
int work_open(struct work *work, const char *dir)
{
	const char *path = path_of("%s/" WORK_INDEX, dir);
	const struct build *build;
	struct blob index;
	char *key, *value;

	if (!is_file(path))
		return 0;
	work->dir = arena_keep(&work->arena, path_absolute(dir));
	if (!work->dir || read_file(path, &index))
		return -1;

	arena_keep(&work->arena, index.data);
	while (next_record(&index.data, &key, &value)) {
		if (!strcmp(key, "format") && strcmp(value, WORK_VERSION))
			return fail("%s has format %s; use the newer kerncov that wrote it", path,
				    value);
		if (!strcmp(key, "kdir"))
			work->kdir = value;
		else if (!strcmp(key, "release"))
			work->release = value;

		build = strcmp(key, "latest") ? NULL : work_build(work, value);
		if (build)
			vec_add(&work->latest, build);
	}
	return 0;
}

void work_close(struct work *work)
{
	vec_release(&work->latest);
	dict_free(&work->builds);
	arena_free(&work->arena);
	*work = (struct work){};
}
