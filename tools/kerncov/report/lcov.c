// SPDX-License-Identifier: GPL-2.0
/* The report as an lcov file; geninfo(1) describes the format. */
#include <ctype.h>

#include "lib/text.h"
#include "report/outputs.h"

#define MOST_DIGITS	20

/* A whole kernel has a million numbers, and printf() would take most of the report's time. */
static char *add_number(char *out, __u64 number, char then)
{
	char digits[MOST_DIGITS];
	int count = 0;

	do {
		digits[count++] = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	while (count)
		*out++ = digits[--count];
	*out++ = then;
	return out;
}

static void put_number(FILE *out, const char *key, __u64 number, char then)
{
	char text[sizeof("FNDA:") + MOST_DIGITS + 1];

	fwrite_unlocked(text, 1, add_number(stpcpy(text, key), number, then) - text, out);
}

/* The format has no escapes, so change only a text that would break the line. */
static void put_text(FILE *out, const char *text)
{
	char *safe __scoped = strpbrk(text, "\r\n") ? escape(text) : NULL;

	fputs_unlocked(safe ?: text, out);
}

static void put_name(FILE *out, const struct function *fn)
{
	char *name __scoped = fn->namesake ? distinct_name(fn) : NULL;

	put_text(out, name ?: fn->name);
	putc_unlocked('\n', out);
}

static void put_functions(FILE *out, const struct source *source, const __u64 *counts)
{
	const struct function *fn;

	vec_for_each(fn, &source->functions) {
		if (fn->excluded)
			continue;
		put_number(out, "FN:", fn->line, ',');
		put_name(out, fn);
	}
	vec_for_each(fn, &source->functions) {
		if (fn->excluded)
			continue;
		put_number(out, "FNDA:", count_in(counts, fn), ',');
		put_name(out, fn);
	}
}

static void put_line(FILE *out, const struct line *line, const __u64 *counts)
{
	char text[sizeof("BRDA:0,") + 3 * (MOST_DIGITS + 1UL)], *end;
	bool reached = false;

	end = add_number(stpcpy(text, "DA:"), line->number, ',');
	end = add_number(end, count_in(counts, line), '\n');
	fwrite_unlocked(text, 1, end - text, out);

	for (__u32 i = 0; !line->branches_excluded && i < line->nr_branches; i++) {
		const struct branch *branch = &line->branches[i];

		if (!i || branch[-1].fork != branch->fork)
			reached = fork_was_reached(line, branch->fork, counts);
		end = add_number(stpcpy(text, "BRDA:"), line->number, ',');
		end = add_number(stpcpy(end, "0,"), i, ',');
		end = reached ? add_number(end, count_in(counts, branch), '\n') : stpcpy(end, "-\n");
		fwrite_unlocked(text, 1, end - text, out);
	}
}

/* @counts is as for count_in(). */
static void put_record(FILE *out, const char *test, const struct file *file, const __u64 *counts)
{
	const struct source *source = file->source;
	struct totals sum = {};

	add_totals(&sum, source, counts);
	/* lcov 2 refuses a record without lines. */
	if (!sum.of[LINES].all)
		return;
	fputs_unlocked("TN:", out);
	/* lcov allows nothing else in a test's name. */
	for (; *test; test++)
		putc_unlocked(isalnum((unsigned char)*test) ? *test : '_', out);
	fputs_unlocked("\nSF:", out);
	put_text(out, file->name);
	putc_unlocked('\n', out);

	put_functions(out, source, counts);
	put_number(out, "FNF:", sum.of[FUNCTIONS].all, '\n');
	put_number(out, "FNH:", sum.of[FUNCTIONS].hit, '\n');
	for (size_t i = 0; i < source->nr_lines; i++) {
		if (!source->lines[i].excluded)
			put_line(out, &source->lines[i], counts);
	}
	put_number(out, "BRF:", sum.of[BRANCHES].all, '\n');
	put_number(out, "BRH:", sum.of[BRANCHES].hit, '\n');
	put_number(out, "LF:", sum.of[LINES].all, '\n');
	put_number(out, "LH:", sum.of[LINES].hit, '\n');
	fputs_unlocked("end_of_record\n", out);
}

struct writer {
	const struct report *report;
	FILE *out;
};

static int put_test(void *context, const char *test, const struct portion *portions, size_t count)
{
	const struct writer *writer = context;

	for (size_t i = 0; i < count; i++)
		put_record(writer->out, test, file_of(writer->report, portions[i].source),
			   portions[i].counts);
	return 0;
}

/*
 * lcov 2.0 takes no comments, but every version passes over what follows a comma
 * in a test's name. So each caveat is a test without a name or a record.
 */
static void put_caveats(FILE *out, const struct report *report)
{
	const char *text;

	for (int kind = 0; kind < NR_CAVEAT_KINDS; kind++) {
		vec_for_each(text, &report->caveats[kind]) {
			char *safe __scoped = escape(text);

			fprintf(out, "TN:,%s: %s\n", caveat_titles[kind], safe);
		}
	}
}

/* A record for each source that each test reached, and one for each source that none did. */
int write_lcov(struct report *report, FILE *out)
{
	const struct vec *tests = &report->cov->captures->tests;
	const struct test *only = tests->len == 1 ? tests->at[0] : NULL;
	struct file *file;

	put_caveats(out, report);
	if (tests->len > 1 && visit_tests(report->cov, put_test, &(struct writer){ report, out }))
		return -1;
	for_each_counted_file(file, report) {
		if (tests->len <= 1 || !file->source->reached)
			put_record(out, only ? only->name : "", file, NULL);
	}
	return 0;
}
