// SPDX-License-Identifier: GPL-2.0
/* One binary's source-based coverage, from llvm-cov. */
#include <jansson.h>

#include "work/llvm.h"
#include "coverage/profiles.h"
#include "lib/legacy.h"

#define HEADERS		"(\\./)?(arch/[^/]+/)?include/"
#define MOST_LISTED	20	/* in the terminal */

static const char *const keys[] = { "lines", "functions", "regions", "branches", "mcdc", NULL };
static const char *const titles[] = { "Lines", "Functions", "Regions", "Branches", "MC/DC" };

/* An extended regular expression for @text and nothing else. */
static char *literal(const char *text)
{
	char *regex = xcalloc(2 * strlen(text) + 1, 1), *out = regex;

	for (; *text; text++) {
		if (strchr("\\.[]()*+?{}|^$", *text))
			*out++ = '\\';
		*out++ = *text;
	}
	return regex;
}

static struct vec llvm_cov(const struct coverage *cov, const struct profile *profile,
			   const char *command)
{
	const struct build *build = profile->build;
	struct vec argv = {};
	const char *dir;

	vec_add_all(&argv, choose_exact_llvm("llvm-cov", build->clang), command,
		    work_binary(cov->work, build), format("-instr-profile=%s", profile->profdata));
	vec_for_each(dir, &build->kernel_dirs) {
		if (!cov->headers)
			vec_add(&argv, format("-ignore-filename-regex=^%s/" HEADERS, literal(dir)));
	}
	return argv;
}

/* The mapping names the module's folder by an alias that is harmless in any output. */
static char *built_path(const struct build *build, const char *name)
{
	const char *rest = path_below(name, build->alias);

	return path_clean(rest ? format("%s%s", build->source, rest) : name);
}

static char *source_path(const struct coverage *cov, const struct build *build, const char *name)
{
	return apply_maps(cov, built_path(build, name));
}

static char *kept_source(const struct coverage *cov, const struct build *build, const char *name)
{
	char *kept = work_source(cov->work, build, built_path(build, name));

	return kept && is_file(kept) ? kept : NULL;
}

static struct row *make_row(const struct coverage *cov, const struct build *build, json_t *file)
{
	const char *name = json_string_value(json_object_get(file, "filename"));
	struct row *row = xcalloc(1, sizeof(*row));

	row->path = source_path(cov, build, name ?: "");
	for (int i = 0; keys[i]; i++) {
		json_t *tally = json_object_get(json_object_get(file, "summary"), keys[i]);

		row->cells[i].hit = json_integer_value(json_object_get(tally, "covered"));
		row->cells[i].all = json_integer_value(json_object_get(tally, "count"));
	}
	return row;
}

void count_regions(const struct coverage *cov, struct profile *profile)
{
	struct vec argv = llvm_cov(cov, profile, "export");
	char *out = format("%s.json", profile->profdata);
	const struct build *build = profile->build;
	json_t *root, *files, *file;
	struct dict shown = {};
	const struct row *row;
	json_error_t error;
	const char *text;
	size_t index;

	vec_add(&argv, "-summary-only");
	run_to_file(&argv, out);
	root = json_load_file(out, 0, &error);
	if (!root)
		errx(1, "cannot understand llvm-cov's output: %s", error.text);
	files = json_object_get(json_array_get(json_object_get(root, "data"), 0), "files");
	json_array_foreach(files, index, file)
		vec_add(&profile->rows, make_row(cov, build, file));
	json_decref(root);

	/* A decision in a header that is not shown does not matter. */
	vec_for_each(row, &profile->rows)
		dict_put(&shown, row->path, (void *)row);
	vec_for_each(text, &build->skipped) {
		char *mapped = apply_maps(cov, text), *path = format("%s", mapped);

		for (int i = 0; i < 3 && strrchr(path, ':'); i++)
			*strrchr(path, ':') = '\0';
		if (dict_get(&shown, path))
			vec_add(&profile->unmeasured, mapped);
	}
	vec_for_each(text, &build->unmeasured)
		vec_add(&profile->unmeasured, apply_maps(cov, text));
}

static bool has_mcdc(const struct profile *profile)
{
	return !strcmp(profile->build->mode->name, "mcdc");
}

