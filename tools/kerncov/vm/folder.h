/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_VM_FOLDER_H
#define KERNCOV_VM_FOLDER_H

#include "vm/job.h"

__must_check int folder_choose(struct job *job, const struct work *work);
void folder_explain(const struct job *job);

#endif /* KERNCOV_VM_FOLDER_H */
