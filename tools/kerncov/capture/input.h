/* SPDX-License-Identifier: GPL-2.0 */
/* The files of one archive or folder. Nothing is extracted, so no member can land anywhere. */
#ifndef KERNCOV_CAPTURE_INPUT_H
#define KERNCOV_CAPTURE_INPUT_H

#include "lib/dict.h"
#include "lib/vec.h"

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

/* A folder that holds @marker has its counts in @capture. Its other files repeat them. */
struct wrapper {
	const char *marker;
	const char *capture;
};

/* content.c */
extern const struct wrapper wrappers[2];

enum content content_of(const void *start, size_t size);
bool is_profraw_name(const char *name);
bool is_part_name(const char *name);
bool is_litter(const char *name);

/* input.c. Each of these that returns a text returns NULL, or what is wrong with the input. */
struct member *input_add(struct input *input, const char *name);
const char *input_read(struct input *input, const char *path);
const char *input_read_blob(struct input *input, struct blob blob);
void input_free(struct input *input);
const char *member_load(struct member *member);
void member_unload(struct member *member);

/* archive.c */
const char *read_archive(struct input *input, int fd, struct blob blob);

/* folder.c */
void add_loose_file(struct input *input, const char *path, const char *name);
const char *read_folder(struct input *input, const char *dir);

#endif /* KERNCOV_CAPTURE_INPUT_H */
