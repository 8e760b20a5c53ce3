// SPDX-License-Identifier: GPL-2.0
/* kerncov which: name the tests that reach some code. */
#include "analysis/which.h"
#include "builtin/inputs.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

static const struct usage usage = {
	"[OPTION...] CODE [CAPTURE...]",
	"Print how often each test ran some code, and the test's name, most often first.\n"
	"CODE is a folder, FILE, FILE:LINE, FILE:FIRST-LAST, FILE:FUNCTION or FUNCTION,\n"
	"where FILE is a source's path, or the end of it. A CAPTURE may be a folder of\n"
	"them (default: WORK). One that is not of one test goes by its file's name.\n",
	"With --minimal, CODE may be left out, for all code. If a patch's effect has no\n"
	"known bounds, every test is printed, and standard error says why.\n",
};

static bool is_capture(const char *operand)
{
	return !strcmp(operand, "-") || is_dir(operand) || holds_coverage_data(operand);
}

static int print_answers(const struct question *q, bool list)
{
	const struct captures *all = q->report->cov->captures;
	struct vec carried __scoped_vec = {};
	char *names __scoped = NULL;
	const struct answer *answer;
	size_t nr_listed = 0;
	int status = 0;

	vec_for_each(answer, &q->answers) {
		const struct outcome *outcome = dict_get(&all->outcomes, answer->test);
		char *safe __scoped = escape(answer->test);
		const char *line = outcome && outcome->line ? outcome->line : answer->test;

		if (is_carried(all, answer->test))
			vec_add(&carried, answer->test);
		if (!list)
			printf("%llu\t%s\n", answer->count, safe);
		else if (strpbrk(line, "\r\n") || *line == '#' ||
			 !vec_has(&all->test_names, answer->test))
			status = fail("%s is left out of the list, as it is not a test's command",
				      answer->test);
		else
			printf("%s%s\n", nr_listed++ ? "" : CHOSEN_MARK "\n", line);
	}
	names = vec_join(&carried, ", ");
	if (carried.len)
		notice("carried over from an earlier run: %s", names);
	return status;
}

int cmd_which(int argc, char **argv)
{
	struct inputs in __scoped_inputs = {
		.selection.pgo_saved = true,
		.captures.keep = KEEP_BY_INPUT,
		.no_faults = true,
	};
	struct report report __scoped_report = { &in.cov };
	struct question q __scoped_question = { &report };
	bool list = false;
	const struct command_option options[] = {
		OPT_WORKS(&in),
		OPT_TEXT(0, "diff", "PATCH", &in.diff,
			 "in place of CODE, what this patch changes; '-' is standard input"),
		OPT_FLAG(0, "minimal", &q.minimal,
			 "a few tests that cover as much as all, MC/DC too, with what each adds"),
		OPT_FLAG(0, "list", &list,
			 "print the tests' lines, as a list for 'kerncov run --each'"),
		OPT_MAP(&in),
		OPT_BUILD(&in),
		{}
	};
	char **operands = argv + parse_options(argc, argv, &usage, options);
	struct code_name name = {};
	const char *code = NULL, *problem = NULL;

	if (!in.diff && !q.minimal && !*operands)
		usage_error("name some code, such as FILE:LINE");
	if (!in.diff && *operands && !(q.minimal && is_capture(*operands))) {
		code = *operands++;
		problem = parse_code(&name, code, &in.arena);
	}
	if (problem)
		usage_error("%s", problem);
	if (name.file)
		vec_add(&in.selection.named, path_base(name.file));
	in.selection.lines_only = !q.minimal;
	in.selection.details = q.minimal;
	/* A folder has no suffix. */
	in.selection.only_named = name.file && strchr(path_base(name.file), '.') &&
				  !is_dir(name.file);
	in.selection.headers = name.function;

	if (inputs_open(&in, operands, true) || inputs_read(&in))
		return -1;
	if (!in.cov.sources.len && !code)
		return fail("the captures have no measured code");
	report_open(&report, NULL);
	if (in.diff)
		want_patch(&q, &in.patch);
	if ((!in.diff && want_code(&q, &name)) || ask_tests(&q))
		return -1;
	if (!q.answers.len)
		notice("no test reaches %s", code ?: (in.diff ? "the patch's code" : "any code"));
	return print_answers(&q, list) || in.cov.incomplete;
}
