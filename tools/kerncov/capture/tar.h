/* SPDX-License-Identifier: GPL-2.0 */
/* Writing a capture's tar file into memory. */
#ifndef KERNCOV_CAPTURE_TAR_H
#define KERNCOV_CAPTURE_TAR_H

#include "lib/base.h"

/* It must not move between tar_start() and tar_finish(). */
struct tar {
	struct archive *archive;
	FILE *file;
	struct blob blob;
};

void tar_start(struct tar *tar);
void tar_add(struct tar *tar, const char *name, const char *link, struct blob blob);
struct blob tar_finish(struct tar *tar, const char *manifest);

#endif /* KERNCOV_CAPTURE_TAR_H */
