// SPDX-License-Identifier: GPL-2.0
/* The report as an lcov file; geninfo(1) describes the format. */
#include <fcntl.h>

#include "lib/error.h"
#include "lib/parallel.h"
#include "lib/text.h"
#include "report/lcov-names.h"
#include "report/lcov-rules.h"
#include "report/outputs.h"

#define MOST_DIGITS	20
/* Branches that stand on another line than their own have this block, plus their own line. */
#define MOVED_BLOCK	1000000

/* One record that is being written. */
struct record {
	FILE *out;
	const struct source *source;
	const __u64 *counts;	/* as for count_in() */
	struct totals sum;
	size_t used;
	char numbers[1024];	/* waiting for @out */
};

static void flush_numbers(struct record *rec)
{
	fwrite_unlocked(rec->numbers, 1, rec->used, rec->out);
	rec->used = 0;
}

/* Add @key, and return where a number can follow. */
static char *put_key(struct record *rec, const char *key)
{
	if (rec->used + sizeof("BRDA:") + MOST_DIGITS > sizeof(rec->numbers))
		flush_numbers(rec);
	while (*key)
		rec->numbers[rec->used++] = *key++;
	return rec->numbers + rec->used;
}

/* A whole kernel has a million numbers, which is too many for a call of stdio each. */
static void put_number(struct record *rec, const char *key, __u64 number, char then)
{
	char *out = put_key(rec, key);
	size_t digits = 1;

	for (__u64 rest = number; rest >= 10; rest /= 10)
		digits++;
	rec->used += digits + 1;
	out[digits] = then;
	for (; digits; number /= 10)
		out[--digits] = (char)('0' + number % 10);
}

/* The format has no escapes, so change only a text that would break the line. */
static void put_text(FILE *out, const char *text)
{
	char *safe __scoped = strpbrk(text, "\r\n") ? escape(text) : NULL;

	fputs_unlocked(safe ?: text, out);
}

static void put_function(struct record *rec, bool counts, const char *name, __u32 line, __u64 count)
{
	put_number(rec, counts ? "FNDA:" : "FN:", counts ? count : line, ',');
	flush_numbers(rec);
	put_text(rec->out, name);
	putc_unlocked('\n', rec->out);
	rec->sum.of[FUNCTIONS].all += counts;
	rec->sum.of[FUNCTIONS].hit += counts && count;
}

/* Their places, or their @counts. */
static void put_functions(struct record *rec, bool counts)
{
	for (size_t i = 0; i < rec->source->functions.len; i++) {
		const struct function *fn = rec->source->functions.at[i];
		char *name __scoped = NULL, *extra __scoped = NULL;
		const struct line *stray;

		if (fn->excluded || !lcov_takes_function(rec->source, i, &stray))
			continue;
		name = fn->namesake ? distinct_name(fn) : NULL;
		put_function(rec, counts, name ?: fn->name, fn->line, count_in(rec->counts, fn));
		if (!stray)
			continue;
		extra = format("(running)@%u", stray->number);
		put_function(rec, counts, extra, stray->number, !!count_in(rec->counts, stray));
	}
}

static void put_line(struct record *rec, const struct line *line)
{
	const struct line *host = line->nr_branches && !line->branches_excluded ?
				  line_for_branches(rec->source, line) : NULL;
	const __u64 *counts = rec->counts;
	bool reached = false;

	put_number(rec, "DA:", line->number, ',');
	put_number(rec, "", count_in(counts, line), '\n');

	for (__u32 i = 0; host && i < line->nr_branches; i++) {
		const struct branch *branch = &line->branches[i];

		if (!i || branch[-1].fork != branch->fork)
			reached = fork_was_reached(line, branch->fork, counts);
		put_number(rec, "BRDA:", host->number, ',');
		put_number(rec, "", host == line ? 0 : MOVED_BLOCK + line->number, ',');
		put_number(rec, "", i, ',');
		if (reached)
			put_number(rec, "", count_in(counts, branch), '\n');
		else
			put_key(rec, "-\n");
		rec->sum.of[BRANCHES].all++;
		rec->sum.of[BRANCHES].hit += !!count_in(counts, branch);
	}
}

/* @counts is as for count_in(). */
static void put_record(FILE *out, const char *test, const struct file *file, const __u64 *counts)
{
	const struct source *source = file->source;
	struct record rec = { out, source, counts };
	struct ratio *sum = rec.sum.of;

	/* lcov 2 refuses a record without lines. */
	if (!file->totals.of[LINES].all)
		return;
	fputs_unlocked("TN:", out);
	fputs_unlocked(test, out);
	fputs_unlocked("\nSF:", out);
	put_text(out, file->name);
	putc_unlocked('\n', out);

	put_functions(&rec, false);
	put_functions(&rec, true);
	put_number(&rec, "FNF:", sum[FUNCTIONS].all, '\n');
	put_number(&rec, "FNH:", sum[FUNCTIONS].hit, '\n');
	for (size_t i = 0; i < source->nr_lines; i++) {
		if (source->lines[i].excluded)
			continue;
		put_line(&rec, &source->lines[i]);
		sum[LINES].all++;
		sum[LINES].hit += !!count_in(counts, &source->lines[i]);
	}
	put_number(&rec, "BRF:", sum[BRANCHES].all, '\n');
	put_number(&rec, "BRH:", sum[BRANCHES].hit, '\n');
	put_number(&rec, "LF:", sum[LINES].all, '\n');
	put_number(&rec, "LH:", sum[LINES].hit, '\n');
	flush_numbers(&rec);
	fputs_unlocked("end_of_record\n", out);
}

