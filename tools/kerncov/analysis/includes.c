// SPDX-License-Identifier: GPL-2.0
/*
 * The headers that the measured units include. Notes name only those that have
 * code, but Kbuild lists all that the compiler read in a .cmd file beside each
 * object. Where no such file is left, the sources' own #include lines must do.
 */
#include "analysis/report.h"
#include "analysis/tokens.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "work/work.h"

struct search {
	struct report *report;
	struct dict wanted;	/* the patch's headers, by their names without folders */
	struct dict seen;	/* objects and headers, by path */
	bool has_lists;
};

/* Where a unit was compiled. */
struct unit_place {
	const struct build *build;	/* or NULL */
	const char *dir;		/* the object's */
	const char *obj_then;		/* the work folder's obj/ during the build, or NULL */
	const char *obj_now;
};

static bool is_new(struct search *search, const char *path)
{
	const bool new = !dict_get(&search->seen, path);

	dict_put(&search->seen, path, search);
	return new;
}

static void add_header(struct search *search, const char *path, const char *kept)
{
	struct arena *arena = &search->report->arena;
	const struct source header = {
		arena_text(arena, path), kept && is_file(kept) ? arena_text(arena, kept) : NULL,
	};

	if (dict_get(&search->wanted, path_base(path)))
		vec_add(&search->report->headers, arena_copy(arena, &header, sizeof(header)));
}

/* Where the build's file @path is now. The caller frees it. */
static char *place_now(const struct search *search, const struct unit_place *unit, const char *path)
{
	const char *rest = unit->obj_then ? path_below(path, unit->obj_then) : NULL;

	return rest ? format("%s%s", unit->obj_now, rest) :
		      moved_path(search->report->cov->selection, path);
}

/* Kbuild compiles in the kernel's folder, or since Linux 6.13 in a module's own. */
static char *resolve(const struct search *search, const struct unit_place *unit, const char *name)
{
	const struct build *build = unit->build;
	char *dir __scoped = xstrdup(unit->dir);

	if (*name == '/')
		return path_clean(name);
	for (; strchr(dir, '/'); *strrchr(dir, '/') = '\0') {
		char *path __scoped = path_clean(path_of("%s/%s", dir, name));
		char *now __scoped = place_now(search, unit, path);

		if (is_file(now))
			return steal(path);
	}
	return path_clean(path_of("%s/%s", build && build->kernel_dirs.len ?
				  (char *)build->kernel_dirs.at[0] : "", name));
}

static void take_listed(struct search *search, const struct unit_place *unit, const char *name)
{
	char *path __scoped = resolve(search, unit, name), *own __scoped = NULL;
	char *now __scoped = place_now(search, unit, path);
	const char *rest = unit->obj_then ? path_below(path, unit->obj_then) : NULL;

	if (!is_new(search, now))
		return;
	/* A module is compiled in a copy of its folder, at the same path below obj/. */
	own = moved_path(search->report->cov->selection, rest ?: path);
	add_header(search, own, now);
}

static void read_list(struct search *search, const struct unit_place *unit, const char *counts)
{
	char *object __scoped = path_suffix(path_base(counts), ".o");
	char *path __scoped = place_now(search, unit, path_of("%s/.%s.cmd", unit->dir, object));
	char *text __scoped = is_new(search, path) ? try_read_text(path) : NULL;
	char *rest = text ? strstr(text, "\ndeps_") : NULL, *line;

	search->has_lists |= !!rest;
	while ((line = strsep(&rest, "\n"))) {
		if (*line != ' ' || !ends_with(line, " \\"))
			continue;
		line[strlen(line) - 2] = '\0';
		line += strspn(line, " ");
		if (dict_get(&search->wanted, path_base(line)))
			take_listed(search, unit, line);
	}
}

/* @counts is the unit's .gcda file. @work and @build may be NULL. */
static void search_unit(struct search *search, const struct work *work, const struct build *build,
			const char *counts)
{
	const char *copy = build ? strstr(counts, path_of("/obj%s/", build->source)) : NULL;
	char *then __scoped = copy ? format("%.*s/obj", (int)(copy - counts), counts) : NULL;
	char *now __scoped = copy ? xstrdup(work_path(work, "obj")) : NULL;
	char *dir __scoped = path_dir(counts);

	read_list(search, &(struct unit_place){ build, dir, then, now }, counts);
}

/* Kbuild's lists have a link's name, and a patch has that of its target. */
static void search_links(struct search *search, const struct work *work, const struct build *build)
{
	const struct source_link *link;

	vec_for_each(link, &build->links) {
		char *path __scoped = moved_path(search->report->cov->selection, link->target);
		char *kept __scoped = work_source(work, build, link->target);

		add_header(search, path, kept);
	}
}

/* The name in an #include, to be freed; or NULL. */
static char *included_by(const char *line)
{
	size_t len = next_token(&line);

	if (*line != '#')
		return NULL;
	line += len;
	len = next_token(&line);
	if (!is_one_of(line, len, " include "))
		return NULL;
	line += len;
	if (!next_token(&line) || !strchr("\"<", *line))
		return NULL;
	return format("%.*s", (int)strcspn(line + 1, "\">"), line + 1);
}

/* The flags are not known, so a header is looked for in each folder around, and its include/. */
static char *find_included(const char *includer, const char *name)
{
	char *dir __scoped = xstrdup(includer);

	while (strchr(dir, '/')) {
		*strrchr(dir, '/') = '\0';
		if (is_file(path_of("%s/%s", dir, name)))
			return path_clean(path_of("%s/%s", dir, name));
		if (*dir && is_file(path_of("%s/include/%s", dir, name)))
			return path_clean(path_of("%s/include/%s", dir, name));
	}
	return NULL;
}

static void read_includes(struct search *search, const struct source *source)
{
	struct listing text __scoped_listing, code __scoped_listing;
	const char *line;

	listing_read(&text, source);
	listing_hide(&code, &text, HIDE_COMMENTS);
	vec_for_each(line, &code.lines) {
		char *name __scoped = included_by(line);
		char *path __scoped = name ? find_included(source->path, name) : NULL;

		if (!path || !is_new(search, path))
			continue;
		add_header(search, path, NULL);
		read_includes(search, &(struct source){ path });
	}
}

/* Fill in @report's headers. */
void find_headers(struct report *report, const struct patch *patch)
{
	const struct coverage *cov = report->cov;
	const struct reported_build *binary;
	struct search search = { report };
	const struct patched_file *file;
	const struct source *source;
	const struct unit *unit;
	const char *counts;

	vec_for_each(file, &patch->files) {
		if (ends_with(file->path[AFTER], ".h") &&
		    !fit_patch(report, &cov->sources, file, AFTER).source)
			dict_put(&search.wanted, path_base(file->path[AFTER]), file);
	}
	if (!search.wanted.len)
		return;
	vec_for_each(binary, &cov->builds) {
		if (!binary->build)
			continue;
		search_links(&search, cov->selection->works.at[binary->work], binary->build);
		vec_for_each(counts, &binary->build->units)
			search_unit(&search, cov->selection->works.at[binary->work], binary->build,
				    counts);
	}
	vec_for_each(unit, &cov->captures->units)
		search_unit(&search, NULL, NULL, unit->path);
	vec_for_each(source, &cov->sources) {
		if (!search.has_lists)
			read_includes(&search, source);
	}
	dict_free(&search.wanted);
	dict_free(&search.seen);
}
