/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RUNNER_JUNIT_H
#define KERNCOV_RUNNER_JUNIT_H

#include "runner/queue.h"

void junit_write(FILE *out, const struct queue *queue, const char *logs, bool run_failed);

#endif /* KERNCOV_RUNNER_JUNIT_H */
