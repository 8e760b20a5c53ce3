/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_VM_INITRAMFS_H
#define KERNCOV_VM_INITRAMFS_H

#include "vm/job.h"

int make_initramfs(const struct job *job, const char **stray_param);

#endif /* KERNCOV_VM_INITRAMFS_H */
