// SPDX-License-Identifier: GPL-2.0
/* One source with its counts, for the terminal. */
#include <sys/param.h>

#include "analysis/conditions.h"
#include "analysis/listing.h"
#include "lib/error.h"
#include "lib/text.h"
#include "report/outputs.h"

static __printf(1, 2) void print_remark(const char *fmt, ...)
{
	char *text __scoped = NULL, *safe __scoped = NULL;
	va_list args;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	safe = printable(text);
	printf("%16s^ %s\n", "| ", safe);
}

/* Those up to line @number, from the one at @next on. */
static void print_decisions(const struct source *source, __u32 number, size_t *next)
{
	for (; *next < source->decisions.len; ++*next) {
		const struct decision *decision = source->decisions.at[*next];

		if (decision->line > number)
			break;
		for (size_t i = 0; i < decision->nr_conditions; i++) {
			char *advice __scoped = condition_advice(decision, i);

			if (advice)
				print_remark("MC/DC: %s", advice);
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
	putchar('\n');
}

static void print_line(const struct file *file, __u32 number, const char *text)
{
	const struct line *line = line_at(file->source, number);
	const struct finding *finding;
	char *untaken __scoped = line ? untaken_branches(line) : NULL;

	if (!line)
		printf("%8s", "");
	else if (line->excluded || !line->count)
		printf("%8s", line->excluded ? "excl" : "#####");
	else
		printf("%8llu", line->count);
	/* The text starts at a tab stop. */
	printf("%c%4u | ", untaken ? '*' : ' ', number);
	print_text(text);
	if (untaken)
		print_remark("%s", untaken);
	if (line && line->stops)
		print_remark("calls that did not return: %llu", line->stops);
	if (line && line->needs_fault)
		print_remark("only after an injected fault");
	vec_for_each(finding, &file->findings) {
		if (finding->line == number)
			print_remark("if this call fails, %s", finding->text);
	}
}

int print_source(const struct report *report, const struct file *file)
{
	const struct source *source = file->source;
	struct listing listing __scoped_listing;
	size_t last, next_decision = 0;

	if (!listing_read(&listing, source))
		return fail("cannot read %s; if it has moved, give --map OLD=NEW", source->path);
	last = MAX(listing.lines.len,
		   source->nr_lines ? source->lines[source->nr_lines - 1].number : 0);
	for (__u32 number = 1; number <= last; number++) {
		if (number <= listing.lines.len || line_at(source, number))
			print_line(file, number, listing_line(&listing, number) ?: "");
		if (report->shows[CONDITIONS])
			print_decisions(source, number, &next_decision);
	}
	return 0;
}
