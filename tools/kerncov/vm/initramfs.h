/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_INITRAMFS_H
#define KERNCOV_INITRAMFS_H

#include "lib/dict.h"
#include "lib/output.h"
#include "lib/vec.h"
#include "work/kernel.h"

/* What a guest is to do. */
struct job {
	const char *release;
	const struct config *config;	/* NULL if unknown */
	const char *module_root;	/* above the kernel's lib/modules, or NULL */
	const char *module_dir;		/* the user's modules, or NULL */
	bool no_load;
	struct vec params;		/* MODULE.NAME=VALUE */
	struct vec shares;
	struct vec command;
	struct vec tests;		/* shell commands, each to get a capture of its own */
	bool kunit;			/* likewise for each suite that can be rerun */
	const char *name;		/* for the capture of the whole run */
};

void write_initramfs(const char *path, const struct job *job);

#endif /* KERNCOV_INITRAMFS_H */
