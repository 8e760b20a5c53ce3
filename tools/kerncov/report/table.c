// SPDX-License-Identifier: GPL-2.0
/* The report in the terminal. */
#include <sys/param.h>

#include "report/outputs.h"
#include "lib/legacy.h"

#define CELL	22

char *common_folder(const struct coverage *cov)
{
	const struct source *source;
	char *dir = NULL;

	vec_for_each(source, &cov->sources) {
		for (dir = dir ?: path_dir(source->path); !path_below(source->path, dir);)
			dir = path_dir(dir);
	}
	return dir;
}

/* Only everything shows as 100.0%, and only nothing as 0.0%. */
const char *ratio_text(struct ratio ratio)
{
	size_t tenths;

	if (!ratio.all)
		return "-";
	tenths = (2000 * ratio.hit / ratio.all + 1) / 2;
	tenths += ratio.hit && !tenths;
	tenths -= ratio.hit < ratio.all && tenths == 1000;
	return problem_text("%zu/%zu %3zu.%zu%%", ratio.hit, ratio.all, tenths / 10, tenths % 10);
}

static void print_row(const struct coverage *cov, const char *name, int width, struct totals totals)
{
	printf("%-*s", width, name);
	for (int i = 0; i < NR_MEASURES; i++) {
		if (cov->has[i])
			printf(" %*s", CELL, ratio_text(totals.of[i]));
	}
	putchar('\n');
}

void print_table(const struct coverage *cov)
{
	static const char *const titles[] = { "Lines", "Functions", "Branches", "Regions", "MC/DC" };
	const char *top = common_folder(cov), *text;
	const struct source *source;
	int width = strlen("Total");

	vec_for_each(source, &cov->sources)
		width = MAX(width, (int)strlen(path_below(source->path, top) + 1));
	printf("In %s:\n%-*s", escape(top), width, "File");
	for (int i = 0; i < NR_MEASURES; i++) {
		if (cov->has[i])
			printf(" %*s", CELL, titles[i]);
	}
	putchar('\n');
	vec_for_each(source, &cov->sources) {
		struct totals totals = {};

		add_totals(&totals, source, NULL);
		print_row(cov, escape(path_below(source->path, top) + 1), width, totals);
	}
	print_row(cov, "Total", width, coverage_totals(cov));
	if (cov->unmeasured.len)
		puts("\nNot measured:");
	vec_for_each(text, &cov->unmeasured)
		printf("  %s\n", escape(text));
}
