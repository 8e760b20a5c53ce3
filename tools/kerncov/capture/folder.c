// SPDX-License-Identifier: GPL-2.0
/* List the files below a folder. Links are followed, and what two names lead to is listed once. */
#include <sys/stat.h>

#include "capture/input.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

struct walk {
	struct input *input;
	const char *top;
	struct dict seen;	/* by real path */
	struct vec links;	/* names; they come last, so that a file keeps its own name */
};

/* Add the file @path as @name. Nothing is read yet. */
void add_loose_file(struct input *input, const char *path, const char *name)
{
	char *clean __scoped = path_clean(name), *dir __scoped = path_dir(path);
	struct member *member = input_add(input, clean);
	char *real __scoped = NULL;
	char target[PATH_MAX];
	ssize_t size;

	member->path = arena_text(&input->arena, path);
	size = ends_with(name, ".gcno") ? readlink(path, target, sizeof(target) - 1) : 0;
	if (size <= 0)
		return;
	target[size] = '\0';
	real = realpath(dir, NULL);
	member->link = *target == '/' ? arena_text(&input->arena, target) :
		       arena_format(&input->arena, "%s/%s", real ?: dir, target);
}

static void add_file(struct walk *walk, const char *name)
{
	char *path __scoped = format("%s%s", walk->top, name);

	add_loose_file(walk->input, path, name);
}

static void add_files_in(struct walk *walk, const char *name)
{
	struct vec bases __scoped_items = {};
	const char *base;

	try_list_dir(path_of("%s%s", walk->top, name), &bases);
	vec_for_each(base, &bases) {
		if (!is_litter(base))
			add_file(walk, path_of("%s/%s", name, base));
	}
}

/* A work folder can be large, so list only what matters in it. */
static bool list_wrapper(struct walk *walk, const char *name)
{
	for (const struct wrapper *one = wrappers; one < wrappers + ARRAY_SIZE(wrappers); one++) {
		if (!is_file(path_of("%s%s/%s", walk->top, name, one->marker)))
			continue;
		add_file(walk, path_of("%s/%s", name, one->marker));
		if (strcmp(one->marker, one->capture))
			add_file(walk, path_of("%s/%s", name, one->capture));
		if (one->tests)
			add_files_in(walk, path_of("%s/%s", name, one->tests));
		return true;
	}
	return false;
}

/* List the file or folder that is @name below the top, and whose real path is @real. */
static const char *list(struct walk *walk, const char *name, const char *real, bool folder)
{
	struct vec bases __scoped_items = {};
	const char *base, *problem = NULL;

	if (dict_get(&walk->seen, real))
		return NULL;
	dict_put(&walk->seen, real, walk);
	if (!folder)
		add_file(walk, name);
	if (!folder || list_wrapper(walk, name))
		return NULL;
	if (try_list_dir(real, &bases))
		return problem_text("has %s%s, which cannot be read: %s", walk->top, name,
				    strerror(errno));

	vec_for_each(base, &bases) {
		char *inner __scoped = format("%s/%s", name, base);
		char *path __scoped = format("%s/%s", strcmp(real, "/") ? real : "", base);
		struct stat st = {};

		if (problem || is_litter(base))
			continue;
		lstat(path, &st);
		if (S_ISLNK(st.st_mode) && !ends_with(base, ".gcno"))
			vec_add(&walk->links, steal(inner));
		else
			problem = list(walk, inner, path, S_ISDIR(st.st_mode));
	}
	return problem;
}

/* A link to a folder around the top, or to a kernel's source, does not lead to results. */
static bool leads_away(const char *real, const char *top)
{
	return path_below(top, real) || is_file(path_of("%s/include/linux/kconfig.h", real));
}

const char *read_folder(struct input *input, const char *dir)
{
	char *top __scoped = realpath(dir, NULL);
	struct walk walk = { input, dir };
	const char *problem, *name;

	if (!top)
		return problem_text("cannot be read: %s", strerror(errno));
	problem = list(&walk, "", top, true);
	vec_for_each(name, &walk.links) {
		char *real __scoped = realpath(path_of("%s%s", dir, name), NULL);

		if (problem || (real && dict_get(&walk.seen, real)))
			continue;
		if (!real || leads_away(real, top))
			add_file(&walk, name);
		else
			problem = list(&walk, name, real, is_dir(real));
	}
	vec_free(&walk.links);
	dict_free(&walk.seen);
	return problem;
}
