// SPDX-License-Identifier: GPL-2.0
/*
 * The measured code that a patch affects, whether it is still to be applied or
 * is in that code already. In doubt this takes more: a needless test costs less
 * than a missed one.
 */
#include "lib/error.h"
#include "lib/text.h"
#include "report/listing.h"
#include "report/which.h"

/* One side of a patched file, as it was found in a source. */
struct landing {
	const struct patched_file *file;
	const struct source *source;	/* NULL if it was not */
	enum side side;
	struct listing listing;
	long *numbers;		/* of the patch's lines, in the source */
	size_t nr_same;
	bool shifted;		/* some hunk is not where the patch says */
};

static const struct patch_line *line_of(const struct landing *at, size_t index)
{
	return at->file->lines.at[index];
}

static size_t end_of_hunk(const struct landing *at, size_t index)
{
	const struct patch_line *line, *next;

	do {
		line = line_of(at, index);
		next = line_of(at, ++index);
	} while (next && next->number[AFTER] == line->number[AFTER] + is_on_side(line, AFTER));
	return index;
}

static bool fits_at(struct landing *at, size_t first, size_t end, long shift)
{
	for (size_t i = first; i < end; i++) {
		const struct patch_line *line = line_of(at, i);

		at->numbers[i] = line->number[at->side] + shift;
		if (is_on_side(line, at->side) &&
		    !same_line(line->text, listing_line(&at->listing, at->numbers[i])))
			return false;
	}
	return true;
}

/* As patch(1) does, look for each hunk ever further from where the last one suggests. */
static bool find_hunks(struct landing *at)
{
	long shift = 0;

	for (size_t first = 0, end; first < at->file->lines.len; first = end) {
		const long reach =
			(long)at->listing.lines.len + line_of(at, first)->number[at->side];
		long step = 0;

		end = end_of_hunk(at, first);
		while (!fits_at(at, first, end, shift + step)) {
			step = step > 0 ? -step : 1 - step;
			if (step > reach + labs(shift))
				return false;
		}
		shift += step;
		at->shifted |= shift;
		for (size_t i = first; i < end; i++)
			at->nr_same += is_on_side(line_of(at, i), at->side);
	}
	return true;
}

/* Return whether any source has the file's name. */
static bool land(struct landing *at, const struct report *report)
{
	const struct source *source = fit_patch(report, at->file, at->side).source;

	if (!source || (at->side == BEFORE ? at->file->created : at->file->removed))
		return false;
	at->numbers = xcalloc(at->file->lines.len, sizeof(*at->numbers));
	if (listing_read(&at->listing, source) && find_hunks(at))
		at->source = source;
	return true;
}

/* For a line that is not in the source, so that what is round it is not known. */
static bool looks_like_code(const char *text)
{
	text += strspn(text, " \t");
	if (after(text, "/*")) {
		text = strstr(text, "*/");
		return text && looks_like_code(text + 2);
	}
	return *text && !after(text, "//") && (*text != '*' || !strchr(" \t/", text[1]));
}

static const struct function *function_at(const struct source *source, const struct syntax *syntax,
					  __u32 number)
{
	const __u32 opened = syntax[number].function ?: number;
	const struct function *fn;

	vec_for_each(fn, &source->functions) {
		if (fn->line <= number && opened <= last_line_of(fn))
			return fn;
	}
	return NULL;
}

/* Ask for the lines with code on both sides of the start of line @number. */
static void want_neighbours(struct question *q, const struct source *source,
			    const struct function *fn, __u32 number)
{
	__u32 before = fn->line, next = 0;

	for (size_t i = 0; i < fn->nr_lines && !next; i++)
		*(fn->lines[i]->number < number ? &before : &next) = fn->lines[i]->number;
	want_lines(q, source, before, next > before ? next : before);
}

/* The changed lines from @first to before @end. Return false if they could affect any line. */
static bool want_change(struct question *q, const struct landing *at, const struct syntax *syntax,
			size_t first, size_t end)
{
	const __u32 start =
		at->numbers[first] <= (long)at->listing.lines.len ? at->numbers[first] : 0;
	const struct function *fn = function_at(at->source, syntax, start);
	bool has_code = false, matters = false;

	for (size_t i = first; i < end; i++) {
		const char *text = line_of(at, i)->text;
		const __u32 number = at->numbers[i];
		const struct line *line;

		/* A label takes its runs from anywhere in the switch. */
		if (fn && after(text + strspn(text, " \t"), "case "))
			want_lines(q, at->source, fn->line, fn->line);
		if (!is_on_side(line_of(at, i), at->side)) {
			matters |= looks_like_code(text);
			continue;
		}
		line = line_at(at->source, number) ?:
		       line_at(at->source, syntax[number].counted_on);
		if (line)
			want_lines(q, at->source, line->number, line->number);
		else if (syntax[number].has_tokens && !syntax[number].function &&
			 !function_at(at->source, syntax, number))
			return false;
		has_code |= !!line;
		matters |= syntax[number].has_tokens;
	}
	if (has_code || !matters)
		return true;
	if (fn && syntax[start].function)
		want_neighbours(q, at->source, fn, start);
	return syntax[start].function;
}

static void want_changes(struct question *q, const struct landing *at)
{
	struct syntax *syntax __scoped = read_syntax(&at->listing, at->source);
	const size_t len = at->file->lines.len;

	for (size_t first = 0, hunk_end = 0, end; first < len; first = end + (first == end)) {
		if (first >= hunk_end)
			hunk_end = end_of_hunk(at, first);
		for (end = first; end < hunk_end && line_of(at, end)->sign != ' ';)
			end++;
		if (first == end || want_change(q, at, syntax, first, end))
			continue;
		notice("%s changes outside its functions, near line %ld, so every test that reaches the file counts",
		       at->file->path[at->side], at->numbers[first]);
		want_lines(q, at->source, 1, UINT_MAX);
		return;
	}
}

/* Where both sides are found, trust the one that is in its place, and then the longer one. */
static bool is_likelier(const struct landing *a, const struct landing *b)
{
	return (COMPARE(!!a->source, !!b->source) ?: COMPARE(b->shifted, a->shifted) ?:
		COMPARE(a->nr_same, b->nr_same)) > 0;
}

static void want_file(struct question *q, const struct patched_file *file)
{
	struct landing sides[] = { { file, .side = BEFORE }, { file, .side = AFTER } };
	const bool old_known = land(&sides[BEFORE], q->report);
	const bool new_known = land(&sides[AFTER], q->report);
	const struct landing *best =
		&sides[is_likelier(&sides[BEFORE], &sides[AFTER]) ? BEFORE : AFTER];

	if (best->source)
		want_changes(q, best);
	else if (old_known || new_known)
		leave_out(q->report->cov, true,
			  "%s is left out: the patch neither applies to the text that was measured, nor is in it",
			  file->path[AFTER]);
	else
		notice("%s has no measured code, so no test is chosen for it", file->path[AFTER]);
	for (size_t i = 0; i < ARRAY_SIZE(sides); i++) {
		listing_free(&sides[i].listing);
		free(sides[i].numbers);
	}
}

void want_patch(struct question *q, const struct patch *patch)
{
	const struct patched_file *file;

	vec_for_each(file, &patch->files)
		want_file(q, file);
}
