/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILTIN_RUN_OPTIONS_H
#define KERNCOV_BUILTIN_RUN_OPTIONS_H

#include "machine/job.h"

/* What the options of "kerncov run" name, and the job does not have yet. */
struct run_request {
	const char *work;
	const char *output;
	struct vec lists;	/* files of tests */
	struct vec shares;
	struct vec disks;
	const char *diff;
	struct patch patch;
};

void parse_run_options(struct run_request *req, struct job *job, int argc, char **argv);

#endif /* KERNCOV_BUILTIN_RUN_OPTIONS_H */
