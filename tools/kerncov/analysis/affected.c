// SPDX-License-Identifier: GPL-2.0
/*
 * The measured code that a patch affects, whether it is still to be applied or
 * is in that code already. In doubt this takes more: a needless test costs less
 * than a missed one.
 */
#include <fnmatch.h>

#include "analysis/which.h"
#include "lib/error.h"
#include "lib/path.h"

static bool is_prose(const char *path)
{
	static const char *const names[] = {
		"*.rst", "*.md", "README", "COPYING", "LICENSE", "MAINTAINERS",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!fnmatch(names[i], path_base(path), 0))
			return true;
	}
	return false;
}

/* Where both sides are found, trust the one that is in its place, and then the longer one. */
static bool is_likelier(const struct landing *a, const struct landing *b)
{
	return (COMPARE(!!a->source, !!b->source) ?: COMPARE(b->shifted, a->shifted) ?:
		COMPARE(a->nr_same, b->nr_same)) > 0;
}

static void want_text(struct question *q, const struct source *source,
		      const struct patched_file *file)
{
	struct landing old __scoped_landing = {}, new __scoped_landing = {};

	land(&old, source, file, BEFORE);
	land(&new, source, file, AFTER);
	if (old.source || new.source)
		want_changes(q, is_likelier(&old, &new) ? &old : &new, file->path[AFTER]);
	else
		want_every_test(q, "the patch neither applies to %s as it was measured, nor is in it",
				source->path);
}

/* Work folders may have built different texts of a file. Return whether @sources has it. */
static bool want_texts(struct question *q, const struct vec *sources,
		       const struct patched_file *file)
{
	const struct source *fits[] = {
		fit_patch(q->report, sources, file, BEFORE).source,
		fit_patch(q->report, sources, file, AFTER).source,
	};
	const struct source *source;

	vec_for_each(source, sources) {
		if ((fits[BEFORE] && !strcmp(source->path, fits[BEFORE]->path)) ||
		    (fits[AFTER] && !strcmp(source->path, fits[AFTER]->path)))
			want_text(q, source, file);
	}
	return fits[BEFORE] || fits[AFTER];
}

static void want_file(struct question *q, const struct patched_file *file)
{
	const char *path = file->path[AFTER];

	if (is_prose(path) && is_prose(file->path[BEFORE]) && file->shown != SHOWS_SUBMODULE)
		notice("%s is documentation, so no test is chosen for it", path);
	else if (file->shown)
		want_every_test(q, "the patch does not show how %s changes", path);
	else if (file->created || file->copied || file->removed || is_renamed(file))
		want_every_test(q, "%s is %s", path, file->removed ? "removed" :
				is_renamed(file) ? "renamed" : "new");
	else if (!file->lines.len && is_c_file(path))
		notice("only the mode of %s changes, so no test is chosen for it", path);
	else if (!file->lines.len || (!want_texts(q, &q->report->cov->sources, file) &&
				      !want_texts(q, &q->report->headers, file)))
		want_every_test(q, "%s changes, and has no measured code", path);
}

void want_patch(struct question *q, const struct patch *patch)
{
	const struct patched_file *file;

	q->of_patch = true;
	find_headers(q->report, patch);
	vec_for_each(file, &patch->files)
		want_file(q, file);
}
