// SPDX-License-Identifier: GPL-2.0
/* Find the file that the compiler meant by a name. Notes do not state the folder that it ran in. */
#include "coverage/draft.h"
#include "lib/file.h"
#include "lib/text.h"

/* @path after the first --map that fits it. The caller frees it. */
char *moved_path(const struct selection *selection, const char *path)
{
	const char *move;

	vec_for_each(move, &selection->moves) {
		const char *to = strchr(move, '=') + 1, *rest;
		char *from __scoped = path_clean(path_of("%.*s", (int)(to - 1 - move), move));
		char *here __scoped = NULL;

		rest = path_below(path, from);
		if (!rest)
			continue;
		here = *to == '/' ? NULL : realpath(".", NULL);
		return path_clean(path_of("%s/%s/%s", here ?: "", to, rest));
	}
	return xstrdup(path);
}

/* Whether the build had the file @path, as far as can be told now. */
static bool exists(const struct selection *selection, const struct origin *origin, const char *path)
{
	char *moved __scoped = moved_path(selection, path), *kept __scoped = NULL;

	if (is_file(moved) || (origin->build && link_target(origin->build, path)))
		return true;
	kept = origin->build ? work_source(origin->work, origin->build, path) : NULL;
	return kept && is_file(kept);
}

/* The absolute @path, clean unless a ".." in it may follow a link; or NULL if there is no file. */
static char *existing(const struct selection *selection, const struct origin *origin,
		      const char *path)
{
	char *clean __scoped = path_clean(path);

	if (strstr(path, "/../") && exists(selection, origin, path))
		return xstrdup(path);
	return exists(selection, origin, clean) ? steal(clean) : NULL;
}

/* The folder of the file that a unit was compiled from, or NULL. The caller frees it. */
char *unit_source_dir(const struct origin *origin)
{
	const struct build *build = origin->build;
	char *dir __scoped = origin->unit ? path_dir(origin->unit->path) : NULL;
	const char *rest;

	if (!dir || !build || !build->kernel_dirs.len)
		return NULL;
	/* A module's units have the path of its folder, below the work folder's obj/. */
	if (is_tree(build)) {
		rest = path_below(dir, build->kernel_dirs.at[0]);
	} else {
		const char *copy = path_of("/obj%s", build->source);

		rest = strstr(dir, copy);
		rest = rest ? path_below(rest, copy) : NULL;
	}
	return rest ? format("%s%s", build->source, rest) : NULL;
}

/* Add @dir and each folder around it to @dirs. */
static void add_outwards(struct vec *dirs, const char *dir)
{
	for (char *at = xstrdup(dir); at; at = strcmp(at, "/") ? path_dir(at) : NULL)
		vec_add(dirs, at);
}

static char *resolve_relative(const struct selection *selection, const struct origin *origin,
			      const char *name)
{
	const struct build *build = origin->build;
	struct vec dirs __scoped_items = {};
	char *beside = unit_source_dir(origin);
	const char *dir;

	/* Kbuild compiles in the kernel's folder, or since Linux 6.13 in a module's own. */
	if (build && build->kernel_dirs.len) {
		if (!is_tree(build) && !after(name, "./include/") && !after(name, "./arch/"))
			vec_add(&dirs, format("%s%s", build->source, build->subfolder));
		vec_add(&dirs, xstrdup(build->kernel_dirs.at[0]));
	}
	if (beside)
		vec_add(&dirs, beside);
	if (origin->unit) {
		char *object_dir __scoped = path_dir(origin->unit->path);

		add_outwards(&dirs, object_dir);
		/* Counts are often copied into the tree that they are from. */
		add_outwards(&dirs, origin->unit->dir);
	}

	vec_for_each(dir, &dirs) {
		char *path = existing(selection, origin, path_of("%s/%s", dir, name));

		if (path)
			return path;
	}
	return path_clean(path_of("%s/%s", dirs.len ? (char *)dirs.at[0] : "", name));
}

/*
 * @path does not exist. clang puts its own folder before a relative name that it
 * cannot find, as a #line directive gives. Such a name is meant from the source
 * that has the directive, whether or not the file was shipped.
 */
static char *resolve_missing(const struct selection *selection, const struct origin *origin,
			     const char *path)
{
	char *dir __scoped = unit_source_dir(origin), *beside __scoped = NULL;
	const char *in_kernel, *in_source;

	if (!dir)
		return NULL;
	in_kernel = path_below(path, origin->build->kernel_dirs.at[0]);
	in_source = path_below(path, origin->build->source);
	if (is_tree(origin->build) && in_kernel && in_source != in_kernel)
		in_source = NULL;
	if (!in_kernel && !in_source)
		return NULL;
	beside = path_clean(path_of("%s%s", dir, in_source ?: in_kernel));
	if (exists(selection, origin, beside) || (!in_source && !strstr(in_kernel, "/include/")))
		return steal(beside);
	return NULL;
}

/* The absolute path of @name on the build machine, which may hold "..". The caller frees it. */
char *resolve_name(const struct selection *selection, const struct origin *origin, const char *name)
{
	char *path __scoped = NULL;

	if (*name != '/')
		return resolve_relative(selection, origin, name);
	path = path_clean(name);
	return existing(selection, origin, name) ?: resolve_missing(selection, origin, path) ?:
	       steal(path);
}
