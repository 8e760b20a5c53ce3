// SPDX-License-Identifier: GPL-2.0
/* kerncov report: turn captures into a table, an lcov file or HTML. */
#include "builtin/builtin.h"
#include "format/patch.h"
#include "coverage/profiles.h"
#include "lib/legacy.h"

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
"      --diff PATCH   in place of the table, list the added lines that never ran;\n"
"                     '-' is standard input\n"
"      --fail-under N fail if under N% of the lines, or of the added lines, ran\n"
"      --map OLD=NEW  files that were built in OLD are now in NEW; may be repeated\n"
"      --headers      include the kernel's headers\n"
"      --build ID     of rival builds, report the one whose ID starts so\n"
"\n"
"The exit status is 1 if anything had to be left out.\n";

struct request {
	const char *work;
	const char *html;
	const char *lcov;
	const char *profdata;
	const char *diff;
	double least;		/* --fail-under */
	struct vec builds;
};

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

static void parse(struct request *req, struct coverage *cov, int argc, char **argv)
{
	static const struct option options[] = {
		{ "work", required_argument, NULL, 'w' },
		{ "html", required_argument, NULL, 'H' },
		{ "lcov", required_argument, NULL, 'l' },
		{ "profdata", required_argument, NULL, 'p' },
		{ "diff", required_argument, NULL, 'd' },
		{ "fail-under", required_argument, NULL, 'f' },
		{ "map", required_argument, NULL, 'm' },
		{ "headers", no_argument, NULL, 'k' },
		{ "build", required_argument, NULL, 'b' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	int option;
	char *end;

	while ((option = next_option(argc, argv, ":hw:", options, help)) != -1) {
		switch (option) {
		case 'w':
			req->work = optarg;
			break;
		case 'H':
			req->html = optarg;
			break;
		case 'l':
			req->lcov = optarg;
			break;
		case 'p':
			req->profdata = optarg;
			break;
		case 'd':
			req->diff = optarg;
			break;
		case 'f':
			req->least = strtod(optarg, &end);
			if (end == optarg || end[*end == '%'] ||
			    !(req->least >= 0 && req->least <= 100))
				usage_error("--fail-under takes a percentage from 0 to 100");
			break;
		case 'm':
			add_map(cov, optarg);
			break;
		case 'k':
			cov->headers = true;
			break;
		default:
			vec_add(&req->builds, optarg);
		}
	}
	for (int i = optind; req->diff && !strcmp(req->diff, "-") && i < argc; i++) {
		if (!strcmp(argv[i], "-"))
			usage_error("standard input cannot be both the patch and a capture");
	}
}

static void read_patch(struct coverage *cov, const char *path, struct vec *files)
{
	const struct patched_file *file;
	const char *problem;
	struct blob blob;

	problem = read_decompressed(path, PATCH_LIMIT, &blob) ?: patch_parse(files, blob);
	if (problem)
		errx(1, "%s %s", strcmp(path, "-") ? escape(path) : "the patch", problem);
	if (!files->len)
		warnx("the patch is empty");
	vec_for_each(file, files)
		vec_add(&cov->named, file->path);
}

static void read_captures(struct captures *all, struct work *work, const char *dir, char **paths)
{
	if (!work_open(work, dir ?: DEFAULT_WORK) && (dir || !*paths))
		errx(1, "%s is not a work folder; run 'kerncov build' first, or name its folder with -w",
		     escape(dir ?: DEFAULT_WORK));
	if (!*paths) {
		if (!is_file(work_path(work, "capture.tar")))
			errx(1, "%s has no capture.tar; use 'kerncov run' first, or name a capture%s",
			     escape(work->dir), is_file(work_path(work, "capture.tar.old")) ?
			     ", such as the capture.tar.old there" : "");
		captures_add(all, work_path(work, "capture.tar"));
	}
	while (*paths)
		captures_add(all, *paths++);
	if (all->recovered && all->units.len)
		warnx("the data was recovered from a kernel that had stopped, so gcov's counts of the functions then in progress are approximate");
}

/* Count those of @profiles that are coverage, and return them. */
static struct vec count_profiles(struct coverage *cov, const struct vec *profiles, bool saved)
{
	struct profile *profile;
	struct vec mapped = {};

	vec_for_each(profile, profiles) {
		if (profile->build && profile->build->mode->mapped) {
			index_profile(profile);
			count_regions(cov, profile);
			vec_add(&mapped, profile);
		} else if (!saved && profile->build) {
			warnx("%s has a profile for the optimiser, not coverage; --profdata saves it",
			      escape(profile->build->name));
			cov->incomplete = true;
		} else if (!saved) {
			warnx("a raw profile is left out: the work folder does not have its build (%s)",
			      *profile->raw->shape.id ? profile->raw->shape.id : "it has no build ID");
			cov->incomplete = true;
		}
	}
	return mapped;
}

static struct tally count_all_lines(const struct coverage *cov, const struct vec *profiles)
{
	const struct profile *profile;
	const struct source *source;
	struct tallies sum = {};
	const struct row *row;

	vec_for_each(source, &cov->sources)
		tally_source(&sum, source);
	vec_for_each(profile, profiles) {
		vec_for_each(row, &profile->rows) {
			sum.lines.hit += row->cells[0].hit;
			sum.lines.all += row->cells[0].all;
		}
	}
	return sum.lines;
}

static struct tally count_added_lines(struct coverage *cov, const struct vec *profiles,
				      const struct vec *files, FILE *out)
{
	const struct profile *profile;
	struct vec sources = {};
	struct tally tally;

	vec_add_list(&sources, (const char *const *)cov->sources.at);
	vec_for_each(profile, profiles)
		add_region_lines(cov, profile, &sources);
	tally = report_patch(&sources, files, out, &cov->incomplete);
	fflush(out);
	warnx("added lines that ran: %s", tally.all ? tally_text(tally) : "none has code");
	return tally;
}

/* The margin is for the binary fraction, and is far less than one line's worth. */
static bool is_under(struct tally lines, double least)
{
	if (100.0 * (double)lines.hit + 0.000001 >= least * (double)lines.all)
		return false;
	warnx("%zu of %zu lines ran, which is under %g%%", lines.hit, lines.all, least);
	return true;
}

int cmd_report(int argc, char **argv)
{
	struct vec files = {}, choices, profiles, mapped;
	struct captures all = {};
	struct request req = {};
	struct work work;
	struct coverage cov = { .work = &work };
	struct tally lines;
	FILE *out = stdout;

	parse(&req, &cov, argc, argv);
	if (req.diff)
		read_patch(&cov, req.diff, &files);
	catch_signals();
	all.keep = req.lcov ? SHARES_BY_TEST : SHARES_NONE;
	read_captures(&all, &work, req.work, argv + optind);

	choices = choose_units(&cov, &all, &req.builds);
	count_lines(&cov, &choices);
	profiles = choose_profiles(&cov, &all);
	if (req.profdata)
		write_profdata(&profiles, req.profdata);
	mapped = count_profiles(&cov, &profiles, req.profdata);
	if (!cov.sources.len && !mapped.len && (!req.profdata || req.least > 0))
		errx(1, "there is nothing to report");
	check_sources(&cov);

	if (req.lcov && (!strcmp(req.lcov, "-") || !strcmp(req.lcov, "/dev/stdout")))
		out = stderr;
	if (req.lcov)
		write_tracefile(&cov, &all, &choices, &mapped, req.lcov);
	if (!req.diff && out == stdout)
		print_tables(&cov, &mapped);
	lines = req.diff ? count_added_lines(&cov, &mapped, &files, out) :
			   count_all_lines(&cov, &mapped);
	fflush(stdout);
	if (req.html)
		write_pages(&cov, &mapped, req.html, all.tests.len == 1 ? all.tests.at[0] : "",
			    out);
	return is_under(lines, req.least) || all.refused || all.partial || cov.incomplete;
}
