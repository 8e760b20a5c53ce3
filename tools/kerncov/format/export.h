/* SPDX-License-Identifier: GPL-2.0 */
/* The JSON of "llvm-cov export", which is a coverage mapping with its counts. */
#ifndef KERNCOV_FORMAT_EXPORT_H
#define KERNCOV_FORMAT_EXPORT_H

#include "lib/alloc.h"

/* LLVM's numbers. */
enum mapped_kind {
	MAPPED_CODE,
	MAPPED_EXPANSION,
	MAPPED_SKIPPED,
	MAPPED_GAP,
	MAPPED_BRANCH,
	MAPPED_DECISION,
	MAPPED_CONDITION,
};

/*
 * A region, a branch or a decision. Its @file indexes the function's files,
 * which have one entry for each use of a macro.
 */
struct mapped {
	__u32 line, column, last_line, end_column;
	enum mapped_kind kind;
	size_t file;
	size_t expanded;	/* for an expansion: the file that it stands for */
	__u64 count;		/* for a branch: how often it was true */
	__u64 false_count;
	bool *shown;		/* for a decision: each of its conditions */
	size_t nr_conditions;
};

struct mapped_list {
	struct mapped *at;
	size_t len;
};

struct mapped_function {
	const char *name;
	__u64 count;
	bool negative;		/* a count came out below 0, and is given as 0 */
	const char **files;
	size_t nr_files;
	struct mapped_list regions;	/* at least one */
	struct mapped_list branches;
	struct mapped_list decisions;
	/* For each file, the expansion that stands for it. clang leaves some without one. */
	const struct mapped **callers;
};

/* @function lasts for the call. */
typedef void (*export_visitor)(void *context, const struct mapped_function *function);

const char *export_read(FILE *json, bool decisions, export_visitor visit, void *context);
const struct mapped *mapped_in_file(const struct mapped_function *function,
				    const struct mapped *item, size_t file);
bool mapped_within(const struct mapped_function *function, const struct mapped *item,
		   const struct mapped *outer);

#endif /* KERNCOV_FORMAT_EXPORT_H */
