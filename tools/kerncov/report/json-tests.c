// SPDX-License-Identifier: GPL-2.0
/* What the JSON says of gaps, of the tests' results and crashes, and of one test's counts. */
#include <sys/param.h>

#include "analysis/gaps.h"
#include "report/json.h"

/* The first @most of them. */
void json_gaps(FILE *out, const struct report *report, size_t most)
{
	fputs("\"gaps\":[", out);
	for (size_t i = 0; i < MIN(report->gaps.len, most); i++) {
		const struct gap *gap = report->gaps.at[i];
		char *text __scoped = gap_text(report, gap);

		fprintf(out, "%s\n{\"file\":%td,\"line\":%u,\"column\":%u,\"lines\":%zu,\"functions\":%zu",
			COMMA(i), gap->file - report->files, gap->line->number, gap->column,
			gap->nr_lines, gap->nr_functions);
		json_add_text(out, "text", text);
		json_add_text(out, "test", gap->test);
		fputs(gap->is_failure ? ",\"failure\":true}" : "}", out);
	}
	fprintf(out, "],\"gap_count\":%zu", report->gaps.len);
}

void json_results(FILE *out, const struct report *report)
{
	const struct crash *crash;
	const char *test;

	fputs("\"results\":[", out);
	vec_for_each(test, &report->tests) {
		const struct outcome *outcome = dict_get(&report->cov->captures->outcomes, test);

		fprintf(out, "%s{\"milliseconds\":%llu", COMMA(i_test),
			outcome ? outcome->milliseconds : 0);
		json_add_text(out, "result", outcome ? result_names[outcome->result] : NULL);
		json_add_text(out, "complaint", outcome ? outcome->complaint : NULL);
		fputc('}', out);
	}
	fputs("],\n\"crashes\":[", out);
	vec_for_each(crash, &report->crashes) {
		fprintf(out, "%s{\"file\":%td,\"line\":%u", COMMA(i_crash),
			crash->file - report->files, crash->line->number);
		json_add_text(out, "test", crash->test);
		fputc('}', out);
	}
	fputc(']', out);
}

static void put_test_file(FILE *out, const struct source *source, const __u64 *counts)
{
	const struct function *fn;
	size_t written = 0;

	fputs(",\"functions\":{", out);
	vec_for_each(fn, &source->functions) {
		const struct ratio lines = function_lines(fn, counts);

		if (counts[fn->item] || lines.hit)
			fprintf(out, "%s\"%zu\":[%llu,%zu]", COMMA(written++), i_fn,
				counts[fn->item], lines.hit);
	}
	fputs("},\"lines\":{", out);
	written = 0;
	for (const struct line *line = source->lines; line < source->lines + source->nr_lines;
	     line++) {
		if (!counts[line->item])
			continue;
		fprintf(out, "%s\"%u\":[%llu,%llu", COMMA(written++), line->number,
			counts[line->item], line->stops ? counts[line->stops_item] : 0);
		for (__u32 i = 0; i < line->nr_branches; i++)
			fprintf(out, ",%llu", counts[line->branches[i].item]);
		fputc(']', out);
	}
	fputc('}', out);
}

/*
 * For the viewer. By a file's index: its hits; by a function's index, its calls and the lines
 * that ran; and by a line's number, its count, its stops and its branches' counts.
 */
void json_test_counts(FILE *out, const struct report *report, const struct test_counts *each,
		      size_t count)
{
	fputs("\"files\":{", out);
	for (size_t i = 0, written = 0; i < count; i++) {
		struct totals totals = {};

		if (each[i].source->excluded)
			continue;
		add_totals(&totals, each[i].source, each[i].counts);
		fprintf(out, "%s\n\"%td\":{\"hit\":{\"lines\":%zu,\"functions\":%zu,\"branches\":%zu}",
			COMMA(written++), file_of(report, each[i].source) - report->files,
			totals.of[LINES].hit, totals.of[FUNCTIONS].hit, totals.of[BRANCHES].hit);
		put_test_file(out, each[i].source, each[i].counts);
		fputc('}', out);
	}
	fputc('}', out);
}
