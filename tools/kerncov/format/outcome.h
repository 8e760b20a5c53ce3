/* SPDX-License-Identifier: GPL-2.0 */
/* How a test went, as its capture's manifest says. */
#ifndef KERNCOV_FORMAT_OUTCOME_H
#define KERNCOV_FORMAT_OUTCOME_H

#include "lib/base.h"

/* From the best to the worst. */
enum result {
	RESULT_NONE,		/* it did not run */
	RESULT_SKIPPED,
	RESULT_PASSED,
	RESULT_STOPPED,	/* the run was ended from outside */
	RESULT_FAILED,
	RESULT_TIMEOUT,	/* it was killed at its time limit */
	RESULT_HUNG,		/* the same, but the guest had to be stopped */
	RESULT_CRASHED,
	NR_RESULTS
};

#define NO_STATUS	(-1)

struct outcome {
	const char *line;	/* of the list of tests; NULL if that is the test's name */
	enum result result;
	int status;		/* NO_STATUS unless the test exited */
	unsigned long long milliseconds;
	const char *complaint;	/* the kernel's first that was not expected, or NULL */
	const char *setting;	/* a hash of the kernel and the options that it ran with, or NULL */
	const char *carried;	/* the boot of a later run that has taken it over; or NULL */
};

extern const char *const result_names[NR_RESULTS];

static inline bool is_failure(enum result result)
{
	return result != RESULT_PASSED && result != RESULT_SKIPPED;
}

bool outcome_parse(struct outcome *outcome, const char *key, const char *value);
void outcome_put(FILE *out, const char *test, const struct outcome *outcome);
bool outcome_is_worse(const struct outcome *a, const struct outcome *b);

/* The comment by which "kerncov run" knows a list that "kerncov which" has printed. */
#define CHOSEN_MARK	"# Chosen by kerncov which"

#endif /* KERNCOV_FORMAT_OUTCOME_H */
