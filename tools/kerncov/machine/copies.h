/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_COPIES_H
#define KERNCOV_MACHINE_COPIES_H

#include "machine/cpio.h"
#include "machine/job.h"

__must_check int pack_copies(struct archive *cpio, const struct job *job);

#endif /* KERNCOV_MACHINE_COPIES_H */
