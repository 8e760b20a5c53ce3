// SPDX-License-Identifier: GPL-2.0
/* A whole lcov file: the records of both formats, and those of each test apart. */
#include "coverage/profiles.h"
#include "lib/legacy.h"

static void write_sources(FILE *out, const struct coverage *cov, const char *test)
{
	const struct source *source;

	vec_for_each(source, &cov->sources) {
		start_lcov_record(out, test, source->path);
		finish_lcov_record(out, source, false);
	}
}

/* Write what the sharer @test ran, or with NULL, what no input has. */
static void write_test(FILE *out, const struct coverage *whole, const struct vec *choices,
		       const struct vec *profiles, const char *test)
{
	struct coverage cov = coverage_like(whole);
	const struct profile *profile;
	const struct choice *choice;
	struct vec parts = {};

	vec_for_each(choice, choices) {
		struct gcda gcda = test ? unit_share(choice->unit, test) : choice->unit->gcda;
		struct choice *part;

		if (!choice->counted || !gcda.counts || (!test && choice->unit->shares.len))
			continue;
		part = xcopy(choice, sizeof(*choice));
		part->unit = xcopy(choice->unit, sizeof(*choice->unit));
		part->unit->gcda = gcda;
		vec_add(&parts, part);
	}
	count_lines(&cov, &parts);
	write_sources(out, &cov, test ?: "");

	vec_for_each(profile, profiles) {
		struct profile part = *profile;

		if (test ? index_test(&part, profile, test) : !profile->raw)
			write_regions_lcov(&cov, &part, out, test ?: "");
	}
}

/* @cov has the lines of @choices, and @profiles are indexed. */
void write_tracefile(const struct coverage *cov, const struct captures *all,
		     const struct vec *choices, const struct vec *profiles, const char *path)
{
	const char *only = all->sharers.len == 1 ? all->sharers.at[0] : "";
	const struct profile *profile;
	struct output out;

	output_open(&out, path);
	if (all->sharers.len <= 1) {
		write_sources(out.file, cov, only);
		vec_for_each(profile, profiles)
			write_regions_lcov(cov, profile, out.file, only);
	}
	/* A process for each gives its memory back. The last is for the NULL. */
	for (size_t i = 0; all->sharers.len > 1 && i <= all->sharers.len; i++) {
		pid_t worker = fork_worker();

		if (!worker) {
			write_test(out.file, cov, choices, profiles, all->sharers.at[i]);
			if (fflush(out.file) || ferror(out.file))
				err(1, "cannot write %s", escape(out.name));
			exit(0);
		}
		if (wait_for(worker))
			exit(1);
	}
	output_close(&out);
}
