/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_MODPROBE_H
#define KERNCOV_MACHINE_MODPROBE_H

#include "machine/cpio.h"
#include "machine/job.h"

__must_check int pack_for_modprobe(struct archive *cpio, FILE *plan, const struct job *job,
				   const struct vec *ours);

#endif /* KERNCOV_MACHINE_MODPROBE_H */
