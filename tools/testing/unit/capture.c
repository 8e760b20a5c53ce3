// SPDX-License-Identifier: GPL-2.0
/* capture/: which captures hold the same runs. */
#include "capture/capture.h"
#include "lib/text.h"
#include "unit.h"

static bool may_meet(const char *a, const char *b)
{
	return !a || !b || !strcmp(a, b);
}

/* The rule as Documentation/formats.rst states it. */
static bool overlap(const struct run *a, const struct run *b)
{
	return !strcmp(a->boot, b->boot) && !strcmp(a->generation, b->generation) &&
	       may_meet(a->window, b->window) && may_meet(a->part, b->part);
}

static bool warns_of(struct captures *all, const struct run *run, const char *input)
{
	FILE *real = stderr;
	struct blob said;

	stderr = blob_open(&said);
	captures_run(all, run, input);
	blob_close(stderr);
	stderr = real;
	free(said.data);
	return said.size;
}

static void overlap_is_found_as_by_comparing_all_pairs(void)
{
	static const char *const values[] = { "1", "2", "3", NULL };
	int found[2] = {};

	for (int round = 0; round < 500; round++) {
		struct captures all __scoped_captures = {};
		struct run runs[6];

		for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
			char *input __scoped = format("input %zu", i);
			bool expected = false;

			runs[i] = (struct run){
				values[random_below(2)], values[random_below(2)],
				values[random_below(4)], values[random_below(4)],
			};
			for (size_t earlier = 0; earlier < i; earlier++)
				expected |= overlap(&runs[earlier], &runs[i]);
			assert(warns_of(&all, &runs[i], input) == expected);
			found[expected]++;
		}
	}
	assert(found[false] && found[true]);
}

const struct unit_test capture_tests[] = {
	UNIT_TEST(overlap_is_found_as_by_comparing_all_pairs),
	{}
};
