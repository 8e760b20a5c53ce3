// SPDX-License-Identifier: GPL-2.0
/* Sources with their counts, for the terminal. */
#include <sys/param.h>

#include "analysis/conditions.h"
#include "analysis/listing.h"
#include "lib/error.h"
#include "lib/text.h"
#include "report/outputs.h"

#define RED	"\033[31m"
#define GREEN	"\033[32m"
#define YELLOW	"\033[33m"
#define BLUE	"\033[34m"
#define BOLD	"\033[1m"
#define PLAIN	"\033[0m"

/* One file that is being printed. */
struct page {
	const struct report *report;
	const struct outputs *outputs;
	const struct file *file;
	struct listing listing;
	__u32 last;		/* line */
	char *signs;		/* by line: 0 if it is not shown, or else a patch's sign */
	bool colour;
};

static const char *paint(const struct page *page, const char *colour)
{
	return page->colour ? colour : "";
}

static __printf(2, 3) void print_remark(const struct page *page, const char *fmt, ...)
{
	char *text __scoped = NULL, *safe __scoped = NULL;
	va_list args;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	safe = printable(text);
	printf("%16s%s^ %s%s\n", "| ", paint(page, YELLOW), safe, paint(page, PLAIN));
}

/* Those of the lines after @before, up to @number, from the one at @next on. */
static void print_decisions(const struct page *page, __u32 before, __u32 number, size_t *next)
{
	const struct vec *decisions = &page->file->source->decisions;

	for (; page->report->shows[CONDITIONS] && *next < decisions->len; ++*next) {
		const struct decision *decision = decisions->at[*next];

		if (decision->line > number)
			break;
		for (size_t i = 0; decision->line > before && i < decision->nr_conditions; i++) {
			char *advice __scoped = condition_advice(decision, i);

			if (advice)
				print_remark(page, "MC/DC: %s", advice);
		}
	}
}

/* The source may hold anything, and must not steer the terminal. */
static void print_text(const char *text)
{
	for (; *text; text++) {
		if (*text != '\t' && ((unsigned char)*text < ' ' || *text == 0x7f))
			printf("\\%03o", *text);
		else
			putchar(*text);
	}
}

static void print_line(const struct page *page, __u32 number)
{
	const struct line *line = line_at(page->file->source, number);
	const bool never = line && !line->count && !line->excluded;
	char *untaken __scoped = line ? untaken_branches(line) : NULL;
	const struct finding *finding;

	fputs(paint(page, never ? RED : untaken ? YELLOW :
			  line && line->needs_fault ? BLUE : GREEN),
	      stdout);
	if (!line)
		printf("%8s", "");
	else if (line->excluded || !line->count)
		printf("%8s", line->excluded ? "excl" : "#####");
	else
		printf("%8llu", line->count);
	/* The text starts at a tab stop. */
	printf("%c%s%4u %c %s", untaken ? '*' : ' ', paint(page, PLAIN), number,
	       page->signs[number] == '+' ? '+' : '|', paint(page, never ? RED : ""));
	print_text(listing_line(&page->listing, number) ?: "");
	puts(paint(page, never ? PLAIN : ""));
	if (untaken)
		print_remark(page, "%s", untaken);
	if (line && line->stops)
		print_remark(page, "calls that did not return: %llu", line->stops);
	if (line && line->needs_fault)
		print_remark(page, "only after an injected fault");
	vec_for_each(finding, &page->file->findings) {
		if (finding->line == number)
			print_remark(page, "if this call fails, %s", finding->text);
	}
}

static void choose_hunks(struct page *page, const struct code_range *range)
{
	const struct patch_coverage *patch = page->report->patch;
	const struct patch_line *line;

	for (size_t i = 0; i < patch->nr_files; i++) {
		if (patch->files[i].file != page->file)
			continue;
		vec_for_each(line, &patch->files[i].patched->lines) {
			const __u32 number = line->number[AFTER];

			if (line->sign != '-' && number >= range->first &&
			    number <= MIN(range->last, page->last))
				page->signs[number] = line->sign;
		}
	}
}

