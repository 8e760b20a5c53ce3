/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BINARY_H
#define KERNCOV_BINARY_H

#include "lib/dict.h"
#include "lib/output.h"
#include "lib/vec.h"

/* What a .ko or a vmlinux says about itself. */
struct binary {
	const char *path;
	const char *name;	/* the module's, or "vmlinux" */
	const char *id;		/* the GNU build ID in hex */
	struct vec depends;	/* module names */
	struct vec units;	/* .gcda names as the compiler gave them */
	size_t nr_measured;	/* source files, in any mode */
	struct vec unmeasured;	/* with a raw profile, "FILE: REASON" for the others */
	struct vec skipped;	/* and "FILE:LINE:COLUMN: REASON" for decisions without MC/DC */
};

struct binary *binary_read(const char *path, const char *object_dir);

#endif /* KERNCOV_BINARY_H */
