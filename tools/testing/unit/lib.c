// SPDX-License-Identifier: GPL-2.0
/* lib/: containers, paths and kinds of file system. */
#include <sys/sysmacros.h>

#include "lib/dict.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/storage.h"
#include "lib/text.h"
#include "unit.h"

static void dict_agrees_with_an_array(void)
{
	static int values[3000], *expected[ARRAY_SIZE(values)];
	struct dict dict __scoped_dict = {};

	for (int step = 0; step < 20000; step++) {
		const unsigned int n = random_below(ARRAY_SIZE(values));
		/* Keys of every length, that differ only at their ends. */
		char *key __scoped = format("%*u", (int)(n % 40), n);

		assert(dict_get(&dict, key) == expected[n]);
		if (random_below(2)) {
			expected[n] = &values[random_below(ARRAY_SIZE(values))];
			assert(same_text(dict_put(&dict, key, expected[n]), key));
		}
	}
}

static void paths_are_cleaned_as_text(void)
{
	static const char *const pairs[][2] = {
		{ "", "/" }, { "a", "/a" }, { "/a//b/./c/", "/a/b/c" }, { "/a/b/../../..", "/" },
		{ "/a/..b/../.c", "/a/.c" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		char *clean __scoped = path_clean(pairs[i][0]);

		assert(same_text(clean, pairs[i][1]));
	}
	assert(same_text(path_below("/a/bc", "/a"), "/bc") && !path_below("/a/bc", "/a/b"));
	assert(path_ends_in("/a/bc/d.c", "./bc/d.c") && !path_ends_in("/a/bc/d.c", "c/d.c"));
}

static void overlong_path_is_not_cut_to_another(void)
{
	char slashes[2 * PATH_MAX] = "";

	memset(slashes, '/', sizeof(slashes) - 1);
	assert(is_dir(path_of("%.100s", slashes)));
	assert(!is_dir(path_of("%sno-such-folder", slashes)) && errno == ENAMETOOLONG);
}

/* The options are as nfs(5) and mount.cifs(8) give them. */
static void locks_that_stay_on_one_machine_are_not_trusted(void)
{
	static const struct {
		const char *mount;
		enum storage storage;
	} cases[] = {
		{ "ext4 /dev/nolock rw", STORAGE_LOCAL },
		{ "nfs4 host:/nolock rw,vers=4.2,hard,local_lock=none,addr=h", STORAGE_REMOTE },
		{ "nfs host:/x rw,vers=3,hard,nolock,proto=tcp,local_lock=all", STORAGE_LOCKLESS },
		{ "nfs host:/x rw,vers=3,local_lock=posix,addr=h", STORAGE_LOCKLESS },
		{ "nfs4 host:/x rw,local_lock=all", STORAGE_LOCKLESS },
		{ "cifs //host/x rw,vers=3.1.1", STORAGE_REMOTE },
		{ "cifs //host/x rw,nobrl,vers=3.1.1", STORAGE_LOCKLESS },
		{ "9p share rw,trans=virtio", STORAGE_LOCKLESS },
		{ "fuse.sshfs host: rw", STORAGE_LOCKLESS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *table __scoped = format("1 0 0:410 / / rw - 9p a rw\n"
					      "2 1 0:41 / /mnt rw shared:1 - %s\n"
					      "3 1 0:42 / /b rw - nfs b:/ rw,nolock\n",
					      cases[i].mount);

		assert(storage_in(table, makedev(0, 41)) == cases[i].storage);
	}
}

const struct unit_test lib_tests[] = {
	UNIT_TEST(dict_agrees_with_an_array),
	UNIT_TEST(paths_are_cleaned_as_text),
	UNIT_TEST(overlong_path_is_not_cut_to_another),
	UNIT_TEST(locks_that_stay_on_one_machine_are_not_trusted),
	{}
};
