// SPDX-License-Identifier: GPL-2.0
/* Reading a patch, and finding the measured source that each of its files means. */
#include "lib/error.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/unpack.h"
#include "report/listing.h"
#include "report/report.h"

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

/* Whether two lines are the same, but for the blanks that mail and editors change at their ends. */
bool same_line(const char *patched, const char *source)
{
	if (!source)
		return false;
	patched += bom_length(patched);
	while (*patched && *patched == *source) {
		patched++;
		source++;
	}
	return !patched[strspn(patched, " \t\r")] && !source[strspn(source, " \t\r")];
}

/* Without its text, a source is taken to fit. */
static struct fit try_source(const struct source *source, const struct patched_file *file,
			     enum side side)
{
	struct listing listing __scoped_listing;
	const struct patch_line *line;
	struct fit fit = { source };

	if (!listing_read(&listing, source))
		return fit;
	vec_for_each(line, &file->lines) {
		if (!is_on_side(line, side))
			continue;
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

static struct fit fit_name(const struct report *report, const struct patched_file *file,
			   enum side side, const char *name)
{
	const char *base = path_base(name);
	const struct source *source;
	struct fit best = {};

	vec_for_each(source, &report->cov->sources) {
		struct fit fit;

		if (!ends_with(source->path, base) || !path_ends_in(source->path, name))
			continue;
		fit = try_source(source, file, side);
		if (is_better(fit, best))
			best = fit;
	}
	return best;
}

static bool has_all(struct fit fit, const struct patched_file *file, enum side side)
{
	const struct patch_line *line;
	size_t nr_lines = 0;

	vec_for_each(line, &file->lines)
		nr_lines += is_on_side(line, side);
	return nr_lines && fit.nr_same == nr_lines;
}

/*
 * The source for one @side of @file. If none ends in the file's path, that may
 * have a prefix, or the sources were built in another folder. So ever shorter
 * ends are tried, as with "patch -p", but then only the text can tell: the
 * source must have every line of one side.
 */
struct fit fit_patch(const struct report *report, const struct patched_file *file, enum side side)
{
	const char *name = file->path[side];
	struct fit fit = {};

	if (report->root)
		fit = fit_name(report, file, side, path_of("%s/%s", report->root, name));
	if (!fit.source)
		fit = fit_name(report, file, side, name);
	while (!fit.source && (name = strchr(name, '/')) && name[1]) {
		name++;
		fit = fit_name(report, file, side, name);
		if (fit.source && !has_all(fit, file, side) &&
		    !has_all(try_source(fit.source, file, !side), file, !side))
			fit.source = NULL;
	}
	return fit;
}
