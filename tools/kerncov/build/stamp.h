/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stamp lists files with their sizes and times, and holds until one of them
 * changes. Unlike make, it notices a file that gives way to an older one, as
 * happens when a package is upgraded.
 */
#ifndef KERNCOV_BUILD_STAMP_H
#define KERNCOV_BUILD_STAMP_H

#include "build/kbuild.h"

/* Zeroed, it is empty. */
struct stamp {
	struct dict seen;
	struct vec paths;	/* the keys of @seen, in order */
};

#define __scoped_stamp	__cleanup(stamp_free)

void stamp_add(struct stamp *stamp, const char *path);
void stamp_add_toolchain(struct stamp *stamp, const struct kbuild *kb);
void stamp_add_dependencies(struct stamp *stamp, const char *objects, const char *make_dir);
__must_check int stamp_write(const struct stamp *stamp, const char *path);
bool stamp_holds(const char *path);
bool stamp_holds_for_make(const char *path);
void stamp_free(struct stamp *stamp);

#endif /* KERNCOV_BUILD_STAMP_H */
