// SPDX-License-Identifier: GPL-2.0
/* Running tests and KUnit suites, each with a capture of its own. */
#include <ctype.h>
#include <fcntl.h>

#include "capture/collect.h"
#include "guest/init.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/record.h"
#include "lib/text.h"

#define SUITES		"/sys/kernel/debug/kunit"

struct shell_test {
	const struct plan *plan;
	const char *line;
};

struct progress {
	size_t started;
	int status;		/* of the first that failed */
};

/* A name that sorts in the order of running, and hints at the test. The caller frees it. */
char *test_file_name(size_t number, const char *test)
{
	char *name __scoped = format("%04zu-%.60s", number, test);

	for (char *c = name; *c; c++) {
		if (!isalnum((unsigned char)*c))
			*c = '-';
	}
	return format("%s.tar", name);
}

static void run_test(struct progress *progress, const char *name, int (*run)(const void *arg),
		     const void *arg)
{
	char *file __scoped = test_file_name(++progress->started, name);
	const struct collection what = {
		.pattern.text = path_of(GUEST_TESTS "/%s", file),
		.test = name,
		.during = run,
		.arg = arg,
	};
	int status = write_file(GUEST_CURRENT, name, strlen(name)) ?: collect(&what);

	unlink(GUEST_CURRENT);
	if (status < 0)
		notice("%s has no capture", name);
	else if (status)
		notice("%s failed with status %d", name, status);
	progress->status = progress->status ?: abs(status);
}

static int run_shell(const void *arg)
{
	const struct shell_test *test = arg;
	struct vec argv __scoped_vec = {};

	vec_add_all(&argv, "sh", "-c", "--", test->line);
	return run_command(test->plan, &argv);
}

/* The suite's verdict goes to the console, where the host reads it. */
static int rerun_suite(const void *file)
{
	int fd __scoped_fd = open(file, O_WRONLY | O_CLOEXEC);

	return fd < 0 || write(fd, "1", 1) != 1;
}

static int rerun_suites(struct progress *progress)
{
	struct vec suites __scoped_items = {};
	FILE *list = fopen(GUEST_RERUN, "we");
	const char *name;

	if (!list)
		return fail_errno("cannot create the list of suites");
	try_list_dir(SUITES, &suites);
	vec_for_each(name, &suites) {
		const char *file = path_of(SUITES "/%s/run", name);

		if (access(file, F_OK))
			continue;
		put_record(list, "suite", name);
		run_test(progress, name, rerun_suite, file);
	}
	return fclose(list) ? fail_errno("cannot write the list of suites") : 0;
}

/* Tests inherit this. Short of memory, the kernel then kills them before the set-up's daemons. */
static void offer_tests_first(void)
{
	int fd __scoped_fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	dprintf(fd, "1000");
}

/* Return the status of the first that fails, or -1. All run, while their output has a reader. */
int run_tests(const struct plan *plan)
{
	struct vec lines __scoped_vec = plan_all(plan, "test");
	struct progress progress = {};
	const char *line;

	offer_tests_first();
	vec_for_each(line, &lines) {
		if (streams_closed())
			return progress.status ?: 1;
		run_test(&progress, line, run_shell, &(struct shell_test){ plan, line });
	}
	if (plan_one(plan, "kunit") && rerun_suites(&progress))
		return -1;
	return progress.status;
}
