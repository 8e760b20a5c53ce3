// SPDX-License-Identifier: GPL-2.0
/* --only and --skip, which exclude whole files. */
#include <fnmatch.h>

#include "analysis/report.h"
#include "lib/error.h"
#include "lib/path.h"
#include "lib/text.h"

#define FILES_NAMED	5

/*
 * A glob matches a file, or a folder that holds it, from any part of its path on.
 * Above the folder that all files share, it must start with a plain name, lest
 * "*test*" match every file of a checkout that is called "testing".
 */
static bool matches(const struct report *report, const char *given, const char *path)
{
	const char *top = path_below(path, report->root ?: report->glob_top) ?: path;
	char *glob __scoped = xstrdup(after(given, "./") ?: given);
	const bool plain = strcspn(glob, "/") <= strcspn(glob, "*?[");

	if (ends_with(glob, "/") && glob[1])
		glob[strlen(glob) - 1] = '\0';
	if (*glob == '/' || after(glob, "*/"))
		return !fnmatch(glob, path, FNM_LEADING_DIR);
	for (const char *at = report->root ? top : path; at; at = strchr(at, '/')) {
		at += *at == '/';
		if ((plain || at >= top) && !fnmatch(glob, at, FNM_LEADING_DIR))
			return true;
	}
	return false;
}

/* The option that excludes @path, or NULL. */
const char *filter_reason(struct report *report, const char *path)
{
	const char *glob;

	vec_for_each(glob, &report->filters->skip) {
		if (matches(report, glob, path))
			return arena_format(&report->arena, "--skip %s", glob);
	}
	vec_for_each(glob, &report->filters->only) {
		if (matches(report, glob, path))
			return NULL;
	}
	return report->filters->only.len ? "not in --only" : NULL;
}

/* How many of the names that the compiler read @source by match @glob. */
static size_t count_matches(const struct report *report, const char *glob,
			    const struct source *source)
{
	const char *path;
	size_t count = 0;

	vec_for_each(path, &source->read_as)
		count += matches(report, glob, path);
	return count;
}

/* Any link's name chooses a source, but it is skipped by one only if it was read by no other. */
static const char *source_reason(struct report *report, const struct source *source)
{
	const char *glob;

	vec_for_each(glob, &report->filters->skip) {
		if (matches(report, glob, source->path) ||
		    count_matches(report, glob, source) == source->read_as.len)
			return arena_format(&report->arena, "--skip %s", glob);
	}
	vec_for_each(glob, &report->filters->only) {
		if (count_matches(report, glob, source))
			return NULL;
	}
	return filter_reason(report, source->path);
}

static void warn_of_idle_globs(const struct report *report, const char *option,
			       const struct vec *globs)
{
	const char *glob;
	struct file *file;

	vec_for_each(glob, globs) {
		bool used = false;

		for_each_file(file, report)
			used = used || matches(report, glob, file->source->path) ||
			       count_matches(report, glob, file->source);
		if (!used)
			notice("%s %s matches no measured file", option, glob);
	}
}

static void name_excluded(struct report *report, const char *reason)
{
	struct vec names __scoped_vec = {};
	char *list __scoped = NULL;
	struct file *file;
	size_t count = 0;

	for_each_file(file, report) {
		if (!strcmp(file->source->excluded ?: "", reason) && ++count <= FILES_NAMED)
			vec_add(&names, short_name(report, file));
	}
	list = vec_join(&names, ", ");
	if (count > FILES_NAMED)
		add_caveat(report, EXCLUDED, "%s and %zu more: %s", list, count - FILES_NAMED,
			   reason);
	else
		add_caveat(report, EXCLUDED, "%s: %s", list, reason);
}

void apply_filters(struct report *report)
{
	struct vec reasons __scoped_items = {};
	struct source *source;
	const char *reason;

	warn_of_idle_globs(report, "--only", &report->filters->only);
	warn_of_idle_globs(report, "--skip", &report->filters->skip);
	vec_for_each(source, &report->cov->sources) {
		source->excluded = source_reason(report, source);
		if (source->excluded)
			vec_add_new(&reasons, source->excluded);
	}
	vec_for_each(reason, &reasons)
		name_excluded(report, reason);
}
