// SPDX-License-Identifier: GPL-2.0
/* Telling Makefile.kerncov which files to measure, and with which flags. */
#include <linux/kerncov_profraw.h>

#include "build/measure.h"
#include "build/plugin.h"
#include "build/switches.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"

#define MAX_CONDITIONS	"LLVM_COV_KERNEL_MCDC_MAX_CONDITIONS"
#define RELOCATION	"-mllvm -runtime-counter-relocation"

static int add_profile_flags(struct vec *flags, const char *profile, const struct kbuild *kb)
{
	/* Its own name may not survive make and the shell. */
	const char *copy = path_of("%s/use.profdata", kb->runtime);

	vec_add(flags, format("-fprofile-use=%s", copy));
	return same_file(profile, copy) ? 0 : copy_file(profile, copy);
}

/* A compiler that cannot relocate bitmaps only warns, and the reserved RAM would lack them. */
static int check_bitmap_relocation(const char *flags, const struct kbuild *kb)
{
	static const char decision[] = "int f(int a, int b) { return a && b; }\n";
	const char *source = path_of("%s/decision.c", kb->runtime);
	struct vec argv __scoped_items = {};
	char *code __scoped = NULL;

	if (write_file(source, decision, strlen(decision)))
		return -1;
	add_words(&argv, kb->clang.command);
	add_words(&argv, flags);
	add_words(&argv, RELOCATION " -S -emit-llvm -o -");
	vec_add(&argv, xstrdup(source));
	code = output_of(&argv);
	unlink(source);
	if (!strstr(code ?: "", "@__llvm_profile_bitmap_bias"))
		return fail("%s cannot relocate MC/DC bitmaps, so with it --continuous needs another mode, such as the default; clang 22 can",
			    kb->clang.command);
	return 0;
}

static int add_mode_flags(struct vec *flags, const struct build_request *req,
			  const struct kbuild *kb, bool exact)
{
	const char *conditions = make_value(&req->make_args, "CONFIG_" MAX_CONDITIONS) ?:
				 config_value(&kb->kernel.config, MAX_CONDITIONS);
	const bool clangs_mcdc = !req->profile && req->mode->decisions && !exact;
	const int major = llvm_major(kb->clang.version);
	struct vec argv __scoped_items = {};
	char *answer __scoped = NULL;

	if (clangs_mcdc && major < 18)
		return fail("%s has no MC/DC of its own, which derived counts need; choose clang 18 or later with '-- LLVM=-N'",
			    kb->clang.command);
	vec_add_all(&argv, xstrdup("sh"), format("%s/scripts/mode-flags.sh", kb->runtime),
		    xstrdup(req->profile ? "use" : req->mode->name), format("%d", major),
		    xstrdup(conditions), xstrdup(exact ? "y" : ""));
	answer = output_of(&argv);
	if (!answer)
		return fail("%s/scripts/mode-flags.sh failed", kb->runtime);
	answer[strcspn(answer, "\n")] = '\0';
	vec_add(flags, xstrdup(answer));
	if (!req->continuous || !strstr(answer, "-fcoverage-mcdc"))
		return 0;
	return check_bitmap_relocation(answer, kb);
}

static int export_raw_version(const struct mode *mode, const struct kbuild *kb)
{
	struct vec argv __scoped_items = {};
	char *answer __scoped = NULL;
	__u64 version;

	setenv("KERNCOV_RAW", "", 1);
	if (!mode->raw)
		return 0;
	vec_add_all(&argv, xstrdup("sh"), format("%s/scripts/raw-version.sh", kb->runtime));
	add_words(&argv, kb->clang.command);
	answer = output_of(&argv);
	version = strtoull(answer ?: "", NULL, 10);
	if (!kerncov_profraw_layout(version))
		return fail("%s writes raw profiles of version %llu, and kerncov knows %d to %d",
			    kb->clang.command, version, PROFRAW_OLDEST, PROFRAW_NEWEST);
	setenv("KERNCOV_RAW", path_of("%llu", version | (mode->mapped ? 0 : PROFRAW_FLAG_IR)), 1);
	return 0;
}

static void export_list(const char *name, const struct vec *texts, const char *separator)
{
	char *value __scoped = vec_join(texts, separator);

	setenv(name, value, 1);
}

/* Whether the kernel has, or gets, a runtime of ours that moves the plugin's counters. */
static bool can_move_counters(const struct build_request *req, const struct config *config)
{
	if (config_is_set(config, "KERNCOV"))
		return config_is_set(config, req->continuous ? "KERNCOV_CRASH" : "KERNCOV_PER_CPU");
	return !config_is_set(config, "GCOV_KERNEL");
}

static int export_counters(const struct build_request *req, const struct kbuild *kb, bool exact)
{
	const bool can_move = exact && can_move_counters(req, &kb->kernel.config);
	const char *way = req->continuous ? "continuous" : req->atomic ? "atomic" : "per-cpu";

	if (req->continuous && !can_move && !req->mode->raw)
		return fail("--continuous needs exact counts and kerncov's own runtime, or else --mode source, mcdc or pgo");
	setenv("KERNCOV_COUNTERS", can_move ? way : "atomic", 1);
	return 0;
}

static int export_flags(const struct build_request *req, const struct kbuild *kb)
{
	struct vec flags __scoped_items = {};
	const int exact = plugin_export(req, kb, &flags);

	if (exact < 0 || export_counters(req, kb, exact) || switches_export(req, kb, exact) ||
	    add_mode_flags(&flags, req, kb, exact) ||
	    (req->profile && add_profile_flags(&flags, req->profile, kb)))
		return -1;
	if (req->continuous && req->mode->raw)
		add_words(&flags, RELOCATION);
	if (req->atomic && !exact)
		add_words(&flags, "-fprofile-update=atomic");
	export_list("KERNCOV_FLAGS", &flags, " ");
	return 0;
}

/* Call this before Kbuild, which names source files from @root. */
int measure_export(const struct build_request *req, const struct kbuild *kb, const char *root)
{
	if (export_raw_version(req->mode, kb) || export_flags(req, kb))
		return -1;
	/* ccache does not keep the log that names skipped decisions. */
	if (req->mode->decisions)
		setenv("CCACHE_DISABLE", "1", 1);
	setenv("KERNCOV_CONTINUOUS", req->continuous ? "y" : "", 1);
	setenv("KERNCOV_SELECT", req->only.len || req->skip.len ? "y" : "", 1);
	export_list("KERNCOV_ONLY", &req->only, "\n");
	export_list("KERNCOV_SKIP", &req->skip, "\n");
	setenv("KERNCOV_ROOT", root, 1);
	return write_file(path_of("%s/matched", kb->runtime), "\n", 1);
}

static void name_unmatched(const struct vec *globs, const char *matched)
{
	const char *glob;

	vec_for_each(glob, globs) {
		if (!strstr(matched, path_of("\n%s\n", glob)))
			notice("'%s' matches no .c file that is compiled and may be measured",
			       glob);
	}
}

/* Call this after Kbuild, when select.sh has listed each glob that matched. */
int measure_check_globs(const struct build_request *req, const struct kbuild *kb)
{
	struct blob matched;

	if (read_file(path_of("%s/matched", kb->runtime), &matched))
		return -1;
	name_unmatched(&req->only, matched.data);
	name_unmatched(&req->skip, matched.data);
	free(matched.data);
	return 0;
}
