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

/* lcov knows a function by its name alone. */
static void put_name(FILE *out, const struct function *fn)
{
	put_text(out, fn->name);
	if (fn->namesake)
		put_number(out, "@", fn->line, '\n');
	else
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
void put_lcov_record(FILE *out, const char *test, const char *path, const struct source *source,
		     const __u64 *counts)
{
	struct totals sum = {};

	add_totals(&sum, source, counts);
	fputs_unlocked("TN:", out);
	/* lcov allows nothing else in a test's name. */
	for (; *test; test++)
		putc_unlocked(isalnum((unsigned char)*test) ? *test : '_', out);
	fputs_unlocked("\nSF:", out);
	put_text(out, path);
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

static int put_test(void *out, const char *test, const struct portion *portions, size_t nr_portions)
{
	for (size_t i = 0; i < nr_portions; i++)
		put_lcov_record(out, test, portions[i].source->path, portions[i].source,
				portions[i].counts);
	return 0;
}

/* A record for each source that each test reached, and one for each source that none did. */
int write_lcov_records(struct coverage *cov, FILE *out)
{
	const struct vec *tests = &cov->captures->tests;
	const struct test *only = tests->len == 1 ? tests->at[0] : NULL;
	const struct source *source;

	if (tests->len > 1 && for_each_test(cov, put_test, out))
		return -1;
	vec_for_each(source, &cov->sources) {
		if (tests->len <= 1 || !source->reached)
			put_lcov_record(out, only ? only->name : "", source->path, source, NULL);
	}
	return 0;
}
