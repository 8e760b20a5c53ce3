/* SPDX-License-Identifier: GPL-2.0 */
/* Making and changing a work folder. The caller holds work_lock(). */
#ifndef KERNCOV_WORK_UPDATE_H
#define KERNCOV_WORK_UPDATE_H

#include "work/binary.h"
#include "work/kernel.h"
#include "work/work.h"

/* How the binaries of one "kerncov build" came about. */
struct origin {
	const struct kernel *kernel;
	const char *source;	/* the folder that the user gave */
	const char *copy;	/* the copy of it that was compiled; NULL for a kernel tree */
	const char *copies;	/* the folder that such copies are below */
	const char *objects;	/* what stands for that in the names of their units */
	const struct mode *mode;
	int clang;		/* major version */
	const char *llvm_dir;	/* its folder, if the user named that; or NULL */
	const struct evidence *evidence;
	const struct vec *shared;	/* as in struct build */
};

__must_check int work_create(struct work *work, const char *dir);
__must_check int work_make_way(struct work *work, const struct origin *origin);
__must_check int work_add(struct work *work, const struct origin *origin,
			  const struct binary *binary);
__must_check int work_save(const struct work *work);

#endif /* KERNCOV_WORK_UPDATE_H */
