/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_CAPTURE_H
#define KERNCOV_CAPTURE_H

#include "format/gcda.h"
#include "format/profraw.h"

struct archive;

/* A binary that a manifest lists. */
struct seen_binary {
	const char *id;
	const char *name;	/* @id itself, until an input gives one */
	unsigned long long lost;
	bool continuous;
};

/* The stretch of one boot that a capture holds. */
struct run {
	const char *boot;
	const char *generation;
	const char *window;	/* NULL for all of the generation */
	const char *part;	/* a build ID; NULL for all binaries */
	const char *input;	/* the last to have it */
	struct run *next;	/* in the same boot and generation */
};

/* What one test added to a unit or a raw profile. */
struct share {
	const char *test;
	const char *file;	/* a raw profile's, which is temporary */
	size_t nr_counts;	/* a unit's that are not 0 */
	struct share_count {
		size_t index;
		__u64 count;
	} counts[];
};

/* One unit's counts. */
struct unit {
	const char *path;	/* its .gcda on the build machine, as path_clean() gives it */
	const char *notes;	/* where the capture says that its .gcno is */
	const char *dir;	/* the folder that it was read from, unless an archive */
	struct blob notes_data;	/* the .gcno itself, if the capture holds it */
	struct vec ids;		/* the builds whose sum this is, sorted; none for older data */
	struct gcda gcda;	/* with no table if it never ran */
	struct vec shares;	/* struct share */
};

enum shares {
	SHARES_NONE,
	SHARES_BY_TEST,		/* an input that is not of one test counts for "" */
	SHARES_BY_INPUT,	/* it counts for its own name */
};

/* The sum of any number of captures. Zeroed, it is empty. */
struct captures {
	enum shares keep;
	const char *skip;	/* a file to pass over in folders */
	bool quiet;		/* the user has had this input's warnings */

	struct vec units;	/* struct unit */
	struct vec profiles;	/* struct profraw */
	struct vec binaries;	/* struct seen_binary */
	struct vec runs;	/* struct run */
	struct vec tests;	/* names */
	struct vec sharers;	/* the names in shares */
	struct vec releases;
	struct vec compilers;
	unsigned long long nr_runs;
	bool windowed;		/* units that did not run may be absent */
	bool recovered;
	bool partial;		/* the kernel or its memory had lost something */
	bool refused;		/* an input or a member was left out; a message has said which */

	struct dict unit_index;
	struct dict binary_index;	/* by ID */
	struct dict run_index;		/* by boot and generation */
	const char *share_dir;
};

/* capture.c */
void captures_add(struct captures *all, const char *path);
void captures_add_blob(struct captures *all, const char *name, struct blob blob);
struct gcda unit_share(const struct unit *unit, const char *test);

/* capture-write.c */
struct archive *tar_start(FILE *out);
void tar_add(struct archive *tar, const char *name, const char *link, struct blob blob);
void tar_finish(struct archive *tar, const char *manifest);
struct blob captures_encode(struct captures *all, const char *id);
struct blob captures_encode_bare(struct captures *all);

/* manifest.c */
struct manifest {
	struct dict owners;	/* a struct vec of IDs, by member name below CAPTURE_ROOT */
	struct vec members;	/* those names */
	struct vec tests;
};

struct seen_binary *captures_binary(struct captures *all, const char *id, const char *name);
void captures_run(struct captures *all, const struct run *run);
const char *manifest_read(struct captures *all, struct manifest *manifest, const char *input,
			  char *text);
void manifest_free(struct manifest *manifest);
void manifest_write(FILE *out, struct captures *all, const char *id);

/* store.c */
struct target {
	const char *path;
	const char *id;		/* the one binary that it gets; NULL for all */
};

void captures_store(struct captures *all, struct vec *targets, bool add);

#endif /* KERNCOV_CAPTURE_H */
