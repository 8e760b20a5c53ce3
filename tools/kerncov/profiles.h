/* SPDX-License-Identifier: GPL-2.0 */
/* Reports from raw profiles, which LLVM's tools make for one binary at a time. */
#ifndef KERNCOV_PROFILES_H
#define KERNCOV_PROFILES_H

#include "coverage.h"

/* One build's raw profiles, added up. */
struct profile {
	const struct build *build;
	__u64 version;
	struct vec files;	/* temporary copies of the raw profiles */
	const char *profdata;
	struct vec rows;	/* struct row, with whole paths for names */
	struct vec unmeasured;	/* "PLACE: REASON" */
};

/* profiles.c */
struct vec sum_profiles(struct coverage *cov, const struct captures *all);
void write_profdata(const struct vec *profiles, const char *path);

/* regions.c */
void count_regions(const struct coverage *cov, struct profile *profile);
void print_regions(const struct profile *profile);
void write_regions_lcov(const struct coverage *cov, const struct profile *profile, FILE *out,
			const char *test);
char *write_regions_html(const struct coverage *cov, const struct profile *profile,
			 const char *dir);

#endif /* KERNCOV_PROFILES_H */
