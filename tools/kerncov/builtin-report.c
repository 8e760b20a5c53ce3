// SPDX-License-Identifier: GPL-2.0
/* kerncov report: turn captures into a table, an lcov file or HTML. */
#include "builtin.h"
#include "coverage.h"

static const char help[] =
"usage: kerncov report [OPTION...] [CAPTURE...]\n"
"\n"
"Print line, function and branch coverage for the sum of the captures (default:\n"
"WORK/capture.tar). A CAPTURE may be compressed, a folder of captures, an archive\n"
"from the kernel's gather script, or a copied gcov/ folder.\n"
"\n"
"  -w, --work DIR     the work folder (default: " DEFAULT_WORK ")\n"
"      --html DIR     also write HTML\n"
"      --lcov FILE    also write an lcov tracefile; with '-', in place of the table\n"
"      --map OLD=NEW  files that were built in OLD are now in NEW; may be repeated\n"
"      --headers      include the kernel's headers\n"
"      --build ID     of rival builds, report the one whose ID starts so\n"
"\n"
"The exit status is 1 if anything had to be left out.\n";

int cmd_report(int argc, char **argv)
{
	static const struct option options[] = {
		{ "work", required_argument, NULL, 'w' },
		{ "html", required_argument, NULL, 'H' },
		{ "lcov", required_argument, NULL, 'l' },
		{ "map", required_argument, NULL, 'm' },
		{ "headers", no_argument, NULL, 'k' },
		{ "build", required_argument, NULL, 'b' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	const char *dir = NULL, *html = NULL, *lcov = NULL, *test;
	struct vec wanted = {}, choices;
	struct captures all = {};
	struct work work;
	struct coverage cov = { .work = &work };
	bool table;
	int option;

	while ((option = next_option(argc, argv, ":hw:", options, help)) != -1) {
		switch (option) {
		case 'w':
			dir = optarg;
			break;
		case 'H':
			html = optarg;
			break;
		case 'l':
			lcov = optarg;
			break;
		case 'm':
			if (*optarg != '/' || !strchr(optarg, '='))
				usage_error("--map takes OLD=NEW, where OLD is an absolute path");
			vec_add(&cov.maps, optarg);
			break;
		case 'k':
			cov.headers = true;
			break;
		default:
			vec_add(&wanted, optarg);
		}
	}

	if (!work_open(&work, dir ?: DEFAULT_WORK) && (dir || optind == argc))
		errx(1, "%s is not a work folder; run 'kerncov build' first, or name its folder with -w",
		     escape(dir ?: DEFAULT_WORK));
	if (optind == argc) {
		if (!is_file(work_path(&work, "capture.tar")))
			errx(1, "%s has no capture.tar; use 'kerncov run' first, or name a capture%s",
			     escape(work.dir), is_file(work_path(&work, "capture.tar.old")) ?
			     ", such as the capture.tar.old there" : "");
		captures_add(&all, work_path(&work, "capture.tar"));
	}
	while (optind < argc)
		captures_add(&all, argv[optind++]);

	catch_signals();
	choices = choose_units(&cov, &all, &wanted);
	count_lines(&cov, &choices);
	if (!cov.sources.len)
		errx(1, "there is nothing to report");
	check_sources(&cov);

	test = all.tests.len == 1 ? all.tests.at[0] : "";
	table = !lcov || (strcmp(lcov, "-") && strcmp(lcov, "/dev/stdout"));
	if (lcov)
		write_lcov(&cov, lcov, test);
	if (table)
		print_table(&cov);
	fflush(stdout);
	html = html ? write_html(&cov, html, *test ? test : "kerncov") : NULL;
	if (html)
		fprintf(table ? stdout : stderr, "HTML report: %s\n", escape(html));
	return all.incomplete || cov.incomplete;
}
