/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_VM_VMLINUX_H
#define KERNCOV_VM_VMLINUX_H

#include "vm/job.h"

__must_check int vmlinux_unpack(const struct job *job, int *fd);

#endif /* KERNCOV_VM_VMLINUX_H */
