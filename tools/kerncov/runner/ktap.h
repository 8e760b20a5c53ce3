/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RUNNER_KTAP_H
#define KERNCOV_RUNNER_KTAP_H

#include "runner/queue.h"

/* The output of one test, or of a guest outside any. */
struct section {
	const char *logs;		/* the path of its logs, without their suffixes */
	const struct listed_test *test;	/* or NULL */
	bool ended;			/* the logs are whole, and the test has its outcome */
};

/* What a run of tests prints. Zeroed but for @queue, it is at its start. */
struct ktap {
	const struct queue *queue;
	int error;			/* why the rest is thrown away, or 0 */

	struct vec sections;		/* struct section */
	size_t next;			/* the one that is being printed */
	struct ktap_stream {
		off_t at;
		bool mid_line;
	} streams[2];
	size_t nr_results;
	bool began, planned;
	struct blob text;		/* on its way to the descriptor @to */
	size_t sent;
	int to;
	struct arena arena;
};

struct section *ktap_add(struct ktap *ktap, const char *logs, const struct listed_test *test);
bool ktap_step(struct ktap *ktap);
int ktap_finish(struct ktap *ktap);
void ktap_free(struct ktap *ktap);

#endif /* KERNCOV_RUNNER_KTAP_H */
