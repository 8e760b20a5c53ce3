// SPDX-License-Identifier: GPL-2.0
/* Keeping a tree's --only and --skip for the next build, and for scripts/Makefile.choice. */
#include "build/choice.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/output.h"
#include "lib/path.h"
#include "lib/text.h"

/* "make clean" leaves this folder, and "make mrproper" removes it. */
#define choice_file(tree, suffix) path_of("%s/include/config/kerncov." suffix, (tree)->dir)

static void recall_globs(struct vec *globs, const char *path, struct arena *arena)
{
	char *text __scoped = try_read_text(path);
	char *rest = text, *glob;

	while ((glob = strsep(&rest, "\n")) && *glob)
		vec_add(globs, arena_text(arena, glob));
}

/*
 * Give a @req that has no globs those of the build before, unless the
 * configuration asks for every file. @arena gets the globs.
 */
void choice_recall(struct build_request *req, const struct kernel *tree, struct arena *arena)
{
	const char *everything = req->mode->raw ? "LLVM_COV_PROFILE_ALL" : "GCOV_PROFILE_ALL";

	if (req->only.len || req->skip.len || req->profile ||
	    config_is_set(&tree->config, everything) || !is_file(choice_file(tree, "mk")))
		return;
	recall_globs(&req->only, choice_file(tree, "only"), arena);
	recall_globs(&req->skip, choice_file(tree, "skip"), arena);
	notice("keeping the earlier --only and --skip; remove %s to end them",
	       choice_file(tree, "mk"));
}

static int save_globs(const struct vec *globs, const char *path)
{
	struct output out __scoped_output = {};
	const char *glob;

	if (make_parent(path) || output_open(&out, path))
		return -1;
	vec_for_each(glob, globs)
		fprintf(out.file, "%s\n", glob);
	return output_close(&out);
}

/* The values are flags and the plugins' paths, in which no byte means anything to make. */
static int save_settings(const struct kernel *tree)
{
	static const char *const variables[] = {
		"KERNCOV_FLAGS", "KERNCOV_RAW", "KERNCOV_CONTINUOUS", "KERNCOV_COUNTERS",
		"KERNCOV_PLUGIN", "KERNCOV_FAULTS",
	};
	static const char *const options[] = {
		"CLANG_VERSION", "KERNCOV_EXACT", "KERNCOV_PER_CPU", "GCOV_KERNEL",
		"GCOV_PROFILE_ALL", "LLVM_COV_KERNEL", "LLVM_COV_PROFILE_ALL",
		"LLVM_COV_KERNEL_MCDC", "LLVM_COV_KERNEL_MCDC_MAX_CONDITIONS",
	};
	struct output out __scoped_output = {};

	if (output_open(&out, choice_file(tree, "mk")))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		fprintf(out.file, "kerncov-then += CONFIG_%s=%s\n", options[i],
			config_value(&tree->config, options[i]));
		fprintf(out.file, "kerncov-now += CONFIG_%s=$(CONFIG_%s)\n", options[i],
			options[i]);
	}
	fputs("ifeq ($(kerncov-then),$(kerncov-now))\nKERNCOV_STEP := tree\nKERNCOV_ALL := y\n",
	      out.file);
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		fprintf(out.file, "%s := %s\n", variables[i], getenv(variables[i]));
	fputs("endif\n", out.file);
	return output_close(&out);
}

/* Call this after measure_export(). */
int choice_save(const struct build_request *req, const struct kernel *tree)
{
	char *rules __scoped = try_read_text(path_of("%s/scripts/Makefile.lib", tree->source));

	if (req->profile)
		return 0;
	if (!req->only.len && !req->skip.len) {
		unlink(choice_file(tree, "mk"));
		return 0;
	}
	if (!strstr(rules ?: "", "/Makefile.choice"))
		notice("plain make will not keep to --only and --skip until you run 'kerncov install-tree %s'",
		       tree->source);
	return save_globs(&req->only, choice_file(tree, "only")) ?:
	       save_globs(&req->skip, choice_file(tree, "skip")) ?: save_settings(tree);
}
