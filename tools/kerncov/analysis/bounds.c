// SPDX-License-Identifier: GPL-2.0
/*
 * The lines of which a test must have run one, for a change to a source to affect it.
 *
 * A change is widened to whole statements. If these keep their shape, a test must
 * have run one of them. If they are a stretch of a block that has only one way in,
 * it must have run the first. For any other change to a function, it must have
 * entered that. What is outside the functions has no bounds, as any code may use it.
 */
#include "analysis/tokens.h"
#include "analysis/versions.h"
#include "analysis/which.h"
#include "lib/path.h"
#include "lib/text.h"

struct bounder {
	struct question *q;
	const struct source *source;
	struct versions both;
	const struct syntax *syntax;	/* of the measured text */
	struct dict at_load;		/* the functions that module_init() and its kin name */
	const struct text_row *first, *end;	/* the change */
};

static const struct syntax *syntax_at(const struct bounder *bd, const struct text_row *row,
				      int which)
{
	return &bd->both.of[which].syntax[row->number[which]];
}

#define for_each_changed_line(line, bd, which) \
	for ((line) = syntax_at(bd, (bd)->first, which); \
	     (line) < syntax_at(bd, (bd)->end, which); (line)++)

static void find_initcalls(struct bounder *bd)
{
	const char *text;

	vec_for_each(text, &bd->both.of[MEASURED_TEXT].code.lines) {
		size_t len = bd->syntax[i_text + 1].is_outer ? next_token(&text) : 0;

		if (!len || (!is_one_of(text, len, " module_init module_exit ") &&
			     !memmem(text, len, "_initcall", strlen("_initcall"))))
			continue;
		text += len;
		len = next_token(&text);
		text += len;
		len = next_token(&text);
		dict_put(&bd->at_load, path_of("%.*s", (int)len, text), bd);
	}
}

/* The captures need not show it: a test may have loaded the module for those after it. */
static bool runs_at_load(const struct bounder *bd, const struct function *fn, __u32 opened)
{
	for (__u32 number = bd->syntax[opened].first; number && number <= opened; number++) {
		const char *text = listing_line(&bd->both.of[MEASURED_TEXT].code, number);

		for (size_t len; (len = next_token(&text)); text += len) {
			if (is_one_of(text, len, " __init __exit __net_init __net_exit "))
				return true;
		}
	}
	return dict_get(&bd->at_load, fn->name);
}

static bool shows_outside(const struct captures *all)
{
	const struct test *test;

	vec_for_each(test, &all->tests) {
		if (!*test->name)
			return true;
	}
	return false;
}

/* The function whose body line @opened opens. Return NULL, or why its tests are not known. */
static const char *take_function(const struct bounder *bd, __u32 opened, bool whole)
{
	const __u32 head = bd->syntax[opened].heads ? bd->syntax[opened].first : opened;
	const struct function *fn;
	bool found = false, ran = false;

	vec_for_each(fn, &bd->source->functions) {
		if (fn->line > opened || last_line_of(fn) < head)
			continue;
		if (runs_at_load(bd, fn, opened))
			return "is in code that runs when the module is loaded or removed";
		if (whole)
			want_lines(bd->q, bd->source, fn->line, last_line_of(fn));
		found = true;
		ran |= !!fn->count;
	}
	if (!found)
		return "is in a function that was not measured";
	if (!ran && !shows_outside(bd->q->report->cov->captures))
		return "is in a function that no test runs, but that may run at load";
	return NULL;
}

/* The change's shape in one text, to be freed; or NULL if it is not all in one function's body. */
static char *shape_in(const struct bounder *bd, int which)
{
	const __u32 function = syntax_at(bd, bd->end, which)->function;
	struct vec shapes __scoped_vec = {};
	const struct syntax *line;

	if (!function)
		return NULL;
	for_each_changed_line(line, bd, which) {
		if (line->function != function || line->in_directive)
			return NULL;
		vec_add(&shapes, line->shape);
	}
	return vec_join(&shapes, "");
}

static bool has_code(const struct bounder *bd, const struct syntax *syntax)
{
	const struct line *line = line_from(bd->source, syntax->first);

	return syntax->first && line && line->number <= syntax->last;
}

/* The first line from @row on that has tokens, or else the text's end. */
static const struct syntax *next_statement(const struct bounder *bd, const struct text_row *row,
					   int which)
{
	const struct syntax *end = syntax_at(bd, bd->both.rows + bd->both.nr_rows, which);
	const struct syntax *line = syntax_at(bd, row, which);

	while (line < end && !line->has_tokens)
		line++;
	return line;
}

/* Whether the change is of whole statements of one block, which are entered only at the first. */
static bool is_stretch(const struct bounder *bd, int which, const char *shape)
{
	const struct syntax *next = next_statement(bd, bd->end, which);
	int depth = 0;

	if (*shape == SHAPE_ELSE || *next->shape == SHAPE_ELSE || next->in_directive ||
	    syntax_at(bd, bd->first, which)->is_body || syntax_at(bd, bd->end, which)->is_body)
		return false;
	for (; *shape && depth >= 0; shape++)
		depth += (*shape == '{') - (*shape == '}');
	return !depth;
}

