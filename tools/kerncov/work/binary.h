/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_WORK_BINARY_H
#define KERNCOV_WORK_BINARY_H

#include "lib/vec.h"

/* What a .ko or a vmlinux says about itself. It owns all that it points to. */
struct binary {
	char *path;
	char *name;		/* the module's, or "vmlinux" */
	char *id;		/* the GNU build ID in hex */
	char *make_dir;		/* what Kbuild names its files from, if not the usual folder */
	char *rest;		/* a hash of its objects that are no units; NULL if unknown */
	bool in_tree;		/* a module that was built as part of its kernel */
	struct vec depends;	/* module names */
	struct vec wanted_before, wanted_after;	/* names or aliases, from MODULE_SOFTDEP() */
	struct vec units;	/* .gcda names as the compiler gave them */
	size_t nr_measured;	/* source files, in any mode */
	struct vec sources;	/* the user's names of what was compiled, beyond the notes' */
	struct vec unmeasured;	/* with a raw profile, "FILE: REASON" for each unmeasured one */
	struct vec skipped;	/* and "FILE:LINE:COLUMN: REASON" for decisions without MC/DC */
};

/* For a vec that binary_read() fills. */
#define __scoped_binaries	__cleanup(binaries_free)

char *module_name(const char *text);
__must_check int binary_read(struct vec *binaries, const char *path, const char *object_dir);
void binaries_free(struct vec *binaries);

#endif /* KERNCOV_WORK_BINARY_H */
