/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_VMLINUX_H
#define KERNCOV_MACHINE_VMLINUX_H

#include "machine/job.h"

__must_check int vmlinux_unpack(const struct job *job, int *fd);

#endif /* KERNCOV_MACHINE_VMLINUX_H */
