// SPDX-License-Identifier: GPL-2.0
/* kerncov report: turn captures into a table, HTML, or files for CI, and apply gates. */
#include <ctype.h>

#include "analysis/gaps.h"
#include "builtin/inputs.h"
#include "lib/error.h"
#include "report/outputs.h"

static const struct usage usage = {
	"[OPTION...] [CAPTURE...]",
	"Print the coverage of the sum of the captures (default: WORK's last run).\n"
	"A CAPTURE may be compressed, a folder of captures, an archive from the kernel's\n"
	"gather script, a copied gcov/ folder, or a .profraw file.\n",
	"An output of '-' is standard output, in place of the table, and a PATCH of '-'\n"
	"is standard input. With --diff, the gates are for the patch. The exit status is\n"
	"1 if a gate fails, or if anything had to be left out.\n",
};

struct request {
	struct outputs outputs;
	struct filters filters;
	struct gates gates;
	bool mcdc;
	const char *root;
	const char *base_path;
	struct base *base;
};

static void request_free(struct request *req)
{
	vec_release(&req->filters.only);
	vec_release(&req->filters.skip);
	base_free(req->base);
}

static double parse_percent(const char *text)
{
	char *end;
	const double percent = strtod(text, &end);

	if (end == text || end[*end == '%'] || !(percent >= 0 && percent <= 100))
		usage_error("--fail-under takes a percentage from 0 to 100, not %s", text);
	return percent;
}

static void parse_show(struct outputs *to, const char *context, struct arena *arena)
{
	const char *problem = to->show ? parse_code(&to->code, to->show, arena) : NULL;
	char *end;

	if (problem)
		usage_error("%s", problem);
	if (to->show && to->gaps)
		usage_error("--gaps and --show cannot both be printed");
	if ((to->missed && !to->show) || (context && !to->missed))
		usage_error("--missed needs --show, and --context needs --missed");
	to->context = strtoul(context ?: "3", &end, 10);
	if (*end || (context && !isdigit((unsigned char)*context)) || to->context > INT_MAX)
		usage_error("--context takes a number of lines, not %s", context);
}

/* Return the operands. */
static char **parse(struct request *req, struct inputs *in, int argc, char **argv)
{
	struct outputs *to = &req->outputs;
	const char *least[NR_MEASURES] = {}, *context = NULL;
	const struct command_option options[] = {
		OPT_WORKS(in),
		OPT_TEXT(0, "html", "DIR", &to->html, "write HTML, which opens from disk"),
		OPT_TEXT(0, "lcov", "FILE", &to->files[AS_LCOV], "write an lcov file"),
		OPT_FLAG(0, "lcov-mcdc", &to->lcov_mcdc, "with MC/DC, for lcov 2.2 or later"),
		OPT_TEXT(0, "cobertura", "FILE", &to->files[AS_COBERTURA], "write Cobertura's XML"),
		OPT_TEXT(0, "json", "FILE", &to->files[AS_JSON],
			 "write all that is known, as JSON"),
		OPT_TEXT(0, "markdown", "FILE", &to->files[AS_MARKDOWN],
			 "write a summary for a CI job or a review"),
		OPT_TEXT(0, "profdata", "FILE", &to->profdata,
			 "write the raw profiles as one indexed profile"),
		OPT_FLAG(0, "gaps", &to->gaps,
			 "in place of the table, list what to test next, the largest first"),
		OPT_TEXT(0, "show", "CODE", &to->show,
			 "in place of the table, print some code with its counts; "
			 "CODE is a folder, FILE, FILE:FIRST-LAST, FILE:FUNCTION or FUNCTION; "
			 "with --diff, only the hunks are printed"),
		OPT_FLAG(0, "missed", &to->missed, "with --show, only what did not run in full"),
		OPT_TEXT(0, "context", "N", &context, "and N lines around that (default: 3)"),
		OPT_FLAG(0, "all", &to->all, "in the table, list every file and every exclusion"),
		OPT_FLAG(0, "mcdc", &req->mcdc,
			 "in the terminal and in Markdown, give regions and MC/DC too"),
		OPT_TEXT(0, "root", "DIR", &req->root, "give paths from DIR on, as CI needs them"),
		OPT_LIST(0, "only", "GLOB", &req->filters.only,
			 "exclude all but these files or folders; may be repeated"),
		OPT_LIST(0, "skip", "GLOB", &req->filters.skip, "exclude these; may be repeated"),
		OPT_FLAG(0, "no-markers", &req->filters.no_markers,
			 "let LCOV_EXCL_LINE and its kin exclude nothing"),
		OPT_FLAG(0, "no-faults", &in->no_faults,
			 "leave out the runs in which 'run --faults' made a call fail"),
		OPT_FLAG(0, "headers", &in->selection.headers, "include the kernel's headers"),
		OPT_TEXT(0, "diff", "PATCH", &in->diff,
			 "in place of the table, list the added lines that never ran"),
		OPT_TEXT(0, "base", "FILE", &req->base_path,
			 "list what is no longer covered since this earlier --json file"),
		OPT_TEXT(0, "fail-under", "N", &least[LINES], "fail if under N% of the lines ran"),
		OPT_TEXT(0, "fail-under-functions", "N", &least[FUNCTIONS],
			 "likewise for functions"),
		OPT_TEXT(0, "fail-under-branches", "N", &least[BRANCHES], "likewise for branches"),
		OPT_TEXT(0, "fail-under-mcdc", "N", &least[CONDITIONS], "likewise for MC/DC"),
		OPT_FLAG(0, "accept-justified", &req->gates.accept_justified,
			 "let the gates count what is justified; fail if a justification is stale"),
		OPT_FLAG(0, "strict", &req->gates.strict,
			 "fail if the patch changes C or a submodule that was not measured"),
		OPT_FLAG(0, "fail-on-loss", &req->gates.no_loss,
			 "fail if --base lists anything, or is of other code"),
		OPT_MAP(in),
		OPT_BUILD(in),
		{}
	};
	char **operands = argv + parse_options(argc, argv, &usage, options);

	for (int i = 0; i < NR_MEASURES; i++)
		req->gates.least[i] = least[i] ? parse_percent(least[i]) : 0;
	parse_show(to, context, &in->arena);
	if (req->gates.strict && !in->diff)
		usage_error("--strict needs --diff");
	if (req->gates.accept_justified && in->diff)
		usage_error("--accept-justified is for all code, not for --diff");
	if (to->lcov_mcdc && !to->files[AS_LCOV])
		usage_error("--lcov-mcdc needs --lcov");
	if (req->gates.no_loss && !req->base_path)
		usage_error("--fail-on-loss needs --base");
	if (req->base_path && !strcmp(req->base_path, "-"))
		usage_error("--base needs a file's name");
	return operands;
}

