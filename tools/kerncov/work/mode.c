// SPDX-License-Identifier: GPL-2.0
/* The kinds of instrumentation. */
#include "work/mode.h"

static const struct mode modes[] = {
	{ "gcov" },
	{ "source", .raw = true, .mapped = true },
	{ "mcdc", .raw = true, .mapped = true, .decisions = true },
	{ "pgo", .raw = true },
};

const struct mode *find_mode(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		if (!strcmp(modes[i].name, name))
			return &modes[i];
	}
	return NULL;
}
