// SPDX-License-Identifier: GPL-2.0
/* The kinds of instrumentation, and what each needs of the compiler. */
#include <linux/kerncov_profraw.h>

#include "work/mode.h"
#include "lib/legacy.h"

/* Without the last, the unused inline functions of the kernel's headers swamp all else. */
#define SOURCE_FLAGS	"-fprofile-instr-generate -fcoverage-mapping " \
			"-mllvm -limited-coverage-experimental=true"
/* A static function's name then has its file's name but no folder, so a profile can move. */
#define PGO_NAMES	"-mllvm -static-func-full-module-prefix=false"
#define RELOCATION	"-mllvm -runtime-counter-relocation"

static const struct mode modes[] = {
	{ "gcov", "-fprofile-arcs -ftest-coverage" },
	{ "source", SOURCE_FLAGS, .raw = true, .mapped = true },
	/* A decision that is skipped gives a warning, which has no option of its own. */
	{ "mcdc", SOURCE_FLAGS " -fcoverage-mcdc -Wno-error", .raw = true, .mapped = true },
	{ "pgo", "-fprofile-generate " PGO_NAMES, .raw = true },
};

const struct mode *find_mode(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		if (!strcmp(modes[i].name, name))
			return &modes[i];
	}
	return NULL;
}

static bool is_mcdc(const struct mode *mode)
{
	return !strcmp(mode->name, "mcdc");
}

/* @conditions is the most that a decision may have, or "". Its bitmap can grow exponentially. */
char *mode_flags(const struct mode *mode, struct llvm_tool clang, const char *conditions)
{
	int major = llvm_major(clang.version);

	if (is_mcdc(mode) && major < 18)
		errx(1, "%s has no MC/DC; choose clang 18 or later with '-- LLVM=-N'",
		     clang.command);
	/* Clang 18 has the limit of 6 built in. */
	if (!is_mcdc(mode) || major == 18)
		return format("%s", mode->flags);
	return format("%s -Xclang -fmcdc-max-conditions=%s", mode->flags,
		      *conditions ? conditions : "6");
}

/* A compiler that cannot relocate bitmaps only warns, and the region's would stay empty. */
const char *continuous_flags(const struct mode *mode, struct llvm_tool clang)
{
	static const char decision[] = "int f(int a, int b) { return a && b; }\n";
	struct vec argv;
	char *source;

	if (!is_mcdc(mode))
		return RELOCATION;
	source = format("%s/decision.c", make_temp_dir());
	write_file(source, decision, strlen(decision));
	argv = command_words(format("%s %s " RELOCATION, clang.command, mode->flags));
	vec_add_all(&argv, "-S", "-emit-llvm", "-o", "-", source);
	if (!strstr(output_of(&argv) ?: "", "@__llvm_profile_bitmap_bias"))
		errx(1, "%s cannot relocate MC/DC bitmaps, so --continuous needs --mode source with it; clang 22 can",
		     escape(clang.command));
	return RELOCATION;
}

char *profile_use_flags(const char *profdata)
{
	return format("-fprofile-use=%s " PGO_NAMES, profdata);
}

__u64 mode_raw_version(const struct mode *mode, struct llvm_tool clang)
{
	struct vec argv = {};
	__u64 version;

	vec_add_all(&argv, "sh", data_file("scripts/raw-version.sh"));
	vec_add_list(&argv, (const char *const *)command_words(clang.command).at);
	version = strtoull(output_of(&argv) ?: "", NULL, 10);
	if (!kerncov_profraw_layout(version))
		errx(1, "%s writes raw profiles of version %llu, and kerncov knows %d to %d",
		     escape(clang.command), version, PROFRAW_OLDEST, PROFRAW_NEWEST);
	return version | (mode->mapped ? 0 : PROFRAW_FLAG_IR);
}