/* With a patch, only an added line can be. */
static void mark_missed(const struct page *page, bool *missed)
{
	const struct source *source = page->file->source;
	const struct decision *decision;

	for (const struct line *line = source->lines; line < source->lines + source->nr_lines;
	     line++) {
		char *untaken __scoped = untaken_branches(line);

		missed[line->number] = untaken || (!line->count && !line->excluded);
	}
	vec_for_each(decision, &source->decisions) {
		for (size_t i = 0; page->report->shows[CONDITIONS] && i < decision->nr_conditions;
		     i++) {
			char *advice __scoped = condition_advice(decision, i);

			missed[MIN(decision->line, page->last)] |= !!advice;
		}
	}
	for (__u32 number = 1; number <= page->last; number++)
		missed[number] &= page->signs[number] == (page->report->patch ? '+' : ' ');
}

static void keep_missed(struct page *page)
{
	bool *missed __scoped = xcalloc(page->last + 1UL, sizeof(*missed));
	const size_t context = page->outputs->context;
	size_t near = 0;	/* missed lines within the context of the one in hand */

	mark_missed(page, missed);
	for (size_t number = 1; number <= MIN(context, page->last); number++)
		near += missed[number];
	for (size_t number = 1; number <= page->last; number++) {
		near += number + context <= page->last && missed[number + context];
		near -= number > context + 1 && missed[number - context - 1];
		if (!near)
			page->signs[number] = 0;
	}
}

/* A function goes on to its closing brace. */
static __u32 end_of(const struct page *page, const struct code_range *range)
{
	const struct line *next = range->last < page->last ?
				  line_from(page->file->source, range->last + 1) : NULL;

	for (__u32 number = range->last;
	     page->outputs->code.function && number <= page->last &&
	     !(next && number >= next->number); number++) {
		if (after(listing_line(&page->listing, number) ?: "", "}"))
			return number;
	}
	return MIN(range->last, page->last);
}

static void print_chosen(const struct page *page, bool titled)
{
	char *title __scoped = printable(short_name(page->report, page->file));
	size_t next_decision = 0;
	__u32 printed = 0;

	for (__u32 number = 1; number <= page->last; number++) {
		if (!page->signs[number] ||
		    (number > page->listing.lines.len && !line_at(page->file->source, number)))
			continue;
		if (titled && !printed)
			printf("%s==> %s <==%s\n", paint(page, BOLD), title, paint(page, PLAIN));
		if (printed && !page->signs[number - 1])
			printf("%15s\n", "...");
		print_line(page, number);
		print_decisions(page, page->signs[number - 1] ? printed : number - 1, number,
				&next_decision);
		printed = number;
	}
}

static int print_range(struct page *page, const struct code_range *range, bool titled)
{
	const struct source *source = range->file->source;
	char *signs __scoped = NULL;

	if (!listing_read(&page->listing, source))
		return fail("cannot read %s; if it has moved, give --map OLD=NEW", source->path);
	page->file = range->file;
	page->last = MAX(page->listing.lines.len,
			 source->nr_lines ? source->lines[source->nr_lines - 1].number : 0);
	if (range->first > page->last && range->last != UINT_MAX)
		return fail("%s has only %u lines", source->path, page->last);
	signs = xcalloc(page->last + 2UL, 1);
	page->signs = signs;
	if (page->report->patch)
		choose_hunks(page, range);
	else if (range->first <= page->last)
		memset(signs + range->first, ' ', end_of(page, range) + 1 - range->first);
	if (page->outputs->missed)
		keep_missed(page);
	print_chosen(page, titled);
	return 0;
}

/* @ranges holds struct code_range. */
int print_sources(const struct report *report, const struct outputs *outputs,
		  const struct vec *ranges)
{
	const bool colour = isatty(STDOUT_FILENO) && !*(getenv("NO_COLOR") ?: "") &&
			    strcmp(getenv("TERM") ?: "", "dumb");
	const struct code_range *range;
	int result = 0;

	vec_for_each(range, ranges) {
		struct page page = { report, outputs, .colour = colour };

		if (print_range(&page, range, ranges->len > 1 || !outputs->code.file))
			result = -1;
		listing_free(&page.listing);
	}
	return result;
}
