// SPDX-License-Identifier: GPL-2.0
/* The reader of raw profiles. */
#include "coverage/reader.h"

int read_profiles(struct coverage *cov)
{
	if (cov->captures->profiles.len)
		leave_out(cov, true, "raw profiles are not read");
	return 0;
}

int add_profile_portions(struct coverage *cov, const struct test *test, struct vec *reached)
{
	return 0;
}

void finish_profiles(struct source *source)
{
}

void free_profiles(struct coverage *cov)
{
}
