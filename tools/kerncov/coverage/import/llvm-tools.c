// SPDX-License-Identifier: GPL-2.0
/* Run llvm-profdata and llvm-cov, which must be of the release that made the build. */
#include "coverage/import/profiles.h"
#include "format/namesakes.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/output.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"
#include "work/llvm.h"
#include "work/section.h"

/* What llvm-cov reads of a binary. */
enum { FILES, RECORDS, NAMES, NR_SECTIONS };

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

/* The file for llvm-cov: the binary, or a mapping in @dir with its namesakes renamed. Free it. */
static char *prepare_mapping(const struct profile *profile, struct namesakes *found,
			     const char *dir)
{
	struct section sections[NR_SECTIONS] = {
		[FILES] = { "__llvm_covmap" },
		[RECORDS] = { "__llvm_covfun" },
		[NAMES] = { "__llvm_prf_names" },
	};
	char *path __scoped = work_binary(profile->origin.work, profile->origin.build);
	struct arena arena __scoped_arena = {};
	const char *problem;

	for (size_t i = 0; i < NR_SECTIONS; i++) {
		if (read_section(path, sections[i].name, &sections[i].content))
			return NULL;
		arena_keep(&arena, sections[i].content.data);
	}
	problem = namesakes_rename_mapping(found, sections[RECORDS].content,
					   sections[NAMES].content);
	if (problem) {
		notice("the coverage mapping of %s %s; run 'kerncov build' again", path, problem);
		return NULL;
	}
	if (!found->functions.len)
		return steal(path);
	sections[NAMES].content = found->names;
	free(path);
	path = format("%s/mapping", dir);
	return write_sections(path, sections, NR_SECTIONS) ? NULL : steal(path);
}

/* Index @raw under the names of prepare_mapping(). Return as export_profile() does. */
static ssize_t index_renamed(const struct profile *profile, struct blob raw,
			     const struct namesakes *found, const char *dir)
{
	struct arena arena __scoped_arena = {};
	struct vec parts __scoped_vec = {};
	struct profraw *part;
	const char *problem;
	size_t nr_mixed = 0;
	struct blob *raws;

	if (!found->functions.len || !raw.size)
		return index_raw(profile, &raw, 1, dir);
	problem = profraw_parse(&parts, raw);
	raws = arena_alloc(&arena, parts.len, sizeof(*raws));
	vec_for_each(part, &parts) {
		nr_mixed = namesakes_rename_profile(found, part);
		raws[i_part] = profraw_bytes(part);
		arena_keep(&arena, raws[i_part].data);
		profraw_free(part);
	}
	if (problem)
		return fail("the raw profile of %s %s", profile->origin.build->name, problem);
	return index_raw(profile, raws, parts.len, dir) ?: (ssize_t)nr_mixed;
}

/*
 * Give @visit each function of @profile's build, with the counts of @raw. An
 * empty one is a profile in which nothing ran. Return -1, or the number of
 * functions that got the counts of namesakes too.
 */
ssize_t export_profile(const struct profile *profile, struct blob raw, export_visitor visit,
		       void *context)
{
	char *binary __scoped = NULL, *tool __scoped = NULL, *profdata __scoped = NULL;
	struct namesakes found __cleanup(namesakes_free) = {};
	const struct build *build = profile->origin.build;
	struct temp dir __scoped_temp = {};
	struct vec argv __scoped_vec = {};
	const char *problem;
	ssize_t nr_mixed;
	FILE *json;

	if (temp_dir(&dir))
		return -1;
	binary = prepare_mapping(profile, &found, dir.path);
	nr_mixed = binary ? index_renamed(profile, raw, &found, dir.path) : -1;
	if (nr_mixed < 0)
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
	return problem ? fail("cannot understand llvm-cov's output: %s", problem) : nr_mixed;
}
