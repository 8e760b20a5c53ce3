// SPDX-License-Identifier: GPL-2.0
#include "analysis/landing.h"
#include "lib/text.h"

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

static bool has_lone_cr(const struct patched_file *file)
{
	const struct patch_line *line;

	vec_for_each(line, &file->lines) {
		if (strchr(line->text, '\r'))
			return true;
	}
	return false;
}

/*
 * A CR without an LF ends a line for the compiler, but not for diff or git. Return
 * @file with its lines split and numbered as in @listing, which is of one @side.
 */
const struct patched_file *as_compiled(const struct patched_file *file, enum side side,
				       const struct listing *listing, struct arena *arena)
{
	const struct patch_line *whole;
	struct patched_file *copy;
	__u32 growth = 0;

	if (!listing->lone_crs && !has_lone_cr(file))
		return file;
	copy = arena_copy(arena, file, sizeof(*file));
	copy->lines = (struct vec){};
	vec_for_each(whole, &file->lines) {
		char *rest = arena_text(arena, whole->text);
		struct patch_line line = *whole;

		line.number[side] = compiled_number(listing, whole->number[side]);
		while ((line.text = strsep(&rest, "\r"))) {
			line.number[!side] = line.number[side] + growth;
			vec_add(&copy->lines, arena_copy(arena, &line, sizeof(line)));
			line.number[side] += is_on_side(&line, side);
			growth += is_on_side(&line, !side) - is_on_side(&line, side);
		}
	}
	arena_keep(arena, copy->lines.at);
	return copy;
}

size_t end_of_hunk(const struct landing *at, size_t index)
{
	const struct patch_line *line, *next;

	do {
		line = line_of(at, index);
		next = line_of(at, ++index);
	} while (next &&
		 next->number[at->side] == line->number[at->side] + is_on_side(line, at->side));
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

/* Fill in the zeroed @at. Return whether @source, which may be NULL, has that @side of @file. */
bool land(struct landing *at, const struct source *source, const struct patched_file *file,
	  enum side side)
{
	if (!source || !listing_read(&at->listing, source))
		return false;
	at->file = as_compiled(file, side, &at->listing, &at->arena);
	at->side = side;
	at->numbers = arena_alloc(&at->arena, at->file->lines.len + 1, sizeof(*at->numbers));
	at->source = find_hunks(at) ? source : NULL;
	return at->source;
}

void landing_free(struct landing *at)
{
	listing_free(&at->listing);
	arena_free(&at->arena);
}
