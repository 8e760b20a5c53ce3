/* SPDX-License-Identifier: GPL-2.0 */
/* What kind of file system a file is on. */
#ifndef KERNCOV_LIB_STORAGE_H
#define KERNCOV_LIB_STORAGE_H

#include "lib/base.h"

enum storage {
	STORAGE_LOCAL,
	STORAGE_REMOTE,
	STORAGE_LOCKLESS,	/* remote, and may grant a lock without enforcing it */
};

enum storage storage_in(const char *mountinfo, dev_t device);
enum storage storage_of(const char *path);

#endif /* KERNCOV_LIB_STORAGE_H */
