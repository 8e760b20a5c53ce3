/* SPDX-License-Identifier: GPL-2.0 */
/* Reports from raw profiles, which LLVM's tools make for one binary at a time. */
#ifndef KERNCOV_PROFILES_H
#define KERNCOV_PROFILES_H

#include "coverage/coverage.h"

/* One build's raw profiles, added up. */
struct profile {
	const struct build *build;	/* NULL if the work folder does not know it */
	const struct profraw *raw;	/* NULL if it never ran */
	const char *profdata;
	struct vec rows;	/* struct row, with whole paths for names */
	struct vec unmeasured;	/* "PLACE: REASON" */
};

/* profiles.c */
struct vec choose_profiles(const struct coverage *cov, const struct captures *all);
void index_profile(struct profile *profile);
bool index_test(struct profile *part, const struct profile *profile, const char *test);
void write_profdata(const struct vec *profiles, const char *path);

/* tracefile.c */
void write_tracefile(const struct coverage *cov, const struct captures *all,
		     const struct vec *choices, const struct vec *profiles, const char *path);

/* regions.c */
void count_regions(const struct coverage *cov, struct profile *profile);
void print_regions(const struct profile *profile);
void add_region_lines(const struct coverage *cov, const struct profile *profile,
		      struct vec *sources);
void write_regions_lcov(const struct coverage *cov, const struct profile *profile, FILE *out,
			const char *test);
char *write_regions_html(const struct coverage *cov, const struct profile *profile,
			 const char *dir);

#endif /* KERNCOV_PROFILES_H */
