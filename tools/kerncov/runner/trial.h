/* SPDX-License-Identifier: GPL-2.0 */
/* One test, from the load of the modules to their unload: with one fault, or as a survey. */
#ifndef KERNCOV_RUNNER_TRIAL_H
#define KERNCOV_RUNNER_TRIAL_H

#include "runner/faults.h"

enum step { LOAD, SET_UP, TEST, UNLOAD, SETTLE, TRIAL_OVER };

/* How a step has ended. */
struct step_result {
	struct outcome outcome;	/* with the kernel's first complaint that was not expected */
	const char *blocked;	/* the user's function that it was late in, or NULL */
	const struct fault_state *state;	/* empty if the guest has died */
};

enum trial_verdict {
	TRIAL_PASSED,
	TRIAL_SKIPPED,		/* it shows nothing either way */
	TRIAL_UNSOUND,		/* something went wrong before any call had failed */
	TRIAL_FOUND,		/* for a survey, its test has failed */
};

/* Set the first four fields, and zero the rest. */
struct trial {
	struct faults *faults;
	const struct job *job;
	struct survey *survey;	/* to fill in; NULL with a fault */
	struct fault *fault;

	enum step step;		/* to be ordered next, or under way */
	unsigned int nr_runs;	/* of the test, in the first load */
	bool reloaded;		/* this is a second load, with no fault */
	enum fired fired;
	bool fired_in_test;	/* so the test's next run shows whether the driver still works */
	bool cut_short;		/* the set-up or the test has failed because of the fault */
	bool works;		/* that next run has passed */
	const char *broken;	/* or how it has not */
	bool loaded;		/* a module has stayed after the first unload */
	double settled_at;	/* by now(): blocks that are left then are leaks */
	unsigned long long milliseconds;

	enum trial_verdict verdict;
	const char *text;	/* what has happened, unless it has passed */
	bool by_kernel;		/* that is a complaint or a crash */
	bool spent;		/* the guest is not fit for another trial */
};

void trial_put_order(const struct trial *trial, FILE *out);
long trial_seconds(const struct trial *trial);
void trial_advance(struct trial *trial, const struct step_result *result);

#endif /* KERNCOV_RUNNER_TRIAL_H */
