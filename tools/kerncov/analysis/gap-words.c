// SPDX-License-Identifier: GPL-2.0
/* What is said of a gap, and what only its source's text can tell. */
#include <ctype.h>

#include "analysis/gaps.h"
#include "format/catalogue.h"
#include "lib/parallel.h"
#include "lib/text.h"

#define IN_NAME(c)	(isalnum((unsigned char)(c)) || (c) == '_')

static char *gap_cause(const struct gap *gap)
{
	if (gap->advice)
		return xstrdup(gap->advice);
	if (!gap->stretch)
		return format("`%s()` was never called", gap->function->name);
	if (gap->stretch->branch)
		return branch_finding(gap->line, gap->stretch->branch - gap->line->branches);
	return format("no test got to this line of `%s()`", gap->function->name);
}

char *gap_text(const struct report *report, const struct gap *gap)
{
	char *cause __scoped = gap_cause(gap);
	struct blob text;
	FILE *out = blob_open(&text);

	fputs(cause, out);
	if (gap->nr_lines)
		fprintf(out, ": %zu line%s%s", gap->nr_lines, gap->nr_lines > 1 ? "s" : "",
			report->patch ? " of the patch" : "");
	if (gap->nr_functions > 1)
		fprintf(out, " in %zu functions", gap->nr_functions);
	if (gap->is_failure)
		fputs("; `kerncov run --faults` would reach it", out);
	if (gap->test)
		fprintf(out, "; nearest test: %s", gap->test);
	blob_close(out);
	return text.data;
}

/* As a compiler gives a message. */
char *gap_line(const struct report *report, const struct gap *gap, const char *path)
{
	char *text __scoped = gap_text(report, gap);

	return format("%s:%u:%u: %s", path, gap->line->number, gap->column, text);
}

/* What @code assigns to first, as in "dev->buffer = kmalloc(". The caller frees it. */
static char *assigned(const char *code)
{
	const char *end = strstr(code, " ="), *start = end;

	if (!end || end[2] == '=')
		return NULL;
	while (start > code && !strchr(" \t*(", start[-1]))
		start--;
	return start < end ? xcopy(start, end - start) : NULL;
}

/* Whether @name is a whole operand in @condition. */
static bool tests_value(const char *condition, const char *name)
{
	for (const char *at = condition; (at = strstr(at, name)); at++) {
		const char *end = at + strlen(name);

		if ((at == condition || !(IN_NAME(at[-1]) || strchr(">.", at[-1]))) &&
		    !IN_NAME(*end) && !after(end, "->") && *end != '.' && *end != '[')
			return true;
	}
	return false;
}

/* Whether the gap's condition is on the result of @call. */
static bool tests_result(const struct gap *gap, const struct listing *listing,
			 const struct earlier_call *call)
{
	const char *condition = gap->stretch->branch->words->text;
	const char *code = listing_line(listing, call->line) ?: "";
	const char *before = listing_line(listing, call->line - 1) ?: "";
	char *name __scoped = assigned(ends_with(before, "=") ? before : code);

	for (__u32 number = call->line; number <= gap->line->number; number++) {
		const char *text = listing_line(listing, number) ?: "";
		char *other __scoped = number > call->line ? assigned(text) : NULL;

		if (strstr(text, "NOFAIL") || (name && other && !strcmp(name, other)))
			return false;
	}
	return name ? tests_value(condition, name) :
		      call->line == gap->line->number && strchr(condition, '(');
}

struct reading {
	const struct report *report;
	struct dict can_fail;	/* by a function's name */
	struct vec *gaps;	/* by file */
};

/* Whether the gap is the failure of a call of one of the functions in @names. */
static bool is_failure_of(const struct gap *gap, const struct listing *listing,
			  const struct dict *names)
{
	const struct stretch *stretch = gap->stretch;

	for (size_t i = 0; stretch && stretch->branch && i < stretch->nr_calls; i++) {
		if (!stretch->branch->words->is_switch && dict_get(names, stretch->calls[i].name) &&
		    tests_result(gap, listing, &stretch->calls[i]))
			return true;
	}
	return false;
}

/* Whether the code behind the gap gives up, so that its function's caller sees the failure. */
static bool gives_up(const struct gap *gap, const struct listing *listing)
{
	for (size_t i = 0; i < gap->stretch->nr_lines; i++) {
		const struct place *place = &gap->stretch->lines[i];
		const char *text = place->source == gap->file->source ?
					   listing_line(listing, place->line) : NULL;

		if (text && (strstr(text, "goto ") ||
			     (strstr(text, "return ") && !strstr(text, "return 0;"))))
			return true;
	}
	return false;
}

/* A failure is followed to the callers that are in the same source. */
static void read_source(void *context, size_t index)
{
	const struct reading *rd = context;
	struct listing listing __scoped_listing = {};
	const struct dict *names = &rd->can_fail;
	struct dict own = {};	/* the source's functions that hand a failure on */
	struct gap *gap;

	if (rd->gaps[index].len)
		listing_read(&listing, rd->report->files[index].source);
	vec_for_each(gap, &rd->gaps[index])
		gap->column = gap->column ?:
			      1 + strspn(listing_line(&listing, gap->line->number) ?: "", " \t");
	for (bool more = true; more; names = &own) {
		more = false;
		vec_for_each(gap, &rd->gaps[index]) {
			if (gap->is_failure || !is_failure_of(gap, &listing, names))
				continue;
			gap->is_failure = true;
			if (gives_up(gap, &listing)) {
				dict_put(&own, gap->function->name, gap);
				more = true;
			}
		}
	}
	dict_free(&own);
	vec_release(&rd->gaps[index]);
}

/* Give each gap its column, and say whether it is a failure. One that a sweep has left is not. */
void read_gap_sources(struct report *report)
{
	struct vec *by_file __scoped = xcalloc(report->nr_files, sizeof(*by_file));
	struct reading rd = { report, .gaps = by_file };
	const struct captures *all = report->cov->captures;
	struct gap *gap;

	if (!all->faults && !faults_are_mixed_in(all))
		catalogue_names(&rd.can_fail);
	vec_for_each(gap, &report->gaps)
		vec_add(&by_file[gap->file - report->files], gap);
	parallel_for(report->nr_files, read_source, &rd);
	dict_free(&rd.can_fail);
}
