// SPDX-License-Identifier: GPL-2.0
/* Pair raw profiles with their builds, and add them up with llvm-profdata. */
#include "llvm.h"
#include "profiles.h"

/* Add up the raw profiles @files, which clang @major's code wrote, and return the result's name. */
static char *merge(const struct vec *files, int major)
{
	char *dir = make_temp_dir(), *list = vec_join(files, "\n");
	char *profdata = format("%s/profdata", dir);
	struct vec argv = {};

	write_file(format("%s/list", dir), list, strlen(list));
	vec_add_all(&argv, choose_exact_llvm("llvm-profdata", major), "merge", "-o", profdata, "-f",
		    format("%s/list", dir));
	run_to_file(&argv, "/dev/null");
	return profdata;
}

static struct profile *start_profile(struct coverage *cov, const struct profraw *raw)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->version = raw->version;
	profile->build = *raw->id ? work_build(cov->work, raw->id) : NULL;
	if (!profile->build) {
		warnx("a raw profile is left out: the work folder does not have its build (%s)",
		      *raw->id ? raw->id : "it has no build ID");
		cov->incomplete = true;
	}
	return profile;
}

/* Return a struct profile for each build that is to be reported. */
struct vec sum_profiles(struct coverage *cov, const struct captures *all)
{
	const char *dir = make_temp_dir();
	struct vec profiles = {};
	struct profile *profile;
	struct map by_id = {};

	for (size_t i = 0; i < all->profiles.len; i++) {
		const struct profraw *raw = all->profiles.at[i];
		char *file = format("%s/%zu.profraw", dir, i);

		if (map_get(&cov->skipped_builds, raw->id))
			continue;
		profile = map_get(&by_id, raw->id);
		if (!profile) {
			profile = start_profile(cov, raw);
			map_put(&by_id, raw->id, profile);
			if (profile->build)
				vec_add(&profiles, profile);
		}
		write_file(file, raw->blob.data, raw->blob.size);
		vec_add(&profile->files, file);
	}

	vec_for_each(profile, &profiles)
		profile->profdata = merge(&profile->files, profile->build->clang);
	return profiles;
}

/* Write all @profiles as one indexed profile. */
void write_profdata(const struct vec *profiles, const char *path)
{
	const struct profile *first = profiles->len ? profiles->at[0] : NULL, *profile;
	struct vec files = {};
	struct output out;
	struct blob blob;

	if (!first)
		errx(1, "--profdata needs raw profiles; build with --mode pgo, source or mcdc");
	vec_for_each(profile, profiles) {
		/* llvm-profdata would take them all for one kind, and say nothing. */
		if (profile->version != first->version)
			errx(1, "%s and %s differ in mode or compiler, so one file cannot hold both",
			     escape(first->build->name), escape(profile->build->name));
		vec_add_list(&files, (const char *const *)profile->files.at);
	}
	blob = must_read(merge(&files, first->build->clang));
	output_open(&out, path);
	fwrite(blob.data, 1, blob.size, out.file);
	output_close(&out);
}
