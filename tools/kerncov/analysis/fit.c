// SPDX-License-Identifier: GPL-2.0
/* Reading a patch, and finding the measured source that each of its files means. */
#include "analysis/landing.h"
#include "lib/error.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/unpack.h"

/* Read @patch, which must outlive @selection, and have that ask for its files. */
int read_patch(struct patch *patch, const char *path, struct selection *selection)
{
	const struct patched_file *file;
	const char *problem;
	struct blob blob;

	if (read_unpacked(path, PATCH_LIMIT, &blob))
		return -1;
	problem = patch_parse(patch, blob);
	free(blob.data);
	if (problem)
		return fail("%s %s", strcmp(path, "-") ? path : "the patch", problem);
	if (!patch->files.len)
		notice("the patch is empty");
	vec_for_each(file, &patch->files) {
		vec_add(&selection->named, file->path[AFTER]);
		vec_add(&selection->named, file->path[BEFORE]);
	}
	return 0;
}

bool is_c_file(const char *path)
{
	return ends_with(path, ".c") || ends_with(path, ".h");
}

/* Without its text, a source is taken to fit. */
static struct fit try_source(const struct source *source, const struct patched_file *file,
			     enum side side)
{
	struct listing listing __scoped_listing;
	struct arena arena __scoped_arena = {};
	const struct patch_line *line;
	struct fit fit = { source };

	if (!listing_read(&listing, source))
		return fit;
	file = as_compiled(file, side, &listing, &arena);
	vec_for_each(line, &file->lines) {
		if (!is_on_side(line, side))
			continue;
		fit.nr_lines++;
		if (same_line(line->text, listing_line(&listing, line->number[side])))
			fit.nr_same++;
		else if (line->sign != ' ' && !fit.misfit)
			fit.misfit = line->number[side];
	}
	return fit;
}

/* Prefer a source that has the changed lines, then one with more context, then a short path. */
static bool is_better(struct fit a, struct fit b)
{
	return !b.source || (COMPARE(!a.misfit, !b.misfit) ?: COMPARE(a.nr_same, b.nr_same) ?:
			     COMPARE(strlen(b.source->path), strlen(a.source->path))) > 0;
}

static struct fit fit_name(const struct vec *sources, const struct patched_file *file,
			   enum side side, const char *name)
{
	const struct source *source;
	struct fit best = {};

	vec_for_each(source, sources) {
		struct fit fit;

		if (!is_called(source, name))
			continue;
		fit = try_source(source, file, side);
		if (is_better(fit, best))
			best = fit;
	}
	return best;
}

static bool has_all(struct fit fit)
{
	return fit.nr_lines && fit.nr_same == fit.nr_lines;
}

/*
 * Which of @sources is one @side of @file. If none ends in the file's path, that
 * may have a prefix, or the sources were built in another folder. So ever shorter
 * ends are tried, as with "patch -p", but then only the text can tell: the
 * source must have every line of one side.
 */
struct fit fit_patch(const struct report *report, const struct vec *sources,
		     const struct patched_file *file, enum side side)
{
	const char *name = file->path[side];
	struct fit fit = {};

	if (report->root)
		fit = fit_name(sources, file, side, path_of("%s/%s", report->root, name));
	if (!fit.source)
		fit = fit_name(sources, file, side, name);
	while (!fit.source && (name = strchr(name, '/')) && name[1]) {
		name++;
		fit = fit_name(sources, file, side, name);
		if (fit.source && !has_all(fit) && !has_all(try_source(fit.source, file, !side)))
			fit.source = NULL;
	}
	return fit;
}

/*
 * Whether @source has the text from before the patch, and not that from after it.
 * No added line shows that of a patch that only removes lines, as a reversed one often does.
 */
bool is_unapplied(const struct source *source, const struct patched_file *file)
{
	struct landing old __scoped_landing = {}, new __scoped_landing = {};
	const struct fit after = try_source(source, file, AFTER);
	const struct patch_line *last;
	struct fit before;

	if (!file->lines.len)
		return false;
	if (after.nr_same < after.nr_lines)
		return land(&old, source, file, BEFORE) && old.nr_same &&
		       (!old.shifted || !land(&new, source, file, AFTER));
	/* With no context after them, as at a file's end, the lines must be seen to be gone. */
	last = file->lines.at[file->lines.len - 1];
	before = try_source(source, file, BEFORE);
	return last->sign != ' ' && has_all(before) && before.nr_same > after.nr_same;
}
