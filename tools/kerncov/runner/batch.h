/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RUNNER_BATCH_H
#define KERNCOV_RUNNER_BATCH_H

#include "runner/results.h"

int run_batch(const struct job *job, int initramfs, struct results *results);

#endif /* KERNCOV_RUNNER_BATCH_H */
