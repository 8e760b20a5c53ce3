// SPDX-License-Identifier: GPL-2.0
/* The kinds of instrumentation, and what each needs of the compiler. */
#include <linux/kerncov_profraw.h>

#include "mode.h"

/* Without the last, the unused inline functions of the kernel's headers swamp all else. */
#define SOURCE_FLAGS	"-fprofile-instr-generate -fcoverage-mapping " \
			"-mllvm -limited-coverage-experimental=true"
/* A static function's name then has its file's name but no folder, so a profile can move. */
#define PGO_NAMES	"-mllvm -static-func-full-module-prefix=false"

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

char *mode_flags(const struct mode *mode, struct llvm_tool clang)
{
	bool mcdc = !strcmp(mode->name, "mcdc");
	int major = llvm_major(clang.version);

	if (mcdc && major < 18)
		errx(1, "%s has no MC/DC; choose clang 18 or later with '-- LLVM=-N'", clang.command);
	/* A bitmap can grow exponentially with its conditions. Clang 18 has this limit built in. */
	return format("%s%s", mode->flags, mcdc && major > 18 ? " -Xclang -fmcdc-max-conditions=6" : "");
}

char *profile_use_flags(const char *profdata)
{
	return format("-fprofile-use=%s " PGO_NAMES, profdata);
}

/* Objects for source coverage state no version, so ask the compiler for an empty one for PGO. */
__u64 mode_raw_version(const struct mode *mode, struct llvm_tool clang)
{
	struct vec argv = command_words(clang.command);
	const char *text;
	__u64 version;

	vec_add_all(&argv, "-fprofile-generate", "-S", "-emit-llvm", "-o", "-", "-x", "c",
		    "/dev/null");
	text = strstr(output_of(&argv) ?: "", "@__llvm_profile_raw_version =");
	text = text ? strstr(text, " i64 ") : NULL;
	version = text ? (__u32)strtoull(text + strlen(" i64 "), NULL, 10) : 0;
	if (!profraw_layout(version))
		errx(1, "%s writes raw profiles of version %llu, and kerncov knows %d to %d",
		     escape(clang.command), version, PROFRAW_OLDEST, PROFRAW_NEWEST);
	return version | (mode->mapped ? 0 : PROFRAW_FLAG_IR);
}