void print_regions(const struct profile *profile)
{
	const size_t count = profile->unmeasured.len;

	printf("%s, ", escape(profile->build->name));
	if (profile->rows.len)
		print_rows("in", &profile->rows, titles, ARRAY_SIZE(titles) - !has_mcdc(profile));
	else
		puts("which has no code of its own");
	if (count)
		puts("\nNot measured:");
	for (size_t i = 0; i < count && i < MOST_LISTED; i++)
		printf("  %s\n", escape(profile->unmeasured.at[i]));
	if (count > MOST_LISTED)
		printf("  and %zu more, which --html lists\n", count - MOST_LISTED);
}

static char *export_lcov(const struct coverage *cov, const struct profile *profile)
{
	struct vec argv = llvm_cov(cov, profile, "export");
	char *file = format("%s.info", profile->profdata), *text;

	vec_add(&argv, "-format=lcov");
	run_to_file(&argv, file);
	text = must_read(file).data;
	unlink(file);
	return text;
}

static void add_line(struct source *source, const char *text)
{
	char *count;
	unsigned long number = strtoul(text, &count, 10);

	if (number <= source->last_line || number > GCNO_MAX_LINE || *count != ',')
		errx(1, "cannot understand this line from llvm-cov: DA:%s", escape(text));
	source->lines = xgrow(source->lines, source->last_line + !!source->lines, number + 1,
			      sizeof(*source->lines));
	source->last_line = number;
	source->lines[number].has_code = true;
	source->lines[number].count = strtoll(count + 1, NULL, 10);
}

/* Add to @sources a struct source, with only its lines, for each file that @cov names. */
void add_region_lines(const struct coverage *cov, const struct profile *profile,
		      struct vec *sources)
{
	char *whole __scoped = NULL, *text, *line;
	struct coverage with_headers = coverage_like(cov);
	struct source *source = NULL;
	const char *named;

	with_headers.headers = true;
	whole = export_lcov(&with_headers, profile);
	for (text = whole; (line = strsep(&text, "\n"));) {
		char *path;

		if (source && after(line, "DA:"))
			add_line(source, after(line, "DA:"));
		if (!after(line, "SF:"))
			continue;
		source = NULL;
		path = source_path(cov, profile->build, after(line, "SF:"));
		vec_for_each(named, &cov->named) {
			if (source || !path_ends_in(path, named))
				continue;
			source = xcalloc(1, sizeof(*source));
			source->path = path;
			source->kept = kept_source(cov, profile->build, after(line, "SF:"));
			vec_add(sources, source);
		}
	}
}

void write_regions_lcov(const struct coverage *cov, const struct profile *profile, FILE *out,
			const char *test)
{
	char *text = export_lcov(cov, profile), *line;

	while ((line = strsep(&text, "\n")) && *line) {
		const char *name = after(line, "SF:");

		if (name)
			start_lcov_record(out, test, source_path(cov, profile->build, name));
		else
			fprintf(out, "%s\n", line);
	}
}

static void add_unmeasured(const struct profile *profile, const char *page)
{
	char *old = must_read(page).data, *end = strstr(old, "</body>") ?: old + strlen(old);
	const char *text;
	struct output out;

	output_open(&out, page);
	fprintf(out.file, "%.*s<h4>Not measured</h4><ul>", (int)(end - old), old);
	vec_for_each(text, &profile->unmeasured) {
		fputs("<li>", out.file);
		for (const char *c = escape(text); *c; c++)
			fprintf(out.file, strchr("<>&", *c) ? "&#%d;" : "%c", *c);
	}
	fprintf(out.file, "</ul>%s", end);
	output_close(&out);
}

/* Return the first page. */
char *write_regions_html(const struct coverage *cov, const struct profile *profile, const char *dir)
{
	struct vec argv = llvm_cov(cov, profile, "show");
	const struct build *build = profile->build;
	char *kept = format("%s.source", profile->profdata), *page;
	const char *text = work_source(cov->work, build, build->source);

	/* The option is split at commas, which the work folder's name may now have. */
	make_link(is_dir(text) ? text : apply_maps(cov, build->source), kept);
	make_dirs(dir);
	page = format("%s/index.html", path_absolute(dir));
	vec_add_all(&argv, "-format=html", "-show-branches=count", "-show-expansions",
		    format("-output-dir=%s", path_absolute(dir)),
		    format("-path-equivalence=%s,%s", build->alias, kept),
		    has_mcdc(profile) ? "-show-mcdc" : NULL, "-show-mcdc-summary");
	run_to_file(&argv, "/dev/null");
	if (profile->unmeasured.len)
		add_unmeasured(profile, page);
	return page;
}
