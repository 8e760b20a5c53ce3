/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RUNNER_BLAME_H
#define KERNCOV_RUNNER_BLAME_H

#include "machine/complaints.h"
#include "runner/queue.h"

bool blame_command(const struct job *job, const struct complaints *found);
void blame_run(struct queue *queue, const struct complaints *found);
bool is_new_complaint(const struct queue *queue, const struct listed_test *test,
		      const struct complaints *found);
void blame_nobody(const struct listed_test *test, const struct complaints *found);
bool may_hide_others(const struct job *job, const struct complaints *found);
void blame_test(struct queue *queue, struct listed_test *test, const struct complaints *found);

#endif /* KERNCOV_RUNNER_BLAME_H */
