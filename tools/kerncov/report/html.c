// SPDX-License-Identifier: GPL-2.0
/*
 * The report as HTML, through genhtml.
 *
 * genhtml puts names into pages, links and shell commands as they are. So
 * it is shown a folder of links to the sources, whose names are harmless.
 */
#include <ctype.h>

#include "report/outputs.h"
#include "lib/legacy.h"

/* @name with "~XX" for each byte that means something in a page, a URL or a shell. */
static char *harmless(const char *name)
{
	char *safe = xcalloc(3 * strlen(name) + 1, 1), *out = safe;

	for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
		if (isalnum(*c) || *c >= 0x80 || strchr("/._+-@,", *c) || (*c == ' ' && c[1]))
			*out++ = (char)*c;
		else
			out += sprintf(out, "~%02X", *c);
	}
	return safe;
}

/* Link @cov's sources below @dir/src and describe them in @info. Return false if none is found. */
static bool stage(struct coverage *cov, const char *dir, const char *info)
{
	/* One level more, as genhtml wants every file in a folder. */
	const char *top = path_dir(common_folder(cov));
	const struct source *source;
	size_t missing = 0;
	struct output out;

	output_open(&out, info);
	vec_for_each(source, &cov->sources) {
		char *link = format("%s/src%s", dir, harmless(path_below(source->path, top)));
		const char *text = source_text(source);

		missing += !text;
		if (!text)
			continue;
		make_link(text, link);
		put_lcov_record(out.file, "", link, source, NULL);
	}
	output_close(&out);

	if (missing) {
		warnx("the HTML report leaves out the %zu source files that were not found",
		      missing);
		cov->incomplete = true;
	}
	return missing < cov->sources.len;
}

/* Return the first page, or NULL if no source was found. */
char *write_html(struct coverage *cov, const char *dir, const char *title)
{
	char *temp = make_temp_dir(), *info = format("%s/info", temp);
	char *log = format("%s/log", temp);
	struct vec argv = {};

	vec_add(&argv, need_program("genhtml", "lcov"));
	if (!stage(cov, temp, info))
		return NULL;

	make_dirs(dir);
	if (cov->sources.len > 100)
		warnx("writing HTML for %zu files", cov->sources.len);
	vec_add_all(&argv, "--quiet", "--branch-coverage", "--legend", "--prefix",
		    format("%s/src", temp), format("--title=%s", harmless(title)),
		    "--output-directory", ".", info);
	if (wait_for(spawn(&argv, (struct spawn){ dir, log, log, NULL })))
		errx(1, "genhtml failed:\n%s", must_read(log).data);
	return format("%s/index.html", path_absolute(dir));
}
