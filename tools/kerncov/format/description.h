/* SPDX-License-Identifier: GPL-2.0 */
/* What the compiler plugin says of a unit's source, at the end of its notes. */
#ifndef KERNCOV_FORMAT_DESCRIPTION_H
#define KERNCOV_FORMAT_DESCRIPTION_H

#include "format/decisions.h"
#include "format/words.h"

/* In place of a function's index in the notes. */
#define IS_UNUSED	(~0U)	/* nothing uses it, so it never ran */
#define IS_NOT_COMPILED	(~1U)	/* only code that was not compiled, or not measured, uses it */

enum {
	IN_HEADER = 1,		/* a macro of the kernel's has put it in the user's function */
	IS_LONE = 2,		/* a condition that is a decision by itself */
	IN_MACRO = 4,		/* a region that has the place of its macro's name */
	IS_SWITCH = 8,
	IS_DEFINED = 16,	/* a callee that is in the same unit */
	IS_NEGATED = 32,	/* a decision whose test has a ! before it */
};

/* Something ran as often as these blocks together were entered. */
struct block_list {
	const __u32 *at;
	__u32 len;
};

/* Each file is an index of the description's files. */
struct noted_line {
	__u32 file, number;
	__u32 block;		/* in which a task may stop there */
};

struct noted_place {
	__u32 file, line, column, last_line, end_column;
	__u32 key;		/* tells apart those that one call of a macro gives */
};

struct noted_way {
	const char *label;	/* of a switch's case; otherwise "" */
	struct block_list blocks;
};

/* A condition has the ways true and false. */
struct noted_fork {
	__u32 file, line, column;
	__u32 key;		/* copies with the same one are one piece of source */
	__u32 flags;
	const char *text;
	const char *macro;	/* whose definition has the fork, or "" */
	__u32 nr_ways;
	struct noted_way *ways;
};

struct noted_region {
	struct noted_place place;
	__u32 flags;
	struct block_list blocks;
};

struct placed_decision {
	struct noted_place place;
	__u32 flags;
	struct noted_decision noted;	/* with only its text, conditions and number of vectors */
	struct block_list *vectors;
};

/*
 * A call that ends a block. With IN_HEADER, an inline function of the kernel's makes it.
 * In the entry block, it is a function whose address the unit takes.
 */
struct noted_use {
	__u32 block, line;
	const char *name;	/* "" for a call through a pointer */
	__u32 flags;
};

struct noted_function {
	__u32 index;		/* in the notes, IS_UNUSED or IS_NOT_COMPILED */
	const char *name;
	__u32 file, line;
	struct noted_line *lines;	/* where tasks may stop; if IS_UNUSED, all with code */
	struct noted_fork *forks;
	struct noted_region *regions;
	struct placed_decision *decisions;
	struct noted_use *uses;
	__u32 nr_lines, nr_forks, nr_regions, nr_decisions, nr_uses;

	/* private: for description.c */
	struct words rest;
	bool has_details;
};

/* It points into the notes' data. What is read from a damaged one is in bounds, but wrong. */
struct description {
	bool damaged;
	__u32 nr_files;

	/* private: for description.c */
	const char *strings;
	size_t strings_size;
	const __u32 *files;
	struct words rest;
	__u32 nr_left;		/* of the list that is being read */
	bool after_functions;
};

const char *description_open(struct description *unit, struct words record);
const char *description_file(struct description *unit, __u32 file);
bool next_function(struct description *unit, struct noted_function *fn);
void read_function_parts(struct description *unit, struct noted_function *fn, __u32 nr_blocks,
			 bool all, struct arena *arena);
void read_function_uses(struct description *unit, struct noted_function *fn, __u32 nr_blocks,
			struct arena *arena);
bool next_skipped(struct description *unit, struct noted_place *place, const char **reason);

#endif /* KERNCOV_FORMAT_DESCRIPTION_H */
