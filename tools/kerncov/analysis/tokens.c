// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "analysis/tokens.h"
#include "lib/text.h"

/* What a place in the text is in. In a literal, it is that literal's quote. */
enum { IN_CODE, IN_BLOCK_COMMENT, IN_LINE_COMMENT };

/* As for clang, blanks may follow the backslash. */
static bool is_continued(const char *line)
{
	const char *last = strrchr(line, '\\');

	return last && !last[1 + strspn(last + 1, " \t")];
}

/* The length of the rest of a literal, with its @quote; or 0 if the line does not close it. */
static size_t literal_length(const char *text, int quote)
{
	const char *end = text;

	for (; *end && *end != quote; end++)
		end += *end == '\\' && end[1];
	return *end ? end + 1 - text : 0;
}

/* Return the length of the comment or literal that @text is in, or starts, or else 0. */
static size_t take_piece(const char *text, bool continued, int *state)
{
	size_t lead = 0, len;
	const char *end;

	if (*state == IN_CODE && *text == '/' && (text[1] == '*' || text[1] == '/')) {
		*state = text[1] == '*' ? IN_BLOCK_COMMENT : IN_LINE_COMMENT;
		lead = 2;
	} else if (*state == IN_CODE && (*text == '"' || *text == '\'')) {
		/* An apostrophe, as in #error or under "#if 0", starts nothing. */
		*state = continued || literal_length(text + 1, *text) ? *text : IN_CODE;
		lead = 1;
	}
	if (*state == IN_CODE)
		return 0;
	if (*state == IN_LINE_COMMENT)
		return strlen(text);
	if (*state == IN_BLOCK_COMMENT) {
		end = strstr(text + lead, "*/");
		len = end ? end + 2 - (text + lead) : 0;
	} else {
		len = literal_length(text + lead, *state);
	}
	if (!len)
		return strlen(text);
	*state = IN_CODE;
	return lead + len;
}

/* @line has room for one more byte. */
static void hide_in_line(char *line, int *state, int what)
{
	const bool continued = is_continued(line);
	char *at = line;

	for (size_t len; *at; at += len ?: 1) {
		const bool comment = *state ? *state <= IN_LINE_COMMENT : *at == '/';

		len = take_piece(at, continued, state);
		if (what & (comment ? HIDE_COMMENTS : HIDE_LITERALS))
			memset(at, comment ? ' ' : '0', len);
	}
	if (*state != IN_BLOCK_COMMENT && !continued)
		*state = IN_CODE;
	if ((what & HIDE_COMMENTS) && (continued || *state != IN_CODE))
		*at = '\\';
}

/*
 * Copy a listing, with blanks for its comments or zeros for its literals. Columns
 * stay. Without comments, a line that goes on in the next ends in a backslash.
 */
void listing_hide(struct listing *to, const struct listing *from, int what)
{
	int state = IN_CODE;
	const char *line;
	size_t size = 1;
	char *next;

	vec_for_each(line, &from->lines)
		size += strlen(line) + 2;
	*to = (struct listing){ .data = xcalloc(size, 1) };
	next = to->data;
	vec_for_each(line, &from->lines) {
		char *copy = next;

		next = stpcpy(copy, line) + 2;
		hide_in_line(copy, &state, what);
		vec_add(&to->lines, copy);
	}
}

/* Move to the next word or other character of a line. Return its length, or 0 at the end. */
size_t next_token(const char **text)
{
	const char *end;

	*text += strspn(*text, " \t\f\v\\");
	for (end = *text; isalnum((unsigned char)*end) || *end == '_';)
		end++;
	return end - *text ?: !!**text;
}

/* @words has a blank before and after each. */
bool is_one_of(const char *token, size_t len, const char *words)
{
	for (; words[1]; words = strchr(words + 1, ' ')) {
		if (!strncmp(words + 1, token, len) && words[len + 1] == ' ')
			return true;
	}
	return false;
}
