// SPDX-License-Identifier: GPL-2.0
/*
 * Where a C source's statements and blocks are.
 *
 * The compiler gives a count only to lines that have instructions. It says
 * nothing of the other lines of a statement, nor of what #if or IS_ENABLED()
 * took away, and a patch can change either. So this reads the text as it was
 * written. It knows brackets and a few keywords, and expands no macro.
 */
#include <ctype.h>

#include "lib/text.h"
#include "report/listing.h"

/* A block, a bracket, or one arm of an #if. Each lives on, since an #else goes back to it. */
struct scope {
	struct scope *outer;
	__u32 first, last;		/* the lines that open and close it */
	__u32 function;			/* as in struct syntax */
	struct position *at_if;
};

struct statement {
	__u32 first, last;
	const struct scope *block, *arm;
	bool acts;		/* it calls, assigns or jumps, so it should have code */
	bool is_static;
	bool is_header;		/* of an if, a switch or a loop */
	bool is_case;
	bool is_body;		/* of the header or the "else" before it, without braces */
	bool has_data;		/* so braces in it are brackets */
	size_t nr_tokens;
};

struct position {
	struct scope *block;		/* NULL outside functions */
	struct scope *bracket;
	struct statement *statement;	/* NULL between two */
	bool body_follows;
	char last;			/* the first character of the last token */
};

/* Where a line's first token is. */
struct line_start {
	const struct statement *statement;
	const struct scope *bracket;
};

struct reader {
	struct position at;
	struct scope *arm;
	bool in_comment;
	bool in_directive;
	__u32 number;
	struct line_start *starts;
	struct syntax *lines;
	struct arena arena;
};

static void enter(struct reader *rd, struct scope **scope)
{
	const struct scope inner = {
		*scope, rd->number, UINT_MAX, *scope ? (*scope)->function : rd->number,
	};

	*scope = arena_copy(&rd->arena, &inner, sizeof(inner));
}

static void leave(struct reader *rd, struct scope **scope)
{
	if (!*scope)
		return;
	(*scope)->last = rd->number;
	*scope = (*scope)->outer;
}

/* Each arm of an #if starts from the same position, as each may open the same block. */
static void take_directive(struct reader *rd, const char *name)
{
	struct position *at_if = rd->arm ? rd->arm->at_if : NULL;

	name += strspn(name, " \t");
	if (after(name, "if")) {
		enter(rd, &rd->arm);
		rd->arm->at_if = arena_copy(&rd->arena, &rd->at, sizeof(rd->at));
	} else if (after(name, "el") && at_if) {
		leave(rd, &rd->arm);
		enter(rd, &rd->arm);
		rd->arm->at_if = at_if;
		rd->at = *at_if;
	} else if (after(name, "endif")) {
		leave(rd, &rd->arm);
	}
}

/* @words has a blank before and after each. */
static bool is_one_of(const char *token, size_t len, const char *words)
{
	for (; words[1]; words = strchr(words + 1, ' ')) {
		if (!strncmp(words + 1, token, len) && words[len + 1] == ' ')
			return true;
	}
	return false;
}

static struct statement *begin_statement(struct reader *rd, const char *token, size_t len)
{
	const struct statement new = {
		.first = rd->number, .block = rd->at.block, .arm = rd->arm,
		.acts = is_one_of(token, len, " return goto break continue "),
		.is_static = is_one_of(token, len, " static extern typedef "),
		.is_header = is_one_of(token, len, " if for while switch "),
		.is_case = is_one_of(token, len, " case "),
		.is_body = rd->at.body_follows,
		.has_data = is_one_of(token, len, " return "),
	};

	rd->at.body_follows = false;
	return arena_copy(&rd->arena, &new, sizeof(new));
}

/* Return whether the token, which is in no bracket, ends @st. */
static bool take_outer_token(struct reader *rd, struct statement *st, const char *token, size_t len)
{
	struct position *at = &rd->at;

	st->has_data |= *token == '=';
	if (*token == '{') {
		/* Braces that follow no ")" and start no statement are those of a type. */
		if (st->has_data || (at->last != ')' && (!at->block || st->nr_tokens > 2))) {
			enter(rd, &at->bracket);
			return false;
		}
		enter(rd, &at->block);
		return true;
	}
	if (*token == '}')
		leave(rd, &at->block);
	at->body_follows = st->nr_tokens == 1 && is_one_of(token, len, " else do ");
	return at->body_follows || *token == ';' || *token == '}' ||
	       (*token == ':' && (st->is_case || st->nr_tokens == 2));
}

