/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping commands in one work folder apart. A lock lasts until its descriptor is closed. */
#ifndef KERNCOV_WORK_LOCK_H
#define KERNCOV_WORK_LOCK_H

#include "lib/base.h"

enum work_use {
	WORK_RUN,		/* any number at once */
	WORK_BUILD,		/* alone */
};

int work_lock(const char *dir, enum work_use use);

#endif /* KERNCOV_WORK_LOCK_H */
