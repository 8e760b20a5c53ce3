// SPDX-License-Identifier: GPL-2.0
/* The kinds of instrumentation. */
#include "work/mode.h"

/* Without the last, the unused inline functions of the kernel's headers swamp all else. */
#define SOURCE_FLAGS	"-fprofile-instr-generate -fcoverage-mapping " \
			"-mllvm -limited-coverage-experimental=true"

static const struct mode modes[] = {
	{ "gcov", "-fprofile-arcs -ftest-coverage" },
	{ "source", SOURCE_FLAGS, .raw = true, .mapped = true },
	{ "mcdc", SOURCE_FLAGS " -fcoverage-mcdc", .raw = true, .mapped = true, .decisions = true },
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
