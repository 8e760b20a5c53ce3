/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_PROFRAW_READ_H
#define KERNCOV_PROFRAW_READ_H

#include "util.h"

/* One binary's raw profile. */
struct profraw {
	const char *id;		/* its build ID in hex, or "" */
	__u64 version;		/* with flags */
	struct blob blob;
};

const char *profraw_split(struct vec *profiles, struct blob blob);

#endif /* KERNCOV_PROFRAW_READ_H */
