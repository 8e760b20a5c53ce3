/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_VM_RESULTS_H
#define KERNCOV_VM_RESULTS_H

#include "lib/output.h"
#include "vm/job.h"

/* Where a run saves things, which no other run does while this is open. Zeroed, it is closed. */
struct results {
	const char *capture_name;	/* of the whole run */
	struct output capture;
	const char *console;		/* NULL unless there is a work folder that may be written */
	const char *tests;		/* a folder; NULL unless the job has tests */
	size_t nr_tests;		/* captures in it */
	bool failed;			/* one could not be saved */
	int locks[3];
	size_t nr_locks;
	struct arena arena;
};

#define __scoped_results	__cleanup(results_close)

const char *results_clash(const struct job *job, const struct work *work, const char *output,
			  const struct vec *lists);
__must_check int results_open(struct results *results, const struct job *job,
			      const struct work *work, const char *output);
void results_take_tests(struct results *results, const char *dir);
void results_close(struct results *results);

#endif /* KERNCOV_VM_RESULTS_H */
