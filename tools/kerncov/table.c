// SPDX-License-Identifier: GPL-2.0
/* The report in the terminal. */
#include "coverage.h"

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

/* The deepest folder that holds every source. There must be one source at least. */
char *common_folder(const struct coverage *cov)
{
	char *dir = path_dir(((struct source *)cov->sources.at[0])->path);
	const struct source *source;

	vec_for_each(source, &cov->sources) {
		while (!path_below(source->path, dir))
			dir = path_dir(dir);
	}
	return dir;
}

/* Only everything shows as 100.0%, and only nothing as 0.0%. */
static char *cell(struct tally tally)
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

static void print_row(const char *name, int width, const struct tallies *sum)
{
	printf("%s%*s %*s %*s %*s\n", name, width - width_of(name), "", CELL, cell(sum->lines),
	       CELL, cell(sum->functions), CELL, cell(sum->branches));
}

static char *row_name(const struct source *source, const char *top)
{
	return format("%s%s", escape(path_below(source->path, top) + 1),
		      source->inexact.len ? " *" : "");
}

void print_table(const struct coverage *cov)
{
	const char *top = common_folder(cov), *name;
	int width = width_of("Total");
	const struct source *source;
	struct tallies total = {};
	bool noted = false;

	vec_for_each(source, &cov->sources) {
		if (width_of(row_name(source, top)) > width)
			width = width_of(row_name(source, top));
	}

	printf("In %s:\n%-*s %*s %*s %*s\n", escape(top), width, "File", CELL, "Lines", CELL,
	       "Functions", CELL, "Branches");
	vec_for_each(source, &cov->sources) {
		struct tallies sum = {};

		tally_source(&sum, source);
		tally_source(&total, source);
		print_row(row_name(source, top), width, &sum);
	}
	print_row("Total", width, &total);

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
