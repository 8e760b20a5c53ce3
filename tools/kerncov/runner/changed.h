/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RUNNER_CHANGED_H
#define KERNCOV_RUNNER_CHANGED_H

#include "runner/list.h"

char *job_setting(const struct job *job, const struct work *work);
void choose_changed(struct job *job, struct work *work, const char *setting);

#endif /* KERNCOV_RUNNER_CHANGED_H */
