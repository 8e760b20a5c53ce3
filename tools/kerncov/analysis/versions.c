// SPDX-License-Identifier: GPL-2.0
#include "analysis/tokens.h"
#include "analysis/versions.h"
#include "lib/text.h"

#define BLANKS	" \t\f\v"

static __u32 next_number(const struct versions *both, int which)
{
	return both->of[which].text.lines.len + 1;
}

/* A text that is NULL lacks the line. */
static void add_row(struct versions *both, const char *measured, const char *other)
{
	both->rows[both->nr_rows++] = (struct text_row){
		{ next_number(both, MEASURED_TEXT), next_number(both, OTHER_TEXT) },
		!measured || !other,
	};
	if (measured)
		vec_add(&both->of[MEASURED_TEXT].text.lines, measured);
	if (other)
		vec_add(&both->of[OTHER_TEXT].text.lines, other);
}

/* Add the unchanged lines before the measured line @end. Return whether that is the next now. */
static bool add_unchanged(struct versions *both, const struct listing *listing, long end)
{
	const char *line;

	while (next_number(both, MEASURED_TEXT) < end &&
	       (line = listing_line(listing, next_number(both, MEASURED_TEXT))))
		add_row(both, line, line);
	return next_number(both, MEASURED_TEXT) == end;
}

/* Fill in the empty @both, which @at must outlive. Return false if the hunks are out of order. */
bool versions_make(struct versions *both, const struct landing *at)
{
	both->rows = xcalloc(at->listing.lines.len + at->file->lines.len + 1, sizeof(*both->rows));
	for (size_t i = 0; i < at->file->lines.len; i++) {
		const struct patch_line *line = line_of(at, i);

		if (line->sign == ' ')
			continue;
		if (!add_unchanged(both, &at->listing, at->numbers[i]))
			return false;
		if (is_on_side(line, at->side))
			add_row(both, listing_line(&at->listing, at->numbers[i]), NULL);
		else
			add_row(both, NULL, line->text + bom_length(line->text));
	}
	add_unchanged(both, &at->listing, LONG_MAX);
	add_row(both, NULL, NULL);
	both->rows[--both->nr_rows].changed = false;

	for (struct version *one = both->of; one < both->of + NR_TEXTS; one++) {
		listing_hide(&one->code, &one->text, HIDE_COMMENTS);
		one->syntax = read_syntax(&one->text, NULL);
	}
	return true;
}

/* A line's code, without the blanks round it unless they may be in a literal that goes on. */
static struct blob code_of(const struct version *one, __u32 number)
{
	struct blob code = { one->code.lines.at[number - 1] };

	if (!ends_with(listing_line(&one->text, number - 1) ?: "", "\\"))
		code.data += strspn(code.data, BLANKS);
	code.size = strlen(code.data);
	if (!ends_with(listing_line(&one->text, number), "\\")) {
		while (code.size && strchr(BLANKS "\\", code.data[code.size - 1]))
			code.size--;
	}
	return code;
}

/* Whether the compiler reads the same in both texts, from the row @first to before @end. */
bool same_code(const struct versions *both, const struct text_row *first,
	       const struct text_row *end)
{
	for (struct text_row at = *first;; at.number[MEASURED_TEXT]++, at.number[OTHER_TEXT]++) {
		struct blob code[NR_TEXTS] = {};
		bool in_directive[NR_TEXTS];

		for (int i = 0; i < NR_TEXTS; i++) {
			const struct syntax *syntax = both->of[i].syntax;

			while (at.number[i] < end->number[i] && !syntax[at.number[i]].has_tokens)
				at.number[i]++;
			if (at.number[i] < end->number[i])
				code[i] = code_of(&both->of[i], at.number[i]);
			in_directive[i] = syntax[at.number[i]].in_directive;
		}
		if (!code[0].data || !code[1].data)
			return !code[0].data && !code[1].data;
		if (code[0].size != code[1].size || in_directive[0] != in_directive[1] ||
		    memcmp(code[0].data, code[1].data, code[0].size))
			return false;
	}
}

void versions_free(struct versions *both)
{
	for (struct version *one = both->of; one < both->of + NR_TEXTS; one++) {
		listing_free(&one->text);
		listing_free(&one->code);
		free(one->syntax);
	}
	free(both->rows);
}
