// SPDX-License-Identifier: GPL-2.0
/* Run the unit test that the argument names. */
#include "unit.h"

#define SEED	20240229

unsigned int random_below(unsigned int limit)
{
	static unsigned short state[3] = { SEED & 0xffff, SEED >> 16 };

	return nrand48(state) % limit;
}

int main(int argc, char **argv)
{
	static const struct unit_test *const lists[] = {
		lib_tests, format_tests, capture_tests, solver_tests, complaints_tests,
	};

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct unit_test *test = lists[i]; test->name; test++) {
			if (argc == 2 && !strcmp(argv[1], test->name)) {
				test->run();
				return 0;
			}
		}
	}
	fputs("there is no such test\n", stderr);
	return 1;
}
