/* SPDX-License-Identifier: GPL-2.0 */
/* The sum of any number of captures. */
#ifndef KERNCOV_CAPTURE_CAPTURE_H
#define KERNCOV_CAPTURE_CAPTURE_H

#include "format/gcda.h"
#include "format/manifest.h"
#include "format/profraw.h"
#include "lib/dict.h"

/* A binary that a manifest lists. */
struct seen_binary {
	const char *id;
	const char *name;	/* @id itself, until an input gives one */
	unsigned long long lost;
	bool continuous;
	bool only_in_tests;	/* of work folders, which an earlier run may have left */
};

/* One unit's counts. */
struct unit {
	size_t index;		/* in the list of units */
	const char *path;	/* its .gcda on the build machine, as path_clean() gives it */
	const char *notes;	/* where the capture says that its .gcno is */
	const char *dir;	/* the folder that it was read from, unless an archive */
	struct blob notes_data;	/* the .gcno itself, if the capture holds it */
	struct vec ids;		/* the builds whose sum this is, sorted; none for older data */
	struct gcda gcda;
};

/* The words of an array that are not 0, in order. */
struct sparse {
	size_t len;
	struct sparse_word {
		size_t index;
		__u64 value;
	} *words;
};

/* What one input of a test added to a unit, or to a raw profile. */
struct addition {
	const struct unit *unit;
	const struct profraw *profile;
	struct sparse counters;
	struct sparse bitmap;
	struct addition *next;
};

struct test {
	const char *name;
	struct addition *additions;
};

enum keeping {
	KEEP_SUM,
	KEEP_BY_TEST,	/* an input that is not of one test counts for "" */
	KEEP_BY_INPUT,	/* for its own name, unless it is a work folder's whole run */
};

/* Something that is left out. A message has said the same. */
struct omission {
	bool fails;		/* it makes the exit status 1 */
	char text[];		/* one sentence that names it, and says why */
};

/* Zeroed, it is empty. It owns all that it points to, but for @output. */
struct captures {
	enum keeping keep;	/* whether to keep what each test added */
	const char *output;	/* a file to pass over in folders */
	bool quiet;		/* the user has had this input's warnings */

	struct vec units;	/* struct unit */
	struct vec profiles;	/* struct profraw */
	struct vec binaries;	/* struct seen_binary */
	struct vec runs;	/* struct run */
	struct vec test_names;	/* as the manifests give them */
	struct dict outcomes;	/* struct outcome, by test: the worst, if any has one */
	struct vec tests;	/* struct test, if @keep asks for them */
	struct test *faults;	/* the runs with injected faults, whatever @keep is; or NULL */
	struct vec findings;	/* struct finding */
	struct vec releases;
	struct vec compilers;
	struct vec omissions;	/* struct omission */
	unsigned long long nr_runs;
	bool windowed;		/* units that did not run may be absent */
	bool recovered;
	bool partial;		/* the kernel or its memory had lost something */
	bool refused;		/* an input or a member was left out */

	/* private: for capture/ */
	struct arena arena;
	struct dict unit_index;
	struct dict binary_index;
	struct dict test_name_index;
	struct dict test_index;
	struct dict file_index;		/* loose files of counts, by file_identity() */
	struct dict fault_boots;	/* those that @faults has */
	struct dict finding_index;
	struct dict floor_index;
	struct vec floors;
	const char *first_partial;
	size_t nr_partial;
	struct ledger *ledger;		/* from the first input on */
};

#define __scoped_captures	__cleanup(captures_free)

/* captures.c */
struct seen_binary *captures_binary(struct captures *all, const char *id, const char *name);
struct unit *captures_new_unit(struct captures *all, const char *path, const char *notes,
			       struct gcda gcda);
void captures_name_test(struct captures *all, const char *name);
void captures_outcome(struct captures *all, const char *test, const struct outcome *outcome);
bool is_carried(const struct captures *all, const char *test);
void captures_free(struct captures *all);
__printf(3, 0) void note_omission(struct vec *omissions, bool fails, const char *fmt, va_list args);

/*
 * read.c. What is wrong with an input is named and left out, and sets @refused.
 * The sum is right only after captures_finish(), which may read each input again.
 */
void captures_add(struct captures *all, const char *path);
void captures_add_blob(struct captures *all, const char *name, struct blob blob);
void captures_finish(struct captures *all);

/* content.c: for a command that is about to replace @path with something else. */
bool holds_coverage_data(const char *path);

/* faults.c */
#define FAULTS_TEST	"injected faults"

void captures_finding(struct captures *all, const struct finding *finding);
bool faults_are_mixed_in(const struct captures *all);
struct test test_without_faults(const struct captures *all, struct arena *arena);
void captures_drop_faults(struct captures *all);

/* subtract.c */
void captures_subtract(struct captures *all, const struct captures *less);

/* tests.c */
struct blob test_profile(const struct test *test, const struct profraw *sum);

/* write.c. The caller frees the data. */
struct blob captures_encode(struct captures *all, const char *id);
struct blob captures_encode_bare(struct captures *all);

/* store.c */
struct target {
	const char *path;
	const char *id;		/* the one binary that it gets; NULL for all */
};

__must_check int captures_store(struct captures *all, struct vec *targets, bool add);

#endif /* KERNCOV_CAPTURE_CAPTURE_H */
