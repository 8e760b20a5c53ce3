// SPDX-License-Identifier: GPL-2.0
/* Find the source files that notes name. */
#include "builtin/builtin.h"
#include "coverage/coverage.h"
#include "lib/legacy.h"

#define MISSING_SHOWN	5

/* Take the value of a --map. */
void add_map(struct coverage *cov, const char *map)
{
	if (*map != '/' || !strchr(map, '='))
		usage_error("--map takes OLD=NEW, where OLD is an absolute path");
	vec_add(&cov->maps, map);
}

/* One with the same settings and no sources, for part of the same data. */
struct coverage coverage_like(const struct coverage *cov)
{
	return (struct coverage){
		.work = cov->work, .maps = cov->maps, .headers = cov->headers, .named = cov->named,
		.quiet = true,
	};
}

/* @path after the first --map that fits it. */
char *apply_maps(const struct coverage *cov, const char *path)
{
	const char *map;

	vec_for_each(map, &cov->maps) {
		const char *to = strchr(map, '=') + 1;
		const char *from = path_clean(format("%.*s", (int)(to - 1 - map), map));
		const char *rest = path_below(path, from);

		if (rest)
			return path_clean(format("%s/%s/%s", *to == '/' ? "" : path_absolute("."),
						 to, rest));
	}
	return format("%s", path);
}

/* A relative name is from the compiler's folder, which notes do not state. */
static char *resolve(const struct coverage *cov, const struct choice *choice, const char *name)
{
	const struct build *build = choice->build;
	struct vec dirs = {};
	const char *dir;

	if (*name == '/')
		return path_clean(name);

	/* Kbuild compiles in the kernel's folder, or since Linux 6.13 in a module's own. */
	if (build && build->kernel_dirs.len) {
		if (!vec_has(&build->kernel_dirs, build->source) && !after(name, "./include/") &&
		    !after(name, "./arch/"))
			vec_add(&dirs, build->source);
		vec_add(&dirs, build->kernel_dirs.at[0]);
	}
	for (dir = path_dir(choice->unit->path); strcmp(dir, "/"); dir = path_dir(dir))
		vec_add(&dirs, dir);
	/* Counts are often copied into the tree that they are from. */
	for (dir = choice->unit->dir; dir && strcmp(dir, "/"); dir = path_dir(dir))
		vec_add(&dirs, dir);
	vec_add(&dirs, "/");

	vec_for_each(dir, &dirs) {
		char *path = path_clean(format("%s/%s", dir, name));

		if (is_file(apply_maps(cov, path)))
			return path;
	}
	return path_clean(format("%s/%s", (char *)dirs.at[0], name));
}

static bool is_kernel_root(struct coverage *cov, const struct build *build, const char *dir)
{
	const char *known = dict_get(&cov->kernel_roots, dir), *here;

	if (build && vec_has(&build->kernel_dirs, dir))
		return true;
	if (!known) {
		here = apply_maps(cov, dir);
		known = is_file(format("%s/include/linux/kconfig.h", here)) ||
			is_file(format("%s/include/generated/autoconf.h", here)) ? "y" : "";
		dict_put(&cov->kernel_roots, dir, (void *)known);
	}
	return *known;
}

/* Whether @path is under a kernel's include/ or arch/<arch>/include/. */
static bool is_kernel_header(struct coverage *cov, const struct build *build, const char *path)
{
	for (const char *at = path; (at = strstr(at, "/include/")); at++) {
		char *dir = format("%.*s", (int)(at - path), path);

		if (ends_with(path_dir(dir), "/arch"))
			dir = path_dir(path_dir(dir));
		if (is_kernel_root(cov, build, dir))
			return true;
	}
	return false;
}

/* The source that @choice's notes call @name. */
struct source *find_source(struct coverage *cov, const struct choice *choice, const char *name)
{
	char *built = resolve(cov, choice, name), *path = apply_maps(cov, built);
	char *key = format("%zu %s%s", strlen(path), path, choice->test ?: "");
	struct source *source = dict_get(&cov->source_index, key);
	const char *named;

	if (source) {
		free(key);
		free(path);
		free(built);
		return source;
	}
	source = xcalloc(1, sizeof(*source));
	source->path = path;
	source->hidden = !cov->headers && is_kernel_header(cov, choice->build, built);
	vec_for_each(named, &cov->named)
		source->hidden &= !path_ends_in(path, named);
	source->test = choice->test;
	if (choice->build)
		source->kept = work_source(cov->work, choice->build, built);
	if (source->kept && !is_file(source->kept))
		source->kept = NULL;
	vec_add(&cov->sources, source);
	dict_put(&cov->source_index, key, source);
	return source;
}

/* The file to show for @source, or NULL if there is none. */
const char *source_text(const struct source *source)
{
	return source->kept ?: is_file(source->path) ? source->path : NULL;
}

/* Warn of sources that are gone, or that no longer have the lines that were counted. */
void check_sources(const struct coverage *cov)
{
	const struct source *source;
	size_t missing = 0;

	vec_for_each(source, &cov->sources) {
		if (!is_file(source->path)) {
			if (++missing <= MISSING_SHOWN)
				warnx("cannot find %s", escape(source->path));
		} else if (source->kept && files_differ(source->kept, source->path)) {
			warnx("%s has changed since the build; line numbers are those of %s",
			      escape(source->path), escape(source->kept));
		}
	}
	if (missing)
		warnx("%zu source file%s not found; if they have moved, give --map OLD=NEW",
		      missing, missing == 1 ? " was" : "s were");
}
