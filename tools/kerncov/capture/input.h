/* SPDX-License-Identifier: GPL-2.0 */
/* The files of one archive or folder. Nothing is extracted, so no member can land anywhere. */
#ifndef KERNCOV_CAPTURE_INPUT_H
#define KERNCOV_CAPTURE_INPUT_H

#include "format/manifest.h"

/* How many of a file's first bytes content_of() wants. */
#define CONTENT_SAMPLE	512

enum content {
	CONTENT_OTHER,
	CONTENT_COMPRESSED,
	CONTENT_ARCHIVE,	/* tar or zip */
	CONTENT_PROFRAW,
	CONTENT_GCDA,
	CONTENT_GCNO,
};

struct member {
	const char *name;	/* as path_clean() gives it */
	const char *path;	/* in a folder; else NULL */
	const char *link;	/* a .gcno link's text */
	struct blob blob;	/* no data if it is of no use, or in a folder and not loaded */
	bool mapped;		/* then no NUL follows the data */
};

struct input {
	const char *name;
	bool foreign;		/* it is not an archive or data at all */
	struct vec members;	/* struct member */
	struct dict index;	/* by name */
	struct arena arena;
};

/* A folder that holds @marker has its counts in @capture and @tests. Other files repeat them. */
struct wrapper {
	const char *marker;
	const char *capture;
	const char *tests;	/* a folder, or NULL */
};

/* An origin is a hash of the files that some counts were read from. It starts as ANY_ORIGIN. */
#define NO_ORIGIN	0ULL
#define ANY_ORIGIN	1ULL

/* content.c */
extern const struct wrapper wrappers[2];

enum content content_of(const void *start, size_t size);
bool is_profraw_name(const char *name);
bool is_part_name(const char *name);
bool is_litter(const char *name);

/* input.c. Each of these that returns a text returns NULL, or what is wrong with the input. */
struct member *input_add(struct input *input, const char *name);
const char *input_open(struct input *input, const struct member *file);
void input_free(struct input *input);
const char *member_load(struct member *member);
void member_unload(struct member *member);
const char *load_manifest(struct manifest *manifest, struct member *member);

/* archive.c */
const char *read_archive(struct input *input, int fd, struct blob blob);

/* folder.c */
void add_loose_file(struct input *input, const char *path, const char *name);
const char *read_folder(struct input *input, const char *dir);

/* origin.c */
__u64 mix_origin(__u64 origin, const char *text);
__u64 add_origin(__u64 origin, const char *path);

/* work-folder.c */
const char *read_manifest(struct manifest *manifest, const struct member *file);
bool is_tests_of_work(const char *path);
bool tests_go_with(const struct member *capture, const struct vec *tests);

#endif /* KERNCOV_CAPTURE_INPUT_H */
