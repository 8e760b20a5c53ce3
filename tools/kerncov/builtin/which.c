// SPDX-License-Identifier: GPL-2.0
/* kerncov which: name the tests that reach a line. */
#include "builtin/builtin.h"
#include "coverage/coverage.h"
#include "work/work.h"
#include "lib/legacy.h"

static const char help[] =
"usage: kerncov which [OPTION...] FILE:LINE [CAPTURE...]\n"
"\n"
"Print how often each test ran a line, and the test's name, most often first.\n"
"FILE is a source's path, or the end of it. A CAPTURE may be a folder of them\n"
"(default: WORK/tests). One that is not of one test goes by its file's name.\n"
"\n"
"  -w, --work DIR     the work folder (default: " DEFAULT_WORK ")\n"
"      --map OLD=NEW  files that were built in OLD are now in NEW; may be repeated\n"
"      --build ID     of rival builds, use the one whose ID starts so\n";

struct question {
	const struct source *source;
	const struct line *line;
	struct vec answers;
};

struct answer {
	const char *test;
	__u64 count;
};

static int compare_answers(const void *a, const void *b)
{
	const struct answer *x = *(struct answer **)a, *y = *(struct answer **)b;

	return COMPARE(y->count, x->count) ?: strcmp(x->test, y->test);
}

static int ask_test(void *context, const char *test, const struct portion *portions, size_t count)
{
	struct question *q = context;

	for (size_t i = 0; i < count; i++) {
		struct answer answer = { test };

		if (portions[i].source == q->source)
			answer.count = count_in(portions[i].counts, q->line);
		if (answer.count)
			vec_add(&q->answers, xcopy(&answer, sizeof(answer)));
	}
	return 0;
}

int cmd_which(int argc, char **argv)
{
	static const struct option options[] = {
		{ "work", required_argument, NULL, 'w' },
		{ "map", required_argument, NULL, 'm' },
		{ "build", required_argument, NULL, 'b' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct selection selection = { .only_named = true, .lines_only = true, .pgo_saved = true };
	struct captures all = { .keep = PORTIONS_BY_INPUT };
	const char *dir = NULL, *place, *colon, *file;
	const struct answer *answer;
	struct question q = {};
	struct work work = {};
	unsigned long number;
	struct coverage cov;
	char *end = NULL;
	int option;

	while ((option = next_option(argc, argv, ":hw:", options, help)) != -1) {
		if (option == 'w')
			dir = optarg;
		else
			vec_add(option == 'm' ? &selection.moves : &selection.builds, optarg);
	}
	place = argv[optind++];
	colon = place ? strrchr(place, ':') : NULL;
	number = colon ? strtoul(colon + 1, &end, 10) : 0;
	if (!number || number > 10000000 || *end || colon == place)
		usage_error("name the line as FILE:LINE");
	file = xcopy(place, colon - place);
	vec_add(&selection.named, file);
	if (work_open(&work, dir ?: DEFAULT_WORK))
		return -1;
	if (!work.dir && (dir || optind == argc))
		return fail("%s is not a work folder; run 'kerncov build' first, or name its folder with -w",
			    dir ?: DEFAULT_WORK);
	if (optind == argc && !is_dir(work_path(&work, "tests")))
		return fail("%s has no tests' captures; use 'kerncov run --each' first, or name captures",
			    work.dir);
	if (work.dir)
		vec_add(&selection.works, &work);

	if (optind == argc)
		captures_add(&all, work_path(&work, "tests"));
	while (optind < argc)
		captures_add(&all, argv[optind++]);
	if (coverage_read(&cov, &selection, &all))
		return -1;
	if (!cov.sources.len)
		return fail("no measured source is called %s", file);
	q.source = cov.sources.at[0];
	if (cov.sources.len > 1)
		return fail("%s could be %s or %s; give more of its path", file, q.source->path,
			    ((struct source *)cov.sources.at[1])->path);
	q.line = line_at(q.source, number);
	if (!q.line)
		return fail("line %lu of %s has no code", number, q.source->path);
	if (for_each_test(&cov, ask_test, &q))
		return -1;
	if (!q.answers.len)
		notice("no test reaches line %lu of %s", number, q.source->path);
	vec_sort(&q.answers, compare_answers);
	vec_for_each(answer, &q.answers)
		printf("%llu\t%s\n", answer->count, escape(answer->test));
	return cov.incomplete;
}
