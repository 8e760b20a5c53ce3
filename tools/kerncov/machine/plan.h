/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_PLAN_H
#define KERNCOV_MACHINE_PLAN_H

#include "machine/job.h"

__must_check int plan_commands(FILE *plan, const struct job *job);

#endif /* KERNCOV_MACHINE_PLAN_H */