struct writer {
	const struct report *report;
	const struct dict *names;	/* as name_lcov_tests() gives them */
	FILE *out;
};

static int put_test(void *context, const char *test, const struct test_counts *each, size_t count)
{
	const struct writer *writer = context;

	for (size_t i = 0; i < count; i++)
		put_record(writer->out, dict_get(writer->names, test),
			   file_of(writer->report, each[i].source), each[i].counts);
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
			char *safe __scoped = printable(text);

			fprintf(out, "TN:,%s: %s\n", caveat_titles[kind], safe);
		}
	}
}

/* Name each place where lcov's rules make this file differ from the other outputs. Count them. */
static size_t put_differences(FILE *out, const struct report *report, const struct file *file)
{
	char *name __scoped = escape(short_name(report, file));
	const struct source *source = file->source;
	struct vec texts __scoped_items = {};
	const struct line *line, *other;
	const char *text;

	for (size_t i = 0; i < source->functions.len; i++) {
		const struct function *fn = source->functions.at[i];

		if (fn->excluded)
			continue;
		if (!lcov_takes_function(source, i, &other))
			vec_add(&texts, format("%u: its function is left out", fn->line));
		else if (other)
			vec_add(&texts, format("%u: it ran without a call, so (running) is added",
					       other->number));
	}
	for (line = source->lines; line < source->lines + source->nr_lines; line++) {
		if (line->excluded || !line->nr_branches || line->branches_excluded)
			continue;
		other = line_for_branches(source, line);
		if (!other)
			vec_add(&texts, format("%u: its branches are left out", line->number));
		else if (other != line)
			vec_add(&texts, format("%u: its branches are on line %u", line->number,
					       other->number));
	}
	vec_for_each(text, &texts)
		fprintf(out, "TN:,For lcov 2: %s:%s\n", name, text);
	return texts.len;
}

/* What one file adds to the whole, made apart so that all cores can share the work. */
struct part {
	struct blob text;	/* its differences, and then any record for all tests */
	size_t record_at;
	size_t nr_differences;
};

struct parts {
	const struct report *report;
	const struct dict *names;
	struct part *at;	/* by file */
};

/* With several tests, only a source that none reached has a record for all. */
static void make_part(void *context, size_t index)
{
	const struct parts *parts = context;
	const struct vec *tests = &parts->report->cov->captures->tests;
	const struct test *only = tests->len == 1 ? tests->at[0] : NULL;
	const struct file *file = &parts->report->files[index];
	struct part *part = &parts->at[index];
	FILE *out = blob_open(&part->text);

	if (!file->source->excluded) {
		part->nr_differences = put_differences(out, parts->report, file);
		part->record_at = ftell(out);
		if (tests->len <= 1 || !file->source->reached)
			put_record(out, only ? dict_get(parts->names, only->name) : "", file, NULL);
	}
	blob_close(out);
}

/* A record for each source that each test reached, and one for each source that none did. */
int write_lcov(struct report *report, FILE *out)
{
	struct part *parts __scoped = xcalloc(report->nr_files, sizeof(*parts));
	const struct part *end = parts + report->nr_files;
	struct dict names __scoped_dict = {};
	size_t differences = 0, size = 0;
	int result = 0;

	name_lcov_tests(&names, &report->arena, &report->cov->captures->tests);
	parallel_for(report->nr_files, make_part, &(struct parts){ report, &names, parts });
	put_caveats(out, report);
	for (const struct part *part = parts; part < end; part++) {
		fwrite(part->text.data, 1, part->record_at, out);
		differences += part->nr_differences;
		size += part->text.size;
	}
	/* Where the file system can reserve the room at once, writing and renaming are quicker. */
	fallocate(fileno(out), FALLOC_FL_KEEP_SIZE, 0, (off_t)size);
	if (differences)
		notice("the lcov file differs where lcov 2.3 would refuse it; its first lines name the places, %zu in all",
		       differences);
	if (report->cov->captures->tests.len > 1)
		result =
			visit_tests(report->cov, put_test, &(struct writer){ report, &names, out });
	for (const struct part *part = parts; part < end; part++) {
		fwrite(part->text.data + part->record_at, 1, part->text.size - part->record_at,
		       out);
		free(part->text.data);
	}
	return result;
}

/*
 * A pair may have a vector from each of two tests, so MC/DC has records of its
 * own. lcov 2 refuses one without lines, and a count of 0 adds nothing.
 */
void write_lcov_conditions(const struct report *report, FILE *out)
{
	struct file *file;

	for_each_counted_file(file, report) {
		const struct source *source = file->source;

		if (!file->totals.of[CONDITIONS].all || !file->totals.of[LINES].all)
			continue;
		fputs("TN:\nSF:", out);
		put_text(out, file->name);
		fputc('\n', out);
		for (size_t i = 0; i < source->nr_lines; i++) {
			if (!source->lines[i].excluded)
				fprintf(out, "DA:%u,0\n", source->lines[i].number);
		}
		put_lcov_conditions(out, source);
		fputs("end_of_record\n", out);
	}
}
