// SPDX-License-Identifier: GPL-2.0
/* kerncov report: turn captures into a table, an lcov file or HTML. */
#include "builtin/builtin.h"
#include "coverage/profiles.h"
#include "format/patch.h"
#include "report/outputs.h"
#include "work/work.h"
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
};

static void parse(struct request *req, struct selection *cov, int argc, char **argv)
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
			if (*optarg != '/' || !strchr(optarg, '='))
				usage_error("--map takes OLD=NEW, where OLD is an absolute path");
			vec_add(&cov->moves, optarg);
			break;
		case 'k':
			cov->headers = true;
			break;
		default:
			vec_add(&cov->builds, optarg);
		}
	}
	for (int i = optind; req->diff && !strcmp(req->diff, "-") && i < argc; i++) {
		if (!strcmp(argv[i], "-"))
			usage_error("standard input cannot be both the patch and a capture");
	}
}

static void read_patch(struct selection *cov, const char *path, struct vec *files)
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
	OR_EXIT(work_open(work, dir ?: DEFAULT_WORK));
	if (!work->dir && (dir || !*paths))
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
}

/* The margin is for the binary fraction, and is far less than one line's worth. */
static bool is_under(struct ratio lines, double least)
{
	if (100.0 * (double)lines.hit + 0.000001 >= least * (double)lines.all)
		return false;
	warnx("%zu of %zu lines ran, which is under %g%%", lines.hit, lines.all, least);
	return true;
}

int cmd_report(int argc, char **argv)
{
	struct selection selection = {};
	struct captures all = {};
	struct request req = {};
	struct vec files = {};
	struct coverage cov;
	struct ratio lines;
	FILE *out = stdout;
	struct work work = {};

	parse(&req, &selection, argc, argv);
	if (req.diff)
		read_patch(&selection, req.diff, &files);
	all.keep = req.lcov ? PORTIONS_BY_TEST : PORTIONS_NONE;
	read_captures(&all, &work, req.work, argv + optind);
	if (work.dir)
		vec_add(&selection.works, &work);
	selection.pgo_saved = req.profdata;
	if (coverage_read(&cov, &selection, &all) ||
	    (req.profdata && write_profdata(&cov, req.profdata)))
		return -1;
	if (!cov.sources.len && (!req.profdata || req.least > 0))
		return fail("there is nothing to report");
	check_sources(&cov);

	if (req.lcov && is_stdout(req.lcov))
		out = stderr;
	if (req.lcov) {
		struct output file;

		output_open(&file, req.lcov);
		if (write_lcov_records(&cov, file.file))
			return -1;
		output_close(&file);
	}
	if (!req.diff && out == stdout && cov.sources.len)
		print_table(&cov);
	lines = req.diff ? report_patch(&cov.sources, &files, out, &cov.incomplete) :
			   coverage_totals(&cov).of[LINES];
	fflush(stdout);
	if (req.diff)
		notice("added lines that ran: %s", lines.all ? ratio_text(lines) : "none has code");
	if (req.html)
		fprintf(out, "HTML report: %s\n", escape(write_html(&cov, req.html, "kerncov") ?: ""));
	return is_under(lines, req.least) || cov.incomplete;
}