static int check_request(const struct request *req, const struct inputs *in, char **operands)
{
	struct vec inputs __scoped_vec = {};

	vec_add_list(&inputs, (const char *const *)operands);
	vec_add_all(&inputs, in->diff);
	vec_add_all(&inputs, req->base_path);
	return check_outputs(&req->outputs, &inputs, &in->selection.works);
}

/* With only --profdata to write, and no gate to pass, a report may be empty. */
static bool needs_counts(const struct request *req)
{
	for (int i = 0; i < NR_MEASURES; i++) {
		if (req->gates.least[i] > 0)
			return true;
	}
	return !req->outputs.profdata;
}

int cmd_report(int argc, char **argv)
{
	struct inputs in __scoped_inputs = {};
	struct request req __cleanup(request_free) = {};
	struct report report __scoped_report = { &in.cov, .filters = &req.filters };
	char **operands = parse(&req, &in, argc, argv);
	const struct outputs *to = &req.outputs;
	const char *failure;

	if (inputs_open(&in, operands, false) || check_request(&req, &in, operands))
		return -1;
	req.base = req.base_path ? base_read(req.base_path) : NULL;
	if (req.base_path && !req.base)
		return -1;
	in.selection.gaps = to->gaps || to->html || to->files[AS_JSON] || to->files[AS_MARKDOWN];
	if (in.selection.gaps || to->files[AS_LCOV])
		in.captures.keep = KEEP_BY_TEST;
	if (to->code.file)
		vec_add(&in.selection.named, to->code.file);
	report.shows[REGIONS] = req.mcdc;
	report.shows[CONDITIONS] = req.mcdc || to->lcov_mcdc || req.gates.least[CONDITIONS] > 0;
	in.selection.details = report.shows[CONDITIONS] || to->html || to->files[AS_JSON];
	in.selection.pgo_saved = to->profdata;
	if (inputs_read(&in))
		return -1;
	check_sources(&in.cov);

	report_open(&report, req.root);
	report.inputs = in.paths;
	if (!next_counted(&report, report.files) && needs_counts(&req))
		return fail("there is nothing to report");
	if (req.mcdc && !in.cov.has[CONDITIONS])
		notice("these builds have no MC/DC; build them again, without --inexact");
	if (in.diff)
		measure_patch(&report, &in.patch);
	if (req.base)
		compare_with_base(&report, req.base);
	apply_gates(&report, &req.gates);
	if ((in.selection.gaps && find_gaps(&report)) || write_outputs(&report, to))
		return -1;
	fflush(stdout);
	vec_for_each(failure, &report.failures)
		notice("%s", failure);
	return report.failures.len || in.cov.incomplete;
}
