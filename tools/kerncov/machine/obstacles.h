/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_OBSTACLES_H
#define KERNCOV_MACHINE_OBSTACLES_H

#include "machine/job.h"

__must_check int check_image_access(const char *image);
__must_check int check_signatures(const struct job *job);

#endif /* KERNCOV_MACHINE_OBSTACLES_H */
