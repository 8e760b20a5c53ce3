// SPDX-License-Identifier: GPL-2.0
/* The report as Cobertura's XML, by its coverage-04.dtd. A folder is a package, a file a class. */
#include <sys/param.h>
#include <time.h>

#include "lib/error.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/version.h"
#include "lib/xml.h"
#include "report/outputs.h"

#define GITLAB_MIB	10L

static double rate(struct ratio ratio)
{
	return ratio.all ? (double)ratio.hit / (double)ratio.all : 1;
}

static void put_rates(FILE *out, const struct totals *totals)
{
	fprintf(out, " line-rate=\"%.7f\" branch-rate=\"%.7f\"", rate(totals->of[LINES]),
		rate(totals->of[BRANCHES]));
}

static struct ratio branches_of(const struct line *line)
{
	struct ratio ratio = {};

	for (; !line->excluded && !line->branches_excluded && ratio.all < line->nr_branches;
	     ratio.all++)
		ratio.hit += !!line->branches[ratio.all].count;
	return ratio;
}

static void put_line(FILE *out, const struct line *line)
{
	const struct ratio branches = branches_of(line);

	if (line->excluded)
		return;
	/* Jenkins reads a larger number as 0. */
	fprintf(out, "<line number=\"%u\" hits=\"%llu\"", line->number, MIN(line->count, INT_MAX));
	if (branches.all)
		fprintf(out, " branch=\"true\" condition-coverage=\"%zu%% (%zu/%zu)\"/>\n",
			100 * branches.hit / branches.all, branches.hit, branches.all);
	else
		fputs("/>\n", out);
}

static void put_method(FILE *out, const struct function *fn)
{
	char *name __scoped = distinct_name(fn);
	struct totals totals = {};

	for (size_t i = 0; i < fn->nr_lines; i++) {
		const struct line *line = fn->lines[i];

		if (!line->excluded)
			sum_totals(&totals, &(struct totals){ {
				[LINES] = { !!line->count, 1 }, [BRANCHES] = branches_of(line),
			} });
	}
	fputs("<method", out);
	xml_attribute(out, "name", name);
	fputs(" signature=\"\"", out);
	put_rates(out, &totals);
	fputs(" complexity=\"0\"><lines>", out);
	/* Its class has all lines. The first is enough to tell where it is, and whether it ran. */
	if (fn->nr_lines)
		put_line(out, fn->lines[0]);
	fputs("</lines></method>\n", out);
}

/* A file's name is from the report's one <source> on. */
static const char *name_of(const struct file *file, const char *root)
{
	const char *rest = path_below(file->path, root);

	return rest && *rest ? rest + 1 : file->path;
}

static void put_class(FILE *out, const struct file *file, const char *root)
{
	const struct source *source = file->source;
	const struct function *fn;

	fputs("<class", out);
	xml_attribute(out, "name", name_of(file, root));
	xml_attribute(out, "filename", name_of(file, root));
	put_rates(out, &file->totals);
	fputs(" complexity=\"0\">\n<methods>\n", out);
	vec_for_each(fn, &source->functions) {
		if (!fn->excluded)
			put_method(out, fn);
	}
	fputs("</methods>\n<lines>\n", out);
	for (size_t i = 0; i < source->nr_lines; i++)
		put_line(out, &source->lines[i]);
	fputs("</lines>\n</class>\n", out);
}

static int compare_folders(const struct file *a, const struct file *b)
{
	char *first __scoped = path_dir(a->path), *second __scoped = path_dir(b->path);

	return strcmp(first, second);
}

static int compare_files(const void *a, const void *b)
{
	const struct file *x = *(struct file **)a, *y = *(struct file **)b;

	return compare_folders(x, y) ?: strcmp(x->path, y->path);
}

/* Write the package that starts @files, which end with a NULL. Return the rest. */
static void **put_package(FILE *out, void **files, const char *root)
{
	char *name __scoped = path_dir(name_of(*files, root));
	struct totals totals = {};
	void **end;

	for (end = files; *end && !compare_folders(*files, *end); end++)
		sum_totals(&totals, &((struct file *)*end)->totals);
	fputs("<package", out);
	xml_attribute(out, "name", name);
	put_rates(out, &totals);
	fputs(" complexity=\"0\">\n<classes>\n", out);
	while (files < end)
		put_class(out, *files++, root);
	fputs("</classes>\n</package>\n", out);
	return end;
}

int write_cobertura(struct report *report, FILE *out)
{
	const struct ratio *all = report->totals.of;
	const char *root = report->root ?: report->top, *text;
	struct vec files __scoped_vec = {};
	struct file *file;

	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
	for (int kind = 0; kind < NR_CAVEAT_KINDS; kind++) {
		vec_for_each(text, &report->caveats[kind]) {
			fprintf(out, "<!-- %s: ", caveat_titles[kind]);
			xml_text(out, text, XML_COMMENT);
			fputs(" -->\n", out);
		}
	}
	fputs("<coverage", out);
	put_rates(out, &report->totals);
	fprintf(out, " lines-covered=\"%zu\" lines-valid=\"%zu\"", all[LINES].hit, all[LINES].all);
	fprintf(out, " branches-covered=\"%zu\" branches-valid=\"%zu\"", all[BRANCHES].hit,
		all[BRANCHES].all);
	fprintf(out, " complexity=\"0\" version=\"kerncov %s\" timestamp=\"%lld\">\n",
		KERNCOV_VERSION, (long long)time(NULL));
	fputs("<sources><source>", out);
	xml_text(out, root, XML_LINE);
	fputs("</source></sources>\n<packages>\n", out);

	for_each_counted_file(file, report)
		vec_add(&files, file);
	vec_sort(&files, compare_files);
	for (void **rest = files.at; rest && *rest;)
		rest = put_package(out, rest, root);
	fputs("</packages>\n</coverage>\n", out);
	if (ftell(out) > GITLAB_MIB << 20)
		notice("the Cobertura file has over %ld MiB, which GitLab refuses; write several, each with --only",
		       GITLAB_MIB);
	return 0;
}
