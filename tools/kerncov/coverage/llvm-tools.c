// SPDX-License-Identifier: GPL-2.0
/* Run llvm-profdata and llvm-cov, which must be of the release that made the build. */
#include "coverage/profiles.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/output.h"
#include "lib/process.h"
#include "lib/path.h"
#include "lib/text.h"
#include "work/llvm.h"

/* Index @count raw profiles that are like @profile's, as @dir/profdata. */
static int index_raw(const struct profile *profile, const struct blob *raws, size_t count,
		     const char *dir)
{
	const struct build *build = profile->origin.build;
	const int major = build ? build->clang : llvm_for_raw_version(profile->raw->shape.version);
	char *tool __scoped = choose_exact_llvm("llvm-profdata", major,
						build ? build->llvm_dir : NULL);
	struct arena arena __scoped_arena = {};
	struct vec argv __scoped_vec = {};

	if (!tool)
		return -1;
	vec_add_all(&argv, tool, "merge", "-o", arena_format(&arena, "%s/profdata", dir));
	for (size_t i = 0; i < count; i++) {
		const char *file = arena_format(&arena, "%s/%zu.profraw", dir, i);

		if (write_file(file, raws[i].data, raws[i].size))
			return -1;
		vec_add(&argv, file);
	}
	return run_to_file(&argv, "/dev/null");
}

/* Write all the raw profiles as one indexed profile. */
int write_profdata(struct coverage *cov, const char *path)
{
	struct blob *raws __scoped = xcalloc(cov->profiles.len + 1, sizeof(*raws));
	const struct profile *first = NULL, *profile;
	struct output out __scoped_output = {};
	struct arena arena __scoped_arena = {};
	struct temp dir __scoped_temp = {};
	size_t count = 0;

	vec_for_each(profile, &cov->profiles) {
		if (!profile->raw)
			continue;
		first = first ?: profile;
		/* llvm-profdata would take them all for one kind, and say nothing. */
		if (profile->raw->shape.version != first->raw->shape.version)
			return fail("builds %s and %s differ in mode or compiler, so one file cannot hold both",
				    first->raw->shape.id, profile->raw->shape.id);
		raws[count] = profraw_bytes(profile->raw);
		arena_keep(&arena, raws[count++].data);
	}
	if (!first)
		return fail("--profdata needs raw profiles; build with --mode pgo, source or mcdc");
	if (temp_dir(&dir) || index_raw(first, raws, count, dir.path) || output_open(&out, path))
		return -1;
	return output_copy(&out, path_of("%s/profdata", dir.path));
}

/*
 * Give @visit each function of @profile's build, with the counts of @raw. An
 * empty one is a profile in which nothing ran.
 */
int export_profile(const struct profile *profile, struct blob raw, export_visitor visit,
		   void *context)
{
	const struct build *build = profile->origin.build;
	char *binary __scoped = work_binary(profile->origin.work, build);
	char *tool __scoped = NULL, *profdata __scoped = NULL;
	struct temp dir __scoped_temp = {};
	struct vec argv __scoped_vec = {};
	const char *problem;
	FILE *json;

	if (temp_dir(&dir) || index_raw(profile, &raw, 1, dir.path))
		return -1;
	tool = choose_exact_llvm("llvm-cov", build->clang, build->llvm_dir);
	if (!tool)
		return -1;
	/* The functions say all that the files would, and do not depend on this filter. */
	profdata = format("-instr-profile=%s/profdata", dir.path);
	vec_add_all(&argv, tool, "export", binary, profdata, "-ignore-filename-regex=.");
	if (run_to_file(&argv, path_of("%s/json", dir.path)))
		return -1;

	json = fopen(path_of("%s/json", dir.path), "re");
	if (!json)
		return fail_errno("cannot read llvm-cov's output");
	problem = export_read(json, build->mode->decisions, visit, context);
	fclose(json);
	return problem ? fail("cannot understand llvm-cov's output: %s", problem) : 0;
}
