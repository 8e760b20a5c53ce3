/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_FOLDER_H
#define KERNCOV_MACHINE_FOLDER_H

#include "machine/job.h"

__must_check int folder_choose(struct job *job, const struct work *work);
void folder_explain(const struct job *job);

#endif /* KERNCOV_MACHINE_FOLDER_H */
