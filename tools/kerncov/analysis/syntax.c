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

#include "analysis/tokens.h"
#include "lib/text.h"

/* A block, a bracket, or one arm of an #if. Each lives on, since an #else goes back to it. */
struct scope {
	struct scope *outer;
	__u32 first, last;		/* the lines that open and close it */
	__u32 function;			/* as in struct syntax */
	bool of_switch;
	struct position *at_if;
};

struct statement {
	__u32 first, last;
	const struct scope *block, *arm;
	bool acts;		/* it calls, assigns or jumps, so it should have code */
	bool is_static;
	bool is_header;		/* of an if, a switch or a loop */
	bool is_case;
	bool is_switch;
	char shape;		/* unless its last token tells */
	bool is_body;		/* of the header or the "else" before it, without braces */
	bool has_data;		/* so braces in it are brackets */
	bool heads;		/* it ends in the brace that opens a function's body */
	size_t nr_tokens;
};

struct position {
	struct scope *block;		/* NULL outside functions */
	struct scope *bracket;
	struct statement *statement;	/* NULL between two */
	bool body_follows;
	bool after_switch;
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

static char shape_of(const struct reader *rd, const char *token, size_t len)
{
	if (is_one_of(token, len, " if "))
		return SHAPE_IF;
	if (is_one_of(token, len, " else "))
		return SHAPE_ELSE;
	if (is_one_of(token, len, " do "))
		return SHAPE_DO;
	if (is_one_of(token, len, " for while switch "))
		return SHAPE_HEADER;
	/* A macro in a switch may stand for a case. */
	if (rd->at.block && rd->at.block->of_switch && isupper((unsigned char)*token))
		return SHAPE_LABEL;
	return SHAPE_PLAIN;
}

static struct statement *begin_statement(struct reader *rd, const char *token, size_t len)
{
	const struct statement new = {
		.first = rd->number, .block = rd->at.block, .arm = rd->arm,
		.acts = is_one_of(token, len, " return goto break continue "),
		.is_static = is_one_of(token, len, " static extern typedef "),
		.is_header = is_one_of(token, len, " if for while switch "),
		.is_case = is_one_of(token, len, " case "),
		.is_switch = is_one_of(token, len, " switch "),
		.shape = shape_of(rd, token, len),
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
		st->heads = !at->block;
		enter(rd, &at->block);
		at->block->of_switch = at->after_switch;
		return true;
	}
	if (*token == '}')
		leave(rd, &at->block);
	at->body_follows = st->nr_tokens == 1 && is_one_of(token, len, " else do ");
	return at->body_follows || *token == ';' || *token == '}' ||
	       (*token == ':' && (st->is_case || st->nr_tokens == 2));
}

static void end_statement(struct reader *rd, const struct statement *st, char last)
{
	char *shape = rd->lines[rd->number].shape;
	const size_t room = sizeof(rd->lines->shape) - 1, len = strlen(shape);

	if (len == room)
		shape[room - 1] = SHAPE_LABEL;
	else
		shape[len] = (char)(strchr("{}:", last) ? last : st->shape);
	rd->at.after_switch = st->is_switch;
	if (st->block || (st->heads && st->is_static))
		return;
	for (__u32 number = st->first; number <= st->last; number++)
		rd->lines[number].is_outer = true;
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
	if (ends)
		end_statement(rd, st, *token);
	at->statement = ends ? NULL : st;
	at->last = *token;
}

static void take_line(struct reader *rd, const char *text)
{
	struct syntax *line = &rd->lines[rd->number];
	const bool continued = ends_with(text, "\\");

	line->goes_on = rd->at.statement;
	line->is_body = rd->at.body_follows;
	line->function = rd->at.block ? rd->at.block->function : 0;
	for (size_t len; (len = next_token(&text)); text += len) {
		if (*text == '#' && !line->has_tokens && !rd->in_directive) {
			take_directive(rd, text + 1);
			rd->in_directive = true;
		}
		line->has_tokens = true;
		if (!rd->in_directive)
			take_token(rd, text, len);
	}
	line->in_directive = rd->in_directive;
	rd->in_directive &= continued;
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
	struct reader rd = { .starts = starts, .lines = xcalloc(size + 1, sizeof(*rd.lines)) };
	struct listing code __scoped_listing;

	listing_hide(&code, listing, HIDE_COMMENTS | HIDE_LITERALS);
	for (rd.number = 1; rd.number < size; rd.number++)
		take_line(&rd, listing_line(&code, rd.number));
	take_line(&rd, "");
	if (rd.at.statement)
		end_statement(&rd, rd.at.statement, ';');
	for (size_t number = 1; number < size; number++) {
		const struct statement *st = starts[number].statement;
		struct syntax *line = &rd.lines[number];

		if (!st)
			continue;
		line->first = st->first;
		line->last = st->last;
		line->heads = st->heads ? st->last : 0;
		if (source && st->block && !line_at(source, number))
			judge(line, &starts[number], source);
	}
	arena_free(&rd.arena);
	return rd.lines;
}