/* Return whether some statements bound the change. */
static bool want_statements(const struct bounder *bd)
{
	char *old __scoped = shape_in(bd, MEASURED_TEXT), *new __scoped = shape_in(bd, OTHER_TEXT);
	const struct syntax *line;
	bool all_counted = true;
	char kind;

	if (!old || !new || strchr(old, SHAPE_LABEL) || strchr(new, SHAPE_LABEL))
		return false;
	for_each_changed_line(line, bd, MEASURED_TEXT)
		all_counted &= !line->has_tokens || has_code(bd, line);
	if (!strcmp(old, new) && all_counted) {
		want_lines(bd->q, bd->source, bd->first->number[MEASURED_TEXT],
			   bd->end->number[MEASURED_TEXT] - 1);
		return true;
	}

	line = next_statement(bd, bd->first, MEASURED_TEXT);
	if (!is_stretch(bd, MEASURED_TEXT, old) || !is_stretch(bd, OTHER_TEXT, new) ||
	    !has_code(bd, line))
		return false;
	kind = *bd->syntax[line->last].shape;
	if (kind != SHAPE_PLAIN && kind != SHAPE_IF)
		return false;
	want_lines(bd->q, bd->source, line->first, line->last);
	return true;
}

/* A directive that is only amid a changed statement is no reason. */
static const char *check_place(const struct bounder *bd)
{
	for (const struct text_row *row = bd->first; row < bd->end; row++) {
		for (int i = 0; i < NR_TEXTS; i++) {
			const struct syntax *line = syntax_at(bd, row, i);

			if (row->number[i] == row[1].number[i])
				continue;
			if (line->in_directive && row->changed)
				return "is to a macro or another directive";
			if (line->is_outer)
				return "is outside the functions' bodies";
		}
	}
	if (strstr(bd->source->path, "/include/") && ends_with(bd->source->path, ".h"))
		return "is in a header that code which was not measured may use";
	return NULL;
}

/* Return NULL, or why the change has no bounds. A new static function is used by other changes. */
static const char *want_change(const struct bounder *bd)
{
	const char *why = check_place(bd);
	const bool whole = !why && !want_statements(bd);
	__u32 opened = syntax_at(bd, bd->first, MEASURED_TEXT)->function;
	const struct syntax *line;

	if (!why && opened)
		why = take_function(bd, opened, whole);
	for_each_changed_line(line, bd, MEASURED_TEXT) {
		const __u32 next = line->function ?: line->heads;

		if (!why && next && next != opened)
			why = take_function(bd, next, whole);
		opened = next;
	}
	return why;
}

static bool is_within_change(const struct bounder *bd, const struct text_row *row)
{
	return row < bd->both.rows + bd->both.nr_rows &&
	       ((row->changed && row[-1].changed) || syntax_at(bd, row, MEASURED_TEXT)->goes_on ||
		syntax_at(bd, row, OTHER_TEXT)->goes_on);
}

/* A line that the patch leaves can become a comment or a part of a macro, or cease to be one. */
static const char *check_unchanged(struct bounder *bd)
{
	const struct versions *both = &bd->both;

	for (bd->first = both->rows; bd->first < both->rows + both->nr_rows; bd->first++) {
		const struct syntax *line = syntax_at(bd, bd->first, MEASURED_TEXT);

		if (bd->first->changed)
			continue;
		if (!same_code(both, bd->first, bd->first + 1))
			return "moves lines into or out of a comment or a macro";
		if (line->has_tokens &&
		    line->is_outer != syntax_at(bd, bd->first, OTHER_TEXT)->is_outer)
			return "is outside the functions' bodies";
	}
	return NULL;
}

static const char *want_rows(struct bounder *bd)
{
	const struct text_row *end = bd->both.rows + bd->both.nr_rows;

	for (bd->first = bd->both.rows; bd->first < end; bd->first = bd->end) {
		const char *why;

		for (bd->end = bd->first + 1; is_within_change(bd, bd->end);)
			bd->end++;
		why = same_code(&bd->both, bd->first, bd->end) ? NULL : want_change(bd);
		if (why)
			return why;
	}
	return NULL;
}

/* Ask for what the patch affects in the source that it has landed in. It calls that @path. */
void want_changes(struct question *q, const struct landing *at, const char *path)
{
	struct bounder bd = { q, at->source };
	const char *why;

	if (versions_make(&bd.both, at)) {
		bd.syntax = bd.both.of[MEASURED_TEXT].syntax;
		find_initcalls(&bd);
		why = check_unchanged(&bd) ?: want_rows(&bd);
		if (why)
			want_every_test(q, "the change near %s:%u %s", path,
					bd.first->number[MEASURED_TEXT], why);
	} else {
		want_every_test(q, "the hunks of %s do not fit the measured text in their order",
				path);
	}
	dict_free(&bd.at_load);
	versions_free(&bd.both);
}
