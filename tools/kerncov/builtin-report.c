// SPDX-License-Identifier: GPL-2.0
/* kerncov report: turn captures into a table, an lcov file or HTML. */
#include "builtin.h"
#include "profiles.h"

static const char help[] =
"usage: kerncov report [OPTION...] [CAPTURE...]\n"
"\n"
"Print the coverage of the sum of the captures (default: WORK/capture.tar).\n"
"A CAPTURE may be compressed, a folder of captures, an archive from the kernel's\n"
"gather script, a copied gcov/ folder, or a .profraw file.\n"
"\n"
"  -w, --work DIR     the work folder (default: " DEFAULT_WORK ")\n"
"      --html DIR     also write HTML\n"
"      --lcov FILE    also write an lcov tracefile; with '-', in place of the table\n"
"      --profdata FILE\n"
"                     also write the raw profiles as one indexed profile\n"
"      --map OLD=NEW  files that were built in OLD are now in NEW; may be repeated\n"
"      --headers      include the kernel's headers\n"
"      --build ID     of rival builds, report the one whose ID starts so\n"
"\n"
"The exit status is 1 if anything had to be left out.\n";

static void write_lcov(const struct coverage *cov, const struct vec *profiles, const char *path,
		       const char *test)
{
	const struct profile *profile;
	const struct source *source;
	struct output out;

	output_open(&out, path);
	vec_for_each(source, &cov->sources) {
		start_lcov_record(out.file, test, source->path);
		finish_lcov_record(out.file, source, false);
	}
	vec_for_each(profile, profiles)
		write_regions_lcov(cov, profile, out.file, test);
	output_close(&out);
}

static void print_tables(const struct coverage *cov, const struct vec *profiles)
{
	if (cov->sources.len)
		print_table(cov);
	for (size_t i = 0; i < profiles->len; i++) {
		if (i || cov->sources.len)
			putchar('\n');
		print_regions(profiles->at[i]);
	}
}

/* Write the HTML, and name each first page on @out. */
static void write_pages(struct coverage *cov, const struct vec *profiles, const char *dir,
			const char *test, FILE *out)
{
	const char *page = cov->sources.len ? write_html(cov, dir, *test ? test : "kerncov") : NULL;
	const struct profile *profile;

	if (page)
		fprintf(out, "HTML report: %s\n", escape(page));
	vec_for_each(profile, profiles) {
		const char *own = format("%s/llvm-cov/%s", dir, path_base(profile->build->name));

		page = write_regions_html(cov, profile,
					  cov->sources.len || profiles->len > 1 ? own : dir);
		fprintf(out, "HTML report: %s\n", escape(page));
	}
}

int cmd_report(int argc, char **argv)
{
	static const struct option options[] = {
		{ "work", required_argument, NULL, 'w' },
		{ "html", required_argument, NULL, 'H' },
		{ "lcov", required_argument, NULL, 'l' },
		{ "profdata", required_argument, NULL, 'p' },
		{ "map", required_argument, NULL, 'm' },
		{ "headers", no_argument, NULL, 'k' },
		{ "build", required_argument, NULL, 'b' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	const char *dir = NULL, *html = NULL, *lcov = NULL, *profdata = NULL, *test;
	struct vec wanted = {}, mapped = {}, choices, profiles;
	struct profile *profile;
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
		case 'p':
			profdata = optarg;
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
	profiles = sum_profiles(&cov, &all);
	if (!cov.sources.len && !profiles.len)
		errx(1, "there is nothing to report");
	check_sources(&cov);

	if (profdata)
		write_profdata(&profiles, profdata);
	vec_for_each(profile, &profiles) {
		if (profile->build->mode->mapped) {
			count_regions(&cov, profile);
			vec_add(&mapped, profile);
		} else if (!profdata) {
			warnx("%s has a profile for the optimiser, not coverage; --profdata saves it",
			      escape(profile->build->name));
			cov.incomplete = true;
		}
	}

	test = all.tests.len == 1 ? all.tests.at[0] : "";
	table = !lcov || (strcmp(lcov, "-") && strcmp(lcov, "/dev/stdout"));
	if (lcov)
		write_lcov(&cov, &mapped, lcov, test);
	if (table)
		print_tables(&cov, &mapped);
	fflush(stdout);
	if (html)
		write_pages(&cov, &mapped, html, test, table ? stdout : stderr);
	return all.incomplete || cov.incomplete;
}
