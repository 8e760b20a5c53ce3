/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading the work folder, which Documentation/formats.rst describes. A result
 * that is not const is the caller's to free.
 */
#ifndef KERNCOV_WORK_WORK_H
#define KERNCOV_WORK_WORK_H

#include "lib/dict.h"
#include "lib/path.h"
#include "lib/vec.h"
#include "work/evidence.h"
#include "work/mode.h"

#define WORK_INDEX	"kerncov-work"
#define WORK_VERSION	"1"

/* A name by which the compiler read a file, with a symbolic link on its way. */
struct source_link {
	const char *name;
	const char *target;	/* the file's real name */
};

/* One build of one binary. */
struct build {
	const char *id;
	const char *name;
	const char *file;	/* its file name, without a folder */
	const char *source;	/* the folder that the user gave */
	const char *subfolder;	/* "", or the "/NAME" below it that relative names start from */
	const struct mode *mode;
	const char *alias;	/* what a coverage mapping calls @source */
	int clang;		/* major version */
	const char *llvm_dir;	/* its folder, if the user named that; or NULL */
	struct evidence evidence;
	const char *rest;	/* as in struct binary */
	struct vec kernel_dirs;	/* the kernel's build and source folders */
	struct vec units;	/* .gcda names, as path_clean() gives them */
	struct vec unmeasured;	/* as in struct binary */
	struct vec skipped;	/* likewise */
	struct vec shared;	/* in a tree: headers that unmeasured files beside units include */
	struct vec links;	/* struct source_link, by name */
	bool links_listed;	/* a stored build may lack the list */
};

static inline bool is_tree(const struct build *build)
{
	return vec_has(&build->kernel_dirs, build->source);
}

/* Zeroed, it is no work folder. It owns every build that it has given out. */
struct work {
	const char *dir;	/* absolute; NULL if there is no work folder */
	const char *kdir;
	const char *release;
	struct vec latest;	/* struct build: the newest of each binary */
	struct dict builds;	/* those that have been read, by ID */
	struct arena arena;
};

#define __scoped_work	__cleanup(work_close)

/* A file in the work folder. As with path_of(), it lasts to the end of the block. */
#define work_path(work, name)	path_of("%s/%s", (work)->dir, name)

__must_check int work_open(struct work *work, const char *dir);
void work_close(struct work *work);
bool work_keeps(const struct work *work, const char *path);
const struct build *work_build(struct work *work, const char *id);
const struct build *work_latest(const struct work *work, const char *name);
char *work_notes(const struct work *work, const struct build *build, const char *unit);
char *work_binary(const struct work *work, const struct build *build);
char *kept_source(const char *dir, const char *source, const char *path);
char *work_source(const struct work *work, const struct build *build, const char *path);
const char *link_target(const struct build *build, const char *name);

#endif /* KERNCOV_WORK_WORK_H */
