/* SPDX-License-Identifier: GPL-2.0 */
/* Which tests reach some code, and which few of them would do. */
#ifndef KERNCOV_ANALYSIS_WHICH_H
#define KERNCOV_ANALYSIS_WHICH_H

#include "analysis/landing.h"
#include "analysis/names.h"

struct answer {
	const char *test;
	__u64 count;
	__u64 *reached;		/* a bit for each wanted item, if the question is minimal */
};

/* Set @report, which must be open, and @minimal. Zero the rest. */
struct question {
	struct report *report;
	struct wanted {
		bool *has;	/* by item; NULL if the file has none that is wanted */
		size_t first_bit;
		struct vec items;	/* pointers into @has, for those that some test ran */
	} *files;		/* one for each of the report's */
	size_t nr_bits;
	const char *function;	/* if one is asked for, its calls are the count */
	bool of_patch;
	size_t nr_unbounded;	/* its changes that can affect any test; then all are answers */
	bool minimal;		/* see keep_minimal() */
	struct vec answers;	/* struct answer, the highest count first */
	struct arena arena;
};

#define __scoped_question	__cleanup(question_free)

/* which.c */
void want_lines(struct question *q, const struct source *source, __u32 first, __u32 last);
__printf(2, 3) void want_every_test(struct question *q, const char *fmt, ...);
__must_check int want_code(struct question *q, const struct code_name *name);
__must_check int ask_tests(struct question *q);
void question_free(struct question *q);

/* affected.c */
void want_patch(struct question *q, const struct patch *patch);

/* bounds.c */
void want_changes(struct question *q, const struct landing *at, const char *path);

/* minimal.c */
void keep_minimal(struct question *q);

#endif /* KERNCOV_ANALYSIS_WHICH_H */
