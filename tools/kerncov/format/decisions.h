/* SPDX-License-Identifier: GPL-2.0 */
/* What the compiler plugin says of a binary's decisions; see Documentation/formats.rst. */
#ifndef KERNCOV_FORMAT_DECISIONS_H
#define KERNCOV_FORMAT_DECISIONS_H

#include "lib/vec.h"

#define DECISIONS_SECTION	".comment.kerncov"
#define MAX_VECTORS		1024

/* A step of a decision is the index of a later condition, or one of these. */
enum { ENDS_FALSE = -1, ENDS_TRUE = -2 };

struct noted_condition {
	__u32 line, column;
	const char *text;
	bool matters;		/* constants leave it a way to decide the outcome */
	int next[2];		/* if so, the step after false, and after true */
	size_t nr_vectors;	/* the ways from here to an outcome */
};

struct noted_decision {
	__u64 unit;		/* the hash of the raw profile's record that counts it */
	const char *file;
	__u32 line, column, last_line, end_column;
	const char *identity;	/* tells apart those that one call of a macro gives */
	const char *text;
	const char *unmeasured;	/* why it has no conditions, or "" */
	bool negated;		/* what tests it has a ! before it */
	const char **written_in;	/* the files that hold its operators */
	size_t nr_files;
	size_t first_counter;
	size_t nr_vectors;	/* 0 if no condition matters */
	struct noted_condition *conditions;
	size_t nr_conditions;
};

const char *decisions_parse(struct vec *decisions, struct blob section, struct arena *arena);
bool count_vectors(struct noted_decision *decision);
bool vector_values(const struct noted_decision *decision, size_t number, char *values);

#endif /* KERNCOV_FORMAT_DECISIONS_H */
