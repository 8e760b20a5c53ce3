// SPDX-License-Identifier: GPL-2.0
/* lcov allows only ASCII letters, digits and _ in a test's name. */
#include <ctype.h>

#include "lib/text.h"
#include "report/lcov-names.h"

static char *plain_name(struct arena *arena, const char *name)
{
	char *plain = arena_text(arena, name);

	for (char *c = plain; *c; c++)
		*c = isalnum((unsigned char)*c) ? *c : '_';
	return plain;
}

static bool is_ascii(const char *text)
{
	while (*text && isascii(*text))
		text++;
	return !*text;
}

/*
 * Fill @names with a name for each of @tests, by its own. Those that would be alike get
 * a hash of their own name, which is the same in any file that has the test.
 */
void name_lcov_tests(struct dict *names, struct arena *arena, const struct vec *tests)
{
	struct dict taken __scoped_dict = {}, shared __scoped_dict = {};
	const struct test *test;

	vec_for_each(test, tests) {
		const char *plain = plain_name(arena, test->name);

		dict_put(dict_get(&taken, plain) ? &shared : &taken, plain, test);
		dict_put(names, test->name, plain);
	}
	vec_for_each(test, tests) {
		const char *name = dict_get(names, test->name);

		if (!strcmp(name, test->name) || (is_ascii(test->name) && !dict_get(&shared, name)))
			continue;
		do
			name = arena_format(arena, "%s_%08x", name, (__u32)hash_text(test->name));
		while (dict_get(&taken, name));
		dict_put(&taken, name, test);
		dict_put(names, test->name, name);
	}
}
