/* SPDX-License-Identifier: GPL-2.0 */
/* The work folder. Documentation/formats.rst describes it. */
#ifndef KERNCOV_WORK_H
#define KERNCOV_WORK_H

#include "work/binary.h"
#include "work/mode.h"

#define WORK_INDEX	"kerncov-work"

/* One build of one binary. */
struct build {
	const char *id;
	const char *name;
	const char *file;	/* its file name, without a folder */
	const char *source;	/* the folder that the user gave */
	const struct mode *mode;
	const char *alias;	/* what a coverage mapping calls @source */
	int clang;		/* major version */
	struct vec kernel_dirs;	/* the kernel's build and source folders */
	struct vec units;	/* .gcda names, as path_clean() gives them */
	struct vec unmeasured;	/* as in struct binary */
	struct vec skipped;	/* likewise */
};

struct work {
	const char *dir;	/* absolute; NULL if there is no work folder */
	const char *kdir;
	const char *release;
	struct vec latest;	/* struct build: the newest of each binary */
};

bool work_open(struct work *work, const char *dir);
void work_create(struct work *work, const char *dir);
void work_save(const struct work *work);
char *work_path(const struct work *work, const char *name);
struct build *work_build(const struct work *work, const char *id);
struct build *work_latest(const struct work *work, const char *name);
void work_add(struct work *work, struct build *build, const struct binary *binary,
	      const char *source_copy);
void work_retire(struct work *work, const char *kdir, const char *source);
char *work_notes(const struct work *work, const struct build *build, const char *unit);
char *work_binary(const struct work *work, const struct build *build);
char *work_source(const struct work *work, const struct build *build, const char *path);

#endif /* KERNCOV_WORK_H */
