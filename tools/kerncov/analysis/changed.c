// SPDX-License-Identifier: GPL-2.0
/* What each of a patch's files is to a report: measured, of no concern, or a reason to refuse. */
#include "analysis/report.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

static enum file_state refuse(struct report *report, enum file_state state, const char *path,
			      const char *why)
{
	leave_out(report->cov, true, "%s is left out: %s", path, why);
	add_caveat(report, LEFT_OUT, "%s is left out: %s", path, why);
	return state;
}

static enum file_state refuse_unapplied(struct report *report, const char *path,
					const struct source *source)
{
	return refuse(report, STALE, path,
		      path_of("%s was measured as it is before the patch; if the patch is not reversed, build with the patch applied, and run",
			      source->path));
}

/* The absolute path of the patch's file, if it is in a folder around the sources; or NULL. */
static char *place_of(const struct report *report, const char *path)
{
	char *dir __scoped = xstrdup(report->glob_top);

	if (*path == '/')
		return NULL;
	if (report->root)
		return path_clean(path_of("%s/%s", report->root, path));
	for (; strchr(dir, '/'); *strrchr(dir, '/') = '\0') {
		if (!access(path_of("%s/%s", dir, path), F_OK))
			return path_clean(path_of("%s/%s", dir, path));
	}
	return NULL;
}

/* A glob may have more of the path than the patch has. */
static bool is_filtered(struct report *report, const char *path)
{
	char *place __scoped = place_of(report, path);
	const char *by_name = filter_reason(report, path);
	const char *by_place = place ? filter_reason(report, place) : by_name;

	return (by_name && by_place) || after(by_name ?: by_place ?: "", "--skip");
}

static bool holds_counted_file(const struct report *report, const char *folder)
{
	struct file *file;

	for_each_counted_file(file, report) {
		if (strstr(file->source->path, path_of("/%s/", folder)))
			return true;
	}
	return false;
}

/* The patch says that the file has changed, but not how. */
static enum file_state judge_unshown(struct report *report, const struct patched_file *patched,
				     const struct source *source)
{
	const char *path = patched->path[AFTER];
	const bool counted = source ? !source->excluded : holds_counted_file(report, path);

	if (!counted && (source || is_filtered(report, path)))
		return FILTERED;
	if (patched->shown == SHOWS_SUBMODULE) {
		add_caveat(report, NOT_MEASURED,
			   "%s: the patch changes this submodule, but does not show how; use 'git diff --submodule=diff'",
			   path);
		return SUBMODULE;
	}
	if (!counted && (!is_c_file(path) || patched->shown == SHOWS_NAME))
		return NOT_C;
	return refuse(report, NOT_SHOWN, path,
		      patched->shown == SHOWS_BINARY ?
		      "the patch calls it binary; use 'git diff --text' or 'diff -a'" :
		      patched->shown == SHOWS_NAME ? "the patch only names it; use 'diff -N'" :
		      "its patches do not follow one from another; use one 'git diff'");
}

static enum file_state judge_unmeasured(struct report *report, struct changed_file *changed)
{
	const struct patched_file *patched = changed->patched;
	const struct fit header = fit_patch(report, &report->headers, patched, AFTER);
	const struct source *old = header.source;
	const char *path = patched->path[AFTER];

	if (is_filtered(report, path))
		return FILTERED;
	if (!is_c_file(path))
		return NOT_C;
	if (!old && is_renamed(patched))
		old = fit_patch(report, &report->cov->sources, patched, BEFORE).source;
	if (old && is_unapplied(old, patched))
		return refuse_unapplied(report, path, old);
	changed->included = header.source && !header.misfit;
	notice("%s has no measured code, so its added lines are not counted", path);
	add_caveat(report, NOT_MEASURED, "%s: the patch changes it, but it has no measured code",
		   path);
	return UNMEASURED;
}

static enum file_state judge(struct report *report, struct changed_file *changed)
{
	const struct patched_file *patched = changed->patched;
	const struct fit fit = fit_patch(report, &report->cov->sources, patched, AFTER);
	const char *path = patched->path[AFTER];
	bool unapplied;

	if (patched->shown)
		return judge_unshown(report, patched, fit.source);
	if (!fit.source || patched->is_link)
		return judge_unmeasured(report, changed);
	if (fit.source->excluded)
		return FILTERED;
	unapplied = is_unapplied(fit.source, patched);
	if (!unapplied && !fit.misfit) {
		changed->file = file_of(report, fit.source);
		return MEASURED;
	}
	/* It may be an excluded copy of the source, in another folder. */
	if (!path_ends_in(fit.source->path, path) && is_filtered(report, path))
		return FILTERED;
	if (unapplied)
		return refuse_unapplied(report, path, fit.source);
	return refuse(report, STALE, path,
		      path_of("line %u of the patch's version is not that of %s as it was measured; build with the patch applied, and run",
			      fit.misfit, fit.source->path));
}

/* A patch that adds a file, reversed, removes one that was measured. */
static void check_removed(struct report *report, const struct patched_file *patched)
{
	const struct source *source =
		fit_patch(report, &report->cov->sources, patched, BEFORE).source;

	if (!source || source->excluded || !path_ends_in(source->path, patched->path[BEFORE]))
		return;
	/* It may have moved into a folder. */
	for (size_t i = 0; i < report->patch->nr_files; i++) {
		if (report->patch->files[i].file == file_of(report, source))
			return;
	}
	if (is_unapplied(source, patched))
		refuse_unapplied(report, patched->path[BEFORE], source);
}

static bool add_same_lines(const struct patched_file *a, const struct patched_file *b)
{
	for (size_t i = 0; i < a->lines.len && i < b->lines.len; i++) {
		const struct patch_line *x = a->lines.at[i], *y = b->lines.at[i];

		if (x->sign != y->sign || x->number[AFTER] != y->number[AFTER])
			return false;
	}
	return a->lines.len == b->lines.len;
}

/* "diff -r" follows links, and gives a file's change under each name. @seen has the first. */
static bool is_repeated(struct dict *seen, const struct changed_file *changed)
{
	const char *key = path_of("%p", changed->file), *path;
	const struct patched_file *first = dict_get(seen, key);
	const struct source *source = changed->file->source;
	bool is_linked = false;

	if (!first) {
		dict_put(seen, key, changed->patched);
		return false;
	}
	vec_for_each(path, &source->read_as)
		is_linked |= !!strcmp(path, source->path);
	return is_linked && add_same_lines(first, changed->patched);
}

/* Give @report its patch, with each file that is still there and has changed in its text. */
void list_changed_files(struct report *report, const struct patch *patch)
{
	struct patch_coverage *result = arena_alloc(&report->arena, 1, sizeof(*result));
	struct dict seen __scoped_dict = {};
	const struct patched_file *patched;

	report->patch = result;
	result->files = arena_alloc(&report->arena, patch->files.len + 1, sizeof(*result->files));
	find_headers(report, patch);
	vec_for_each(patched, &patch->files) {
		struct changed_file *changed = &result->files[result->nr_files];
		const char *old = patched->path[BEFORE];

		if (patched->removed || !(patched->lines.len || patched->shown || patched->copied))
			continue;
		result->nr_files++;
		changed->patched = patched;
		changed->state = judge(report, changed);
		changed->was_private = patched->copied || (is_renamed(patched) &&
				       (!is_c_file(old) || is_filtered(report, old)));
		if (changed->state == MEASURED && is_repeated(&seen, changed))
			result->files[--result->nr_files] = (struct changed_file){};
	}
	vec_for_each(patched, &patch->files) {
		if (patched->removed && patched->lines.len)
			check_removed(report, patched);
	}
}
