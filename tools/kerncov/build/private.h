/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A work folder gets shared, and a module's folder may hold anything. So all that a
 * build works with is in a private folder elsewhere, which only the user can read:
 * the copies in obj/, what waits in aside/, and the glue in runtime/. It lasts as
 * long as its work folder does, and losing it only makes the next build slower.
 */
#ifndef KERNCOV_BUILD_PRIVATE_H
#define KERNCOV_BUILD_PRIVATE_H

#include "work/work.h"

/* In a private folder, the file that names its work folder. */
#define PRIVATE_INDEX	"kerncov-private"

struct private_folder {
	char *dir;
	int lock;		/* or -1 */
};

/* As work_path(). */
#define private_path(folder, name)	path_of("%s/%s", (folder)->dir, name)

__must_check int private_open(struct private_folder *folder, const struct work *work);
void private_close(struct private_folder *folder);

#endif /* KERNCOV_BUILD_PRIVATE_H */
