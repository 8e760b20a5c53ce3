/* SPDX-License-Identifier: GPL-2.0 */
/* Unit tests of the tool's library. tests/test_units.py runs each on its own. */
#ifndef KERNCOV_UNIT_H
#define KERNCOV_UNIT_H

#include <assert.h>

#include "lib/base.h"

struct unit_test {
	const char *name;
	void (*run)(void);
};

#define UNIT_TEST(function)	{ #function, function }

/* Each list ends with an empty row. */
extern const struct unit_test lib_tests[], format_tests[], capture_tests[], solver_tests[];
extern const struct unit_test complaints_tests[];

/* A seeded number below @limit. */
unsigned int random_below(unsigned int limit);

static inline bool same_text(const char *a, const char *b)
{
	return a && b && !strcmp(a, b);
}

#endif /* KERNCOV_UNIT_H */
