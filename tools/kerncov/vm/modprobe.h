/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_VM_MODPROBE_H
#define KERNCOV_VM_MODPROBE_H

#include "vm/cpio.h"
#include "vm/job.h"

__must_check int pack_for_modprobe(struct archive *cpio, FILE *plan, const struct job *job,
				   const struct vec *ours);

#endif /* KERNCOV_VM_MODPROBE_H */
