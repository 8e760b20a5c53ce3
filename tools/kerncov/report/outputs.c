// SPDX-License-Identifier: GPL-2.0
/* Write all the outputs that were asked for. */
#include "capture/replace.h"
#include "coverage/import/profiles.h"
#include "lib/error.h"
#include "lib/output.h"
#include "lib/path.h"
#include "lib/text.h"
#include "report/outputs.h"

static int (*const writers[NR_FORMATS])(struct report *report, FILE *out) = {
	[AS_LCOV] = write_lcov,
	[AS_COBERTURA] = write_cobertura,
	[AS_JSON] = write_json,
	[AS_MARKDOWN] = write_markdown,
};

static int check_kinds(const struct outputs *outputs)
{
	static const enum file_kind kinds[NR_FORMATS] = {
		[AS_LCOV] = LCOV_FILE, [AS_COBERTURA] = COBERTURA_FILE, [AS_JSON] = JSON_FILE,
		[AS_MARKDOWN] = MARKDOWN_FILE,
	};

	for (int i = 0; i < NR_FORMATS; i++) {
		if (outputs->files[i] && check_replaceable(outputs->files[i], kinds[i]))
			return -1;
	}
	if (outputs->profdata && check_replaceable(outputs->profdata, PROFDATA_FILE))
		return -1;
	if (outputs->html)
		return check_replaceable(path_of("%s/index.html", outputs->html), HTML_FILE);
	return 0;
}

static int check_names(const struct outputs *outputs, const struct vec *inputs,
		       const struct vec *works)
{
	struct vec paths __scoped_items = {};

	for (int i = 0; i < NR_FORMATS; i++) {
		if (outputs->files[i])
			vec_add(&paths, xstrdup(outputs->files[i]));
	}
	if (outputs->profdata)
		vec_add(&paths, xstrdup(outputs->profdata));
	if (outputs->html && list_html_files(outputs->html, &paths))
		return -1;
	if (outputs->show || outputs->gaps)
		vec_add(&paths, xstrdup("-"));
	return guard_outputs(&paths, inputs, works);
}

/* Refuse outputs that would replace one another, one of @inputs, or other data of the user's. */
int check_outputs(const struct outputs *outputs, const struct vec *inputs, const struct vec *works)
{
	return check_names(outputs, inputs, works) ?: check_kinds(outputs);
}

/* The sources are inputs too, but only the model knows them. */
static int check_sources_stay(const struct report *report, const struct outputs *outputs)
{
	struct vec sources __scoped_vec = {};
	const struct source *source;

	vec_for_each(source, &report->cov->sources)
		vec_add_all(&sources, source->path, source->kept);
	return check_names(outputs, &sources, &(struct vec){});
}

/* Every file is opened first, so that a bad name leaves none of them changed. */
static int write_files(struct report *report, const struct outputs *outputs)
{
	struct output files[NR_FORMATS] = {};
	int err = 0;

	for (int i = 0; i < NR_FORMATS && !err; i++)
		err = outputs->files[i] && output_open(&files[i], outputs->files[i]);
	err = err || (outputs->profdata && write_profdata(report->cov, outputs->profdata));
	for (int i = 0; i < NR_FORMATS; i++) {
		files[i].renewable = true;
		if (files[i].file && !err) {
			err = writers[i](report, files[i].file);
			if (i == AS_LCOV && outputs->lcov_mcdc)
				write_lcov_conditions(report, files[i].file);
			err = err || output_close(&files[i]);
		}
		output_drop(&files[i]);
	}
	return -err;
}

/* @out is standard error if a file has taken standard output. */
static int print_report(const struct report *report, const struct outputs *outputs,
			const struct vec *shown, FILE *out)
{
	const bool listed = outputs->show || outputs->gaps;
	FILE *aside = listed || report->patch ? stderr : out;

	if (print_sources(report, outputs, shown))
		return -1;
	if (outputs->gaps)
		print_gaps(report);
	fflush(stdout);
	if (report->patch)
		print_patch(report, listed ? NULL : out);
	if (aside == stdout)
		print_table(report, outputs->all);
	fflush(stdout);
	if (report->base)
		print_losses(report, aside);
	if (out == stdout)
		print_caveats(report, aside, outputs->all);
	return 0;
}

int write_outputs(struct report *report, const struct outputs *outputs)
{
	struct vec shown __scoped_vec = {};
	FILE *out = outputs->profdata && is_stdout(outputs->profdata) ? stderr : stdout;
	char *dir __scoped = NULL, *safe __scoped = NULL;

	for (int i = 0; i < NR_FORMATS; i++) {
		if (outputs->files[i] && is_stdout(outputs->files[i]))
			out = stderr;
	}
	if ((outputs->show && find_code(report, &outputs->code, &shown)) ||
	    check_sources_stay(report, outputs) ||
	    ((outputs->html || outputs->files[AS_JSON]) && gather_tests(report)) ||
	    write_files(report, outputs) || print_report(report, outputs, &shown, out))
		return -1;
	if (!outputs->html)
		return 0;
	if (write_html(report, outputs->html))
		return -1;
	dir = path_absolute(outputs->html);
	safe = escape(dir ?: outputs->html);
	fprintf(outputs->gaps ? stderr : out, "HTML report: %s/index.html\n", safe);
	return 0;
}
