/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_MODULES_H
#define KERNCOV_MACHINE_MODULES_H

#include "machine/cpio.h"
#include "machine/job.h"

__must_check int pack_modules(struct archive *cpio, FILE *plan, const struct job *job,
			      const char **stray_param);

#endif /* KERNCOV_MACHINE_MODULES_H */
