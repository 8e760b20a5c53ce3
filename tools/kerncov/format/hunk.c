// SPDX-License-Identifier: GPL-2.0
#include "format/hunk.h"
#include "lib/text.h"

#define MAX_LINE	100000000UL

/* "START" or "START,COUNT". With no lines, START is the line before. Return the rest, or NULL. */
static const char *take_range(struct hunk *hunk, enum side side, const char *text)
{
	char *end;

	if (!text || !strspn(text, "0123456789"))
		return NULL;
	hunk->next[side] = strtoul(text, &end, 10);
	hunk->left[side] = *end == ',' ? strtoul(end + 1, &end, 10) : 1;
	if (hunk->next[side] > MAX_LINE || hunk->left[side] > MAX_LINE)
		return NULL;
	hunk->next[side] += !hunk->left[side];
	return hunk->next[side] ? end : NULL;
}

/* Return whether @header starts a hunk. */
bool hunk_open(struct hunk *hunk, const char *header)
{
	const char *rest = take_range(hunk, BEFORE, after(header, "@@ -"));

	if (rest && take_range(hunk, AFTER, after(rest, " +")))
		return true;
	*hunk = (struct hunk){};
	return false;
}

/* Return the sign of @line, or a backslash for a remark. One that does not fit gives 0. */
char hunk_take(struct hunk *hunk, const char *line)
{
	/* Mail and editors take the blank from an empty line of context. */
	const struct patch_line taken = { .sign = (char)(*line ?: ' ') };

	if (taken.sign == '\\')
		return taken.sign;
	for (enum side side = BEFORE; side <= AFTER; side++) {
		if (!is_on_side(&taken, side))
			continue;
		if (!strchr("+- ", taken.sign) || !hunk->left[side]) {
			*hunk = (struct hunk){};
			return 0;
		}
		hunk->left[side]--;
		hunk->next[side]++;
	}
	return taken.sign;
}
