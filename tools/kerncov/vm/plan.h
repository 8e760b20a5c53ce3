/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_VM_PLAN_H
#define KERNCOV_VM_PLAN_H

#include "vm/job.h"

__must_check int plan_commands(FILE *plan, const struct job *job);

#endif /* KERNCOV_VM_PLAN_H */
