/* SPDX-License-Identifier: GPL-2.0 */
/* Adding one capture to the sum of the others. */
#ifndef KERNCOV_CAPTURE_SUM_H
#define KERNCOV_CAPTURE_SUM_H

#include "capture/capture.h"
#include "capture/input.h"

/* What a work folder has a capture as. */
enum place_in_work { NOT_IN_WORK, WHOLE_RUN, TEST_OF_RUN };

/* The members of an input that make up one capture. */
struct capture {
	const char *name;	/* for messages */
	const struct input *input;
	const char *top;	/* their names before CAPTURE_ROOT; NULL without a manifest */
	struct vec members;	/* struct member */
	enum place_in_work place;
	const char *file;	/* on disk, that they are in; NULL if they are files themselves */
	const char *within;	/* the names of the archives between that and them */
};

/* sum.c */
void add_capture(struct captures *all, const struct capture *capture);
__printf(3, 4) void captures_omit(struct captures *all, bool fails, const char *fmt, ...);
#define refuse(all, ...)	((all)->refused = true, captures_omit(all, true, __VA_ARGS__))

/* captures.c */
void captures_clear(struct captures *all);

/* read.c */
void free_given_inputs(struct vec *inputs);

/* tests.c */
struct sparse make_sparse(struct arena *arena, const void *data, size_t size);
struct test *captures_test(struct captures *all, const char *name);
void add_unit_addition(struct captures *all, struct addition **list, const struct unit *sum,
		       const struct gcda *gcda);
void add_profile_addition(struct captures *all, struct addition **list, const struct profraw *sum,
			  const struct profraw *raw);
void take_additions(struct dict *index, struct addition *from, const struct addition *less);
void test_add(struct test *test, struct addition *list);

/* windows.c */
bool is_new_window(struct captures *all, const struct vec *runs);
void add_window_counts(struct captures *all, __u64 *sum, const __u64 *counts, size_t len);
bool raise_to_windows(struct captures *all);

#endif /* KERNCOV_CAPTURE_SUM_H */
