/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RUNNER_RESULTS_H
#define KERNCOV_RUNNER_RESULTS_H

#include "lib/output.h"
#include "runner/tests-folder.h"

/* A test's logs. The first two are those of the guest's streams. */
enum { LOG_OUT, LOG_ERR, LOG_CONSOLE };

/* As with path_of(), it lasts to the end of the block. */
#define log_path(logs, log) \
	path_of("%s.%s", logs, (log) == LOG_OUT ? "out" : (log) == LOG_ERR ? "err" : "console")

/* Where a run saves things, which no other run does while this is open. Zeroed, it is closed. */
struct results {
	struct work *work;
	const char *capture_name;	/* of the whole run */
	struct output capture;
	const char *console;		/* NULL unless there is a work folder that may be written */
	struct output consoles;		/* open from the first guest's end */
	struct tests_folder tests;	/* closed unless the job has tests */
	const char *logs;		/* a folder, likewise */
	struct output junit;
	int locks[3];
	size_t nr_locks;
	struct arena arena;
};

#define __scoped_results	__cleanup(results_close)

const char *results_clash(const struct job *job, const struct work *work, const char *output,
			  const struct vec *lists);
__must_check int results_open(struct results *results, const struct job *job,
			      struct work *work, const char *output);
__must_check int results_add_console(struct results *results, const char *path);
__must_check int save_sum(const struct vec *wholes, struct output *out);
__must_check int results_finish(struct results *results, int saved, bool name_console);
void results_close(struct results *results);

#endif /* KERNCOV_RUNNER_RESULTS_H */
