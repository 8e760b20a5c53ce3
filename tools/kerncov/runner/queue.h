/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RUNNER_QUEUE_H
#define KERNCOV_RUNNER_QUEUE_H

#include "machine/complaints.h"
#include "runner/list.h"

/* The tests of one shard, in the order in which they start. */
struct queue {
	const struct job *job;
	struct vec tests;	/* struct listed_test */
	size_t next;		/* the first that has not started */
	bool complete;		/* no KUnit suites are still to be added */
	struct vec first_runs;	/* struct suite_run: those of the boot that showed the suites */
	struct complaints of_suites;	/* that came in their first runs */
	struct vec complaints;	/* a line for each that came in no test, and fails the run */
	struct arena arena;
};

void queue_open(struct queue *queue, const struct job *job);
void queue_note_suites(struct queue *queue, const char *console, enum result unfinished);
bool queue_died_in_suite(const struct queue *queue);
__must_check int queue_add_suites(struct queue *queue, const struct vec *names, bool rerun);
void queue_retry_suite(struct queue *queue, struct listed_test *test);
void queue_close(struct queue *queue);

/* The test that is to start next, or NULL. */
static inline struct listed_test *queue_peek(const struct queue *queue)
{
	return queue->next < queue->tests.len ? queue->tests.at[queue->next] : NULL;
}

#endif /* KERNCOV_RUNNER_QUEUE_H */
