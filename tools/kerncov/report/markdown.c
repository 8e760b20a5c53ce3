// SPDX-License-Identifier: GPL-2.0
/*
 * The report as Markdown, for a job's summary or a comment on a review. GitHub
 * takes 65,536 characters in a comment, so long lists are cut short, and say so.
 */
#include "analysis/gaps.h"
#include "lib/text.h"
#include "report/outputs.h"
#include "report/rows.h"

#define ITEMS_SHOWN	50
#define GAPS_SHOWN	10

/*
 * Print @text as code, which is the only way to keep "@name", "#12" and URLs
 * from becoming links. The fence is longer than any run of backticks in it.
 */
static void put_code(FILE *out, const char *text, bool in_table)
{
	char *safe __scoped = printable(text);
	size_t fence = 1;
	const char *pad;

	for (const char *at = safe; (at = strchr(at, '`')); at += strspn(at, "`")) {
		if (fence <= strspn(at, "`"))
			fence = strspn(at, "`") + 1;
	}
	pad = fence > 1 ? " " : "";
	for (size_t i = 0; i < fence; i++)
		fputc('`', out);
	fputs(pad, out);
	for (const char *at = safe; *at; at += utf8_length(at) ?: 1) {
		if (!utf8_length(at))
			fprintf(out, "\\%03o", (unsigned char)*at);
		else
			fprintf(out, "%s%.*s", in_table && *at == '|' ? "\\" : "",
				(int)utf8_length(at), at);
	}
	fputs(pad, out);
	for (size_t i = 0; i < fence; i++)
		fputc('`', out);
}

static void put_list(FILE *out, const char *title, const struct vec *texts)
{
	if (texts->len)
		fprintf(out, "\n### %s\n\n", title);
	for (size_t i = 0; i < texts->len && i < ITEMS_SHOWN; i++) {
		fputs("- ", out);
		put_code(out, texts->at[i], false);
		fputc('\n', out);
	}
	if (texts->len > ITEMS_SHOWN)
		fprintf(out, "- and %zu more\n", texts->len - ITEMS_SHOWN);
}

static void put_titles(FILE *out, const struct report *report, const char *first)
{
	fprintf(out, "\n| %s |", first);
	for (int i = 0; i < NR_MEASURES; i++) {
		if (report->shows[i])
			fprintf(out, " %s |", measure_words[i].title);
	}
	fputs("\n|---|", out);
	for (int i = 0; i < NR_MEASURES; i++)
		fputs(report->shows[i] ? "--:|" : "", out);
	fputc('\n', out);
}

/* The row's name is our own @word, or else a user's @name. */
static void put_row(FILE *out, const struct report *report, const char *word, const char *name,
		    const struct totals *totals)
{
	fprintf(out, "| %s", word ?: "");
	if (name)
		put_code(out, name, true);
	for (int i = 0; i < NR_MEASURES; i++) {
		const struct ratio ratio = totals->of[i];

		if (!report->shows[i])
			continue;
		fprintf(out, " | %s", percent_of(ratio));
		if (ratio.all)
			fprintf(out, " (%zu/%zu)", ratio.hit, ratio.all);
	}
	fputs(" |\n", out);
}

/* Lines in a row with the same finding make one item. */
static void add_findings(struct vec *texts, const struct changed_file *changed)
{
	const struct vec *lines = &changed->patched->lines;

	for (size_t i = 0; changed->added && i < lines->len; i++) {
		const __u32 first = ((struct patch_line *)lines->at[i])->number[AFTER];
		char *finding __scoped = patch_finding(changed, i);
		__u32 last = first;

		for (; finding && i + 1 < lines->len; i++, last++) {
			char *next __scoped = patch_finding(changed, i + 1);

			if (!next || strcmp(next, finding) ||
			    ((struct patch_line *)lines->at[i + 1])->number[AFTER] != last + 1)
				break;
		}
		if (finding && first == last)
			vec_add(texts,
				format("%s:%u: %s", changed->patched->path[AFTER], first, finding));
		else if (finding)
			vec_add(texts, format("%s:%u-%u: %s", changed->patched->path[AFTER], first,
					      last, finding));
	}
}

static void put_review(FILE *out, const struct report *report)
{
	struct vec findings __scoped_items = {}, losses __scoped_items = {};

	for (size_t i = 0; report->patch && i < report->patch->nr_files; i++)
		add_findings(&findings, &report->patch->files[i]);
	put_list(out, "In the patch", &findings);
	for (size_t i = 0; report->base && i < report->base->losses.len; i++)
		vec_add(&losses, loss_text(report->base->losses.at[i]));
	put_list(out, "No longer covered", &losses);
}

static void put_gaps(FILE *out, const struct report *report)
{
	struct vec texts __scoped_items = {};
	const struct gap *gap;

	vec_for_each(gap, &report->gaps) {
		if (gap->nr_lines && texts.len < GAPS_SHOWN)
			vec_add(&texts, gap_line(report, gap, short_name(report, gap->file)));
	}
	put_list(out, "The largest gaps", &texts);
	if (texts.len && report->gaps.len > texts.len)
		fprintf(out, "- and %zu more, which `kerncov report --gaps` lists\n",
			report->gaps.len - texts.len);
}

static void put_files(FILE *out, const struct report *report)
{
	struct vec rows __scoped_items = {};
	const struct row *row;

	fprintf(out, "\n<details><summary>%s</summary>\n",
		make_rows(&rows, report, false) ? "Folders and files" : "Files");
	put_titles(out, report, "File");
	vec_for_each(row, &rows)
		put_row(out, report, NULL, short_name(report, &(struct file){ .label = row->path }),
			&row->totals);
	fputs("\n</details>\n", out);
}

int write_markdown(struct report *report, FILE *out)
{
	const char *release;

	fputs("## Coverage", out);
	vec_for_each(release, &report->cov->captures->releases) {
		fputs(release == *report->cov->captures->releases.at ? " on " : ", ", out);
		put_code(out, release, false);
	}
	fputc('\n', out);
	put_titles(out, report, "Code");
	if (report->patch)
		put_row(out, report, "**The patch**", NULL, &report->patch->totals);
	put_row(out, report, "**Total**", NULL, &report->totals);
	if (report->caveats[JUSTIFIED].len)
		put_row(out, report, "Justified", NULL, &report->justified);
	if (report->base)
		put_row(out, report, "The base", NULL, &report->base->totals);

	put_list(out, "Failed gates", &report->failures);
	put_review(out, report);
	put_gaps(out, report);
	if (!report->patch)
		put_list(out, "Not shown to decide", &report->unshown);
	for (int kind = 0; kind < NR_CAVEAT_KINDS; kind++)
		put_list(out, caveat_titles[kind], &report->caveats[kind]);
	put_files(out, report);
	return 0;
}
