// SPDX-License-Identifier: GPL-2.0
/* The report in the terminal. */
#include <sys/param.h>

#include "coverage/coverage.h"
#include "lib/legacy.h"

#define CELL	22

static void count(struct tally *tally, __s64 runs)
{
	tally->all++;
	tally->hit += runs > 0;
}

void tally_source(struct tallies *sum, const struct source *source)
{
	const struct function *fn;

	vec_for_each(fn, &source->functions)
		count(&sum->functions, fn->count);
	for (__u32 number = 1; number <= source->last_line; number++) {
		const struct line *line = &source->lines[number];

		if (line->has_code)
			count(&sum->lines, line->count);
		for (__u32 i = 0; i < line->nr_branches; i++)
			count(&sum->branches, line->branches[i]);
	}
}

/* The deepest folder that holds @path, and @dir too unless that is NULL. */
static const char *widen(const char *dir, const char *path)
{
	for (dir = dir ?: path_dir(path); !path_below(path, dir);)
		dir = path_dir(dir);
	return dir;
}

/* The deepest folder that holds every source. There must be one source at least. */
const char *common_folder(const struct coverage *cov)
{
	const struct source *source;
	const char *dir = NULL;

	vec_for_each(source, &cov->sources)
		dir = widen(dir, source->path);
	return dir;
}

/* Only everything shows as 100.0%, and only nothing as 0.0%. */
char *tally_text(struct tally tally)
{
	size_t tenths;

	if (!tally.all)
		return "-";
	tenths = (2000 * tally.hit / tally.all + 1) / 2;
	tenths += tally.hit && !tenths;
	tenths -= tally.hit < tally.all && tenths == 1000;
	return format("%zu/%zu %3zu.%zu%%", tally.hit, tally.all, tenths / 10, tenths % 10);
}

/* Columns that UTF-8 text takes, at one a character. */
static int width_of(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static void print_row(const char *name, int width, const struct row *row, size_t cells)
{
	printf("%s%*s", name, width - width_of(name), "");
	for (size_t i = 0; i < cells; i++)
		printf(" %*s", CELL, tally_text(row->cells[i]));
	putchar('\n');
}

static char *row_name(const struct row *row, const char *top)
{
	return format("%s%s", escape(path_below(row->path, top) + 1), row->marked ? " *" : "");
}

/* Print one row or more, with their total, under "@lead FOLDER:". */
void print_rows(const char *lead, const struct vec *rows, const char *const titles[], size_t cells)
{
	const char *top = NULL;
	int width = width_of("Total");
	struct row total = {}, *row;

	vec_for_each(row, rows)
		top = widen(top, row->path);
	vec_for_each(row, rows)
		width = MAX(width, width_of(row_name(row, top)));

	printf("%s %s:\n%-*s", lead, escape(top), width, "File");
	for (size_t i = 0; i < cells; i++)
		printf(" %*s", CELL, titles[i]);
	putchar('\n');
	vec_for_each(row, rows) {
		print_row(row_name(row, top), width, row, cells);
		for (size_t i = 0; i < cells; i++) {
			total.cells[i].hit += row->cells[i].hit;
			total.cells[i].all += row->cells[i].all;
		}
	}
	print_row("Total", width, &total, cells);
}

void print_table(const struct coverage *cov)
{
	static const char *const titles[] = { "Lines", "Functions", "Branches" };
	const char *top = common_folder(cov), *name;
	const struct source *source;
	struct vec rows = {};
	bool noted = false;

	vec_for_each(source, &cov->sources) {
		struct row *row = xcalloc(1, sizeof(*row));
		struct tallies sum = {};

		tally_source(&sum, source);
		*row = (struct row){ source->path, source->inexact.len,
				     { sum.lines, sum.functions, sum.branches } };
		vec_add(&rows, row);
	}
	print_rows("In", &rows, titles, ARRAY_SIZE(titles));

	vec_for_each(source, &cov->sources) {
		vec_for_each(name, &source->inexact) {
			if (!noted)
				puts("\n* Inexact: a task was inside these functions, or CPUs raced (see --atomic).");
			noted = true;
			printf("  %s: %s\n", escape(path_below(source->path, top) + 1),
			       escape(name));
		}
	}
}
