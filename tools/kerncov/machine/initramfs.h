/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_INITRAMFS_H
#define KERNCOV_MACHINE_INITRAMFS_H

#include "machine/job.h"

int make_initramfs(const struct job *job, const char **stray_param);

#endif /* KERNCOV_MACHINE_INITRAMFS_H */
