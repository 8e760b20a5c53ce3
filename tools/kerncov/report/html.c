// SPDX-License-Identifier: GPL-2.0
/*
 * The report as HTML: the viewer in viewer/, and its data.
 *
 * A page that is opened from disk may load scripts, but may not fetch JSON. So
 * each file of data is a script that hands one value to the viewer. There is
 * one for each source and each test, which is loaded only when it is shown. Their
 * names are numbers, so no name of a user's becomes a file's name or markup.
 */
#include <stdio_ext.h>

#include "lib/embed.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/parallel.h"
#include "lib/path.h"
#include "report/json.h"
#include "report/outputs.h"

#define DATA		"kerncov-data"
#define VIEWER		"tools/kerncov/report/viewer/"
#define GAPS_SHOWN	300

/* The viewer's files are in the program, so that it needs nothing installed beside it. */
EMBED(viewer_page, VIEWER "index.html");
EMBED(viewer_style, VIEWER "viewer.css");
EMBED(viewer_common, VIEWER "common.js");
EMBED(viewer_lists, VIEWER "lists.js");
EMBED(viewer_source, VIEWER "source.js");
EMBED(viewer_details, VIEWER "details.js");
EMBED(viewer_decisions, VIEWER "decisions.js");
EMBED(viewer_review, VIEWER "review.js");
EMBED(viewer_view, VIEWER "view.js");
EMBED(viewer_steps, VIEWER "steps.js");
EMBED(viewer_about, VIEWER "about.js");
EMBED(viewer_main, VIEWER "main.js");

/* The page comes last, so a report that has one is whole. */
static const struct {
	const char *name;
	const char *text;
} assets[] = {
	{ DATA "/viewer.css", viewer_style },
	{ DATA "/common.js", viewer_common },
	{ DATA "/lists.js", viewer_lists },
	{ DATA "/source.js", viewer_source },
	{ DATA "/details.js", viewer_details },
	{ DATA "/decisions.js", viewer_decisions },
	{ DATA "/review.js", viewer_review },
	{ DATA "/view.js", viewer_view },
	{ DATA "/steps.js", viewer_steps },
	{ DATA "/about.js", viewer_about },
	{ DATA "/main.js", viewer_main },
	{ "index.html", viewer_page },
};

struct site {
	const struct report *report;
	const char *dir;
	size_t nr_tests;	/* that have been written */
	_Atomic bool failed;
};

static void put_source(FILE *out, const struct report *report, const struct file *file)
{
	struct listing listing __scoped_listing;

	json_counts(out, report, file, &(struct listing){});
	if (listing_read(&listing, file->source)) {
		fputs(",\n\"text\":", out);
		json_texts(out, &listing.lines);
	}
}

static void put_files(FILE *out, const struct report *report, bool functions)
{
	struct file *file;

	fputs("\"files\":[", out);
	for_each_file(file, report) {
		fputs(file == report->files ? "\n{" : ",\n{", out);
		if (!functions)
			json_file_summary(out, report, file);
		else if (!file->source->excluded)
			json_functions(out, file->source);
		fputc('}', out);
	}
	fputc(']', out);
}

/* NULL after an error, which end_script() reports. */
static FILE *start_script(const struct site *site, const char *name)
{
	FILE *out = fopen(path_of("%s/" DATA "/%s.js", site->dir, name), "we");

	if (out) {
		__fsetlocking(out, FSETLOCKING_BYCALLER);
		fprintf(out, "loaded(\"%s\",{", name);
	}
	return out;
}

static void end_script(struct site *site, const char *name, FILE *out)
{
	if (out)
		fputs("});\n", out);
	if (!out || ferror(out) | fclose(out)) {
		site->failed = true;
		notice_errno("cannot write %s/" DATA "/%s.js", site->dir, name);
	}
}

/* The first two scripts are the summary and the list of functions. The sources follow. */
static void write_script(void *context, size_t index)
{
	struct site *site = context;
	const struct report *report = site->report;
	const struct file *file = index < 2 ? NULL : &report->files[index - 2];
	const char *name = file ? path_of("%zu", index - 2) : index ? "functions" : "summary";
	FILE *out;

	if (site->failed || (file && file->source->excluded))
		return;
	out = start_script(site, name);
	if (out && !index) {
		json_summary(out, report);
		fputs(",\n", out);
		json_gaps(out, report, GAPS_SHOWN);
		fputs(",\n", out);
	}
	if (out && file)
		put_source(out, report, file);
	else if (out)
		put_files(out, report, index);
	end_script(site, name, out);
}

/* They come in the order of the report's tests. */
static int write_test(void *context, const char *test, const struct test_counts *each, size_t count)
{
	struct site *site = context;
	const char *name = path_of("test-%zu", site->nr_tests);
	FILE *out;

	if (!*test)
		return 0;
	site->nr_tests++;
	out = start_script(site, name);
	if (out)
		json_test_counts(out, site->report, each, count);
	end_script(site, name, out);
	return -site->failed;
}

/* Add the paths, to be freed, of all that a report in @dir would replace. */
int list_html_files(const char *dir, struct vec *paths)
{
	struct vec names __scoped_items = {};
	const char *name;

	if (!access(dir, F_OK) && !is_dir(dir))
		return fail("--html needs a folder, and %s is a file; is the folder's name missing?",
			    dir);
	vec_add(paths, xstrdup(path_of("%s/index.html", dir)));
	if (try_list_dir(path_of("%s/" DATA, dir), &names))
		return 0;
	vec_for_each(name, &names)
		vec_add(paths, xstrdup(path_of("%s/" DATA "/%s", dir, name)));
	return 0;
}

int write_html(struct report *report, const char *dir)
{
	struct vec old __scoped_items = {};
	struct site site = { report, dir };
	const char *path;

	if (list_html_files(dir, &old) || make_dirs(path_of("%s/" DATA, dir)))
		return -1;
	/* An earlier report's sources must not be passed round with this one. */
	vec_for_each(path, &old) {
		if (unlink(path) && errno != ENOENT)
			return fail_errno("cannot remove %s", path);
	}
	parallel_for(report->nr_files + 2, write_script, &site);
	if (report->tests.len && !site.failed && visit_tests(report->cov, write_test, &site))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(assets); i++) {
		if (site.failed || write_file(path_of("%s/%s", dir, assets[i].name), assets[i].text,
					      strlen(assets[i].text)))
			return -1;
	}
	return 0;
}
