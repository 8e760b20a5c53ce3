// SPDX-License-Identifier: GPL-2.0
/*
 * LCOV_EXCL_LINE and its kin. As in lcov and gcovr, a marker may be anywhere on
 * a line, a section has its START line but not its STOP line, and a function is
 * excluded with its first line. Unlike there, one in a string is only text.
 */
#include <ctype.h>

#include "analysis/justify.h"
#include "analysis/tokens.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/parallel.h"
#include "lib/path.h"
#include "lib/text.h"

#define STEM	"_EXCL_"

struct marker {
	const char *name;	/* in the source's line, as is all that follows */
	int name_len;
	__u32 line;
};

struct scan {
	struct report *report;
	const struct file *file;
	struct source *source;
	struct marker open[2];	/* the STARTs that await a STOP: for all, and for branches */
};

/* What follows a marker in its comment, or else its own name. */
static const char *reason_of(struct report *report, const struct marker *marker)
{
	const char *text = marker->name + marker->name_len, *end;

	text += strspn(text, " \t:-,;");
	end = strstr(text, "*/") ?: text + strlen(text);
	while (end > text && isspace((unsigned char)end[-1]))
		end--;
	if (end == text)
		return arena_format(&report->arena, "%.*s", marker->name_len, marker->name);
	return arena_format(&report->arena, "%.*s", (int)(end - text), text);
}

/* Give the reason to what starts in the lines, unless it has one. Return whether it applies. */
static bool claim(const char **excluded, __u32 line, struct line_range range, const char *reason)
{
	if (line < range.first || line > range.last)
		return false;
	*excluded = *excluded ?: reason;
	return true;
}

static void exclude(struct scan *scan, const struct marker *marker, struct line_range range,
		    bool branches)
{
	const char *reason = reason_of(scan->report, marker);
	struct source *source = scan->source;
	struct decision *decision;
	struct region *region;
	struct function *fn;
	char place[32];
	bool any = false;

	for (struct line *line = source->lines; line < source->lines + source->nr_lines; line++) {
		if (line->nr_branches)
			any |= claim(&line->branches_excluded, line->number, range, reason);
		if (!branches)
			any |= claim(&line->excluded, line->number, range, reason);
	}
	vec_for_each(decision, &source->decisions)
		any |= claim(&decision->excluded, decision->line, range, reason);
	if (!branches) {
		vec_for_each(fn, &source->functions)
			any |= claim(&fn->excluded, fn->line, range, reason);
		vec_for_each(region, &source->regions)
			any |= claim(&region->excluded, region->line, range, reason);
	}

	snprintf(place, sizeof(place), range.first == range.last ? "%u" : "%u-%u", range.first,
		 range.last);
	if (any)
		add_caveat(scan->report, EXCLUDED, "%s:%s%s: %s",
			   short_name(scan->report, scan->file), place,
			   branches ? " (branches)" : "", reason);
}

static void pass_over(const struct scan *scan, const struct marker *marker, const char *why)
{
	notice("%s:%u: %.*s %s, so it has no effect", scan->file->name, marker->line,
	       marker->name_len, marker->name, why);
}

static void exclude_function(struct scan *scan, const struct marker *marker)
{
	const struct function *fn;
	__u32 last = 0;

	vec_for_each(fn, &scan->source->functions) {
		if (fn->line == marker->line && last < last_line_of(fn))
			last = last_line_of(fn);
	}
	if (last)
		exclude(scan, marker, (struct line_range){ marker->line, last }, false);
	else
		pass_over(scan, marker, "is not on a measured function's first line");
}

static void take_marker(struct scan *scan, const struct marker *marker, const char *kind)
{
	const bool branches = after(kind, "BR_");
	struct marker *open = &scan->open[branches];

	kind = after(kind, "BR_") ?: kind;
	if (!strcmp(kind, "LINE")) {
		exclude(scan, marker, (struct line_range){ marker->line, marker->line }, branches);
	} else if (!strcmp(kind, "START")) {
		if (open->line)
			pass_over(scan, open, "has no STOP before the next START");
		*open = *marker;
	} else if (!strcmp(kind, "STOP") && open->line) {
		exclude(scan, open, (struct line_range){ open->line, marker->line - 1 }, branches);
		open->line = 0;
	} else if (!strcmp(kind, "STOP")) {
		pass_over(scan, marker, "has no START");
	} else if (!strcmp(kind, "FUNCTION") && !branches) {
		exclude_function(scan, marker);
	} else if (!after(kind, "EXCEPTION_")) {
		pass_over(scan, marker, "is not a marker that kerncov knows");
	}
}

static void scan_line(struct scan *scan, const char *text, __u32 number)
{
	static const char *const tools[] = { "LCOV", "GCOV", "GCOVR" };

	for (const char *stem = text; (stem = strstr(stem, STEM)); stem++) {
		const char *rest = stem + strlen(STEM);
		const int len = (int)strspn(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
		char *kind __scoped = format("%.*s", len, rest);

		for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
			const size_t before = strlen(tools[i]);
			struct marker marker = { .line = number };

			if ((size_t)(stem - text) < before || !after(stem - before, tools[i]))
				continue;
			marker.name = stem - before;
			marker.name_len = (int)(rest + len - marker.name);
			take_marker(scan, &marker, kind);
		}
	}
}

static void scan_source(struct report *report, size_t index)
{
	struct scan scan = { report, &report->files[index], report->cov->sources.at[index] };
	struct listing text __scoped_listing, listing __scoped_listing;

	listing_read(&text, scan.source);
	listing_hide(&listing, &text, HIDE_LITERALS);
	for (__u32 number = 1; number <= listing.lines.len; number++)
		scan_line(&scan, listing_line(&listing, number), number);
	/* To exclude the rest of the file, as lcov 1.16 does, would let a slip pass any gate. */
	for (size_t i = 0; i < ARRAY_SIZE(scan.open); i++) {
		if (scan.open[i].line)
			pass_over(&scan, &scan.open[i], "has no STOP");
	}
}

struct search {
	const struct report *report;
	bool *found;
};

static void look_for_markers(void *context, size_t index)
{
	const struct search *search = context;
	const struct source *source = search->report->files[index].source;
	struct blob blob;

	if (source->excluded)
		return;
	search->found[index] = is_file(path_of("%s" JUSTIFY_SUFFIX, source->path));
	if (try_read_file(source->kept ?: source->path, &blob))
		return;
	/* strstr() is several times as fast as memmem(), but stops at a NUL. */
	for (const char *at = blob.data; at < blob.data + blob.size; at += strlen(at) + 1)
		search->found[index] |= strstr(at, STEM) || strstr(at, JUSTIFY_MARKER);
	free(blob.data);
}

/* Few sources have a marker or a justification, so all are first searched, which costs little. */
void apply_markers(struct report *report)
{
	bool *found __scoped = xcalloc(report->nr_files, sizeof(*found));

	parallel_for(report->nr_files, look_for_markers, &(struct search){ report, found });
	for (size_t i = 0; i < report->nr_files; i++) {
		if (found[i] && !report->filters->no_markers)
			scan_source(report, i);
		if (found[i])
			apply_justifications(report, &report->files[i]);
	}
}
