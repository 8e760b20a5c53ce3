/* SPDX-License-Identifier: GPL-2.0 */
/* The tests of a run. */
#ifndef KERNCOV_RUNNER_LIST_H
#define KERNCOV_RUNNER_LIST_H

#include "format/outcome.h"
#include "machine/job.h"

#define MOST_SECONDS	10000000

enum test_kind {
	TEST_COMMAND,
	TEST_RERUN,		/* a KUnit suite that debugfs can run again */
	TEST_BOOT,		/* one that needs a boot of its own */
};

struct listed_test {
	enum test_kind kind;
	const char *name;
	const char *command;	/* for the shell; NULL for a suite */
	long timeout;		/* seconds; 0 for none */
	long settle;		/* seconds at most, for what it sets off to finish */
	long skip_status;	/* with which it says that it was skipped; 0 for none */
	struct vec expected;	/* as the job's; its array is in the job's arena */
	const char *stem;	/* of its files' names */
	struct outcome outcome;
	const char *reason;	/* what stands beside its result, in place of the usual; or NULL */
	const char *console;	/* of a suite's first run, if that failed */
	struct vec complaints;	/* a line for each that was not expected */
	bool judged;		/* it has all of those */
	const char *ended_by;	/* as in struct boot */
	bool carried;		/* it does not run, since its earlier capture still holds */
};

__must_check int list_read(struct job *job, const char *path);
void list_add_command(struct job *job);
__must_check int list_check_names(const struct job *job);
int test_exit_status(const struct listed_test *test);
char *test_reason(const struct listed_test *test);

#endif /* KERNCOV_RUNNER_LIST_H */
