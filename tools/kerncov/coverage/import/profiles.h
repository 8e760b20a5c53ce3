/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the reader of raw profiles. */
#ifndef KERNCOV_COVERAGE_IMPORT_PROFILES_H
#define KERNCOV_COVERAGE_IMPORT_PROFILES_H

#include "coverage/reader.h"
#include "format/export.h"

/* One build's raw profiles, added up. */
struct profile {
	struct origin origin;		/* without a build if no work folder knows it */
	const struct profraw *raw;	/* NULL if it never ran */
	bool gives_lines;		/* as the captures have no arcs of its build */
};

/* A function of a coverage mapping, with the source that holds its body. */
struct placed_function {
	const struct mapped_function *mapped;
	const struct mapped *body;
	struct source *source;
};

/* Regions and decisions, from each copy of each function. Zeroed, it is empty. */
struct region_copies {
	struct vec regions;
	struct dict decisions;	/* struct decision, by what makes copies one */
	struct dict texts;	/* struct vec of a source's lines, by its path */
	struct vec skipped;	/* decisions that some copy does not measure */
	struct arena arena;
};

/* profiles.c, which runs after the reader of arcs, on the main thread */
__must_check int read_profiles(struct coverage *cov);
__must_check int add_test_profiles(struct coverage *cov, const struct test *test,
				   struct vec *reached);
void free_profiles(struct coverage *cov);

/* names.c */
struct source *profile_source(struct coverage *cov, const struct profile *profile,
			      const char *name);
void skip_decision(struct region_copies *copies, const char *key, struct source *source,
		   struct skipped_decision skipped);
void list_skipped(struct region_copies *copies);

/* llvm-tools.c */
__must_check int write_profdata(struct coverage *cov, const char *path);
__must_check ssize_t export_profile(const struct profile *profile, struct blob raw,
				    export_visitor visit, void *context);

/* derive.c */
__u64 *derive_outline(struct outline *outline, const struct placed_function *function,
		      struct arena *arena);

/* regions.c */
const struct mapped *place_in_body(const struct placed_function *function,
				   const struct mapped *item);
void add_regions(struct region_copies *copies, const struct placed_function *function);
void sum_regions(struct region_copies *copies);
void correct_regions(struct source *source);

/* clang-decisions.c */
void note_clangs_limits(struct coverage *cov, const struct profile *profile,
			struct region_copies *copies);
void add_clang_decisions(const struct profile *profile, struct region_copies *copies,
			 const struct placed_function *function);

/* decisions.c */
__must_check int add_decisions(struct coverage *cov, const struct profile *profile,
			       struct region_copies *copies);

#endif /* KERNCOV_COVERAGE_IMPORT_PROFILES_H */
