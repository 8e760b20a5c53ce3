// SPDX-License-Identifier: GPL-2.0
/* Pair raw profiles with their builds, and have llvm-profdata index them. */
#include "work/llvm.h"
#include "coverage/profiles.h"
#include "lib/legacy.h"

/* Index the raw profiles @files, which are like @profile's, and return the result's name. */
static char *index_files(const struct profile *profile, const struct vec *files)
{
	const int major = profile->build ? profile->build->clang :
					   llvm_for_raw_version(profile->raw->shape.version);
	char *dir = make_temp_dir(), *list = vec_join(files, "\n");
	char *profdata = format("%s/profdata", dir);
	struct vec argv = {};

	write_file(format("%s/list", dir), list, strlen(list));
	vec_add_all(&argv, choose_exact_llvm("llvm-profdata", major), "merge", "-o", profdata, "-f",
		    format("%s/list", dir));
	run_to_file(&argv, "/dev/null");
	return profdata;
}

/* An empty file is a profile in which nothing ran. */
static char *temporary_copy(const struct profile *profile)
{
	struct blob blob = profile->raw ? profraw_bytes(profile->raw) : (struct blob){};
	char *file = format("%s/profraw", make_temp_dir());

	write_file(file, blob.data, blob.size);
	free(blob.data);
	return file;
}

static void add_profile(struct vec *profiles, const struct build *build, const struct profraw *raw)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->build = build;
	profile->raw = raw;
	vec_add(profiles, profile);
}

/* Return a struct profile for each build that has one and was not skipped for a rival. */
struct vec choose_profiles(const struct coverage *cov, const struct captures *all)
{
	const struct seen_binary *binary;
	struct vec profiles = {};

	vec_for_each(binary, &all->binaries) {
		const struct build *build = *binary->id ? work_build(cov->work, binary->id) : NULL;
		const size_t before = profiles.len;
		const struct profraw *raw;

		if (dict_get(&cov->skipped_builds, binary->id))
			continue;
		vec_for_each(raw, &all->profiles) {
			if (!strcmp(raw->shape.id, binary->id))
				add_profile(&profiles, build, raw);
		}
		if (profiles.len == before && all->windowed && !binary->lost && build &&
		    build->mode->mapped)
			add_profile(&profiles, build, NULL);
	}
	return profiles;
}

void index_profile(struct profile *profile)
{
	struct vec files = {};

	vec_add(&files, temporary_copy(profile));
	profile->profdata = index_files(profile, &files);
}

/* Make @part what the sharer @test added to @profile. Return false if it had no part. */
bool index_test(struct profile *part, const struct profile *profile, const char *test)
{
	const struct share *share;
	struct vec files = {};

	if (!profile->raw)
		return false;
	vec_for_each(share, &profile->raw->shares) {
		if (share->test == test)
			vec_add(&files, share->file);
	}
	*part = (struct profile){ profile->build, profile->raw };
	part->profdata = files.len ? index_files(profile, &files) : NULL;
	return files.len;
}

/* Write all @profiles as one indexed profile. */
void write_profdata(const struct vec *profiles, const char *path)
{
	const struct profile *first = NULL, *profile;
	struct vec files = {};
	struct output out;
	struct blob blob;

	vec_for_each(profile, profiles) {
		if (!profile->raw)
			continue;
		first = first ?: profile;
		/* llvm-profdata would take them all for one kind, and say nothing. */
		if (profile->raw->shape.version != first->raw->shape.version)
			errx(1, "builds %s and %s differ in mode or compiler, so one file cannot hold both",
			     first->raw->shape.id, profile->raw->shape.id);
		vec_add(&files, temporary_copy(profile));
	}
	if (!first)
		errx(1, "--profdata needs raw profiles; build with --mode pgo, source or mcdc");
	blob = must_read(index_files(first, &files));
	output_open(&out, path);
	fwrite(blob.data, 1, blob.size, out.file);
	output_close(&out);
}