static void take_token(struct reader *rd, const char *token, size_t len)
{
	struct position *at = &rd->at;
	struct statement *st = at->statement ?: begin_statement(rd, token, len);
	bool ends = false;

	if (!rd->starts[rd->number].statement)
		rd->starts[rd->number] = (struct line_start){ st, at->bracket };
	st->last = rd->number;
	st->nr_tokens++;
	st->acts |= *token == '(' || *token == '=' || after(token, "++") || after(token, "--");

	if (strchr(at->bracket ? "([{" : "([", *token)) {
		enter(rd, &at->bracket);
	} else if (!at->bracket) {
		ends = take_outer_token(rd, st, token, len);
	} else if (strchr(")]}", *token)) {
		leave(rd, &at->bracket);
		ends = st->is_header && !at->bracket;
		at->body_follows = ends;
	}
	at->statement = ends ? NULL : st;
	at->last = *token;
}

static size_t token_length(const char *token)
{
	const char *end = token;

	while (isalnum((unsigned char)*end) || *end == '_')
		end++;
	if (*token == '"' || *token == '\'') {
		for (end++; *end && *end != *token; end++)
			end += *end == '\\' && end[1];
		end += !!*end;
	}
	return end - token ?: 1;
}

static void take_line(struct reader *rd, const char *text)
{
	struct syntax *line = &rd->lines[rd->number];
	const bool continued = ends_with(text, "\\");

	line->function = rd->at.block ? rd->at.block->function : 0;
	for (size_t len; *(text += strspn(text, " \t\f\v\\")); text += len) {
		const char *end = rd->in_comment ? strstr(text, "*/") : NULL;

		if (rd->in_comment ? !end : !!after(text, "//"))
			break;
		if (end || after(text, "/*")) {
			len = (end ?: text) + 2 - text;
			rd->in_comment = !end;
			continue;
		}
		if (*text == '#' && !line->has_tokens && !rd->in_directive) {
			take_directive(rd, text + 1);
			rd->in_directive = true;
		}
		line->has_tokens = true;
		len = token_length(text);
		if (!rd->in_directive)
			take_token(rd, text, len);
	}
	rd->in_directive &= continued || rd->in_comment;
}

static bool has_code_inside(const struct source *source, const struct scope *scope)
{
	const struct line *line = line_from(source, scope->first + 1);

	return line && line->number < scope->last;
}

/* An argument runs when its call does, so the count is on the line of the nearest bracket. */
static void judge(struct syntax *line, const struct line_start *start, const struct source *source)
{
	const struct statement *st = start->statement;
	const struct line *first = line_from(source, st->first);

	if (!first || first->number > st->last) {
		line->not_compiled = st->acts && !st->is_static &&
				     ((st->is_body && !st->is_header) ||
				      !has_code_inside(source, st->block) ||
				      (st->arm && !has_code_inside(source, st->arm)));
		return;
	}
	line->counted_on = first->number;
	for (const struct scope *bracket = start->bracket; bracket; bracket = bracket->outer) {
		if (line_at(source, bracket->first)) {
			line->counted_on = bracket->first;
			return;
		}
	}
}

struct syntax *read_syntax(const struct listing *listing, const struct source *source)
{
	const size_t size = listing->lines.len + 1;
	struct line_start *starts __scoped = xcalloc(size, sizeof(*starts));
	struct reader rd = { .starts = starts, .lines = xcalloc(size, sizeof(*rd.lines)) };

	for (rd.number = 1; rd.number < size; rd.number++)
		take_line(&rd, listing_line(listing, rd.number));
	for (size_t number = 1; number < size; number++) {
		const struct statement *st = starts[number].statement;

		if (st && st->block && !line_at(source, number))
			judge(&rd.lines[number], &starts[number], source);
	}
	arena_free(&rd.arena);
	return rd.lines;
}
