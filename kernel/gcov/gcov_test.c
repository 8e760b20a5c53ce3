// SPDX-License-Identifier: GPL-2.0
/* KUnit tests that make clang's calls for made-up modules, and look at the result in debugfs. */
#include <kunit/test.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/kerncov.h>
#include <linux/mount.h>

#include "gcov.h"

#define NAME		"/kunit/unit.gcda"
#define FILE		"gcov" NAME
#define STAMP		0x5eed
#define FIRST_COUNT	40	/* bytes of header, function record and arcs tag */

/* What emit() does. Each letter of @calls is a callback: start, function, arcs, summary, end. */
static struct script {
	const char *calls;
	const char *names[2];
	u32 version;
	u64 *live;
} script;

static u64 live_a[4], live_b[4];
static struct vfsmount *debugfs;

/* A file's first array is live[3], and its second live[0] and live[1]. */
static void emit(void)
{
	unsigned int files = 0, functions = 0;

	for (const char *call = script.calls; *call; call++) {
		if (*call == 'S') {
			llvm_gcda_start_file(script.names[files++], script.version, STAMP);
			functions = 0;
		} else if (*call == 'F') {
			llvm_gcda_emit_function(functions, 10 + functions, 20 + functions);
		} else if (*call == 'A') {
			functions++;
			llvm_gcda_emit_arcs(functions, script.live + (functions == 1 ? 3 : 0));
		} else if (*call == 'U') {
			llvm_gcda_summary_info();
		} else {
			llvm_gcda_end_file();
		}
	}
}

static struct kerncov_binary *load(struct kunit *test, const char *name, const char *id)
{
	struct kerncov_binary *binary;

	mutex_lock(&kerncov_lock);
	binary = kerncov_binary_load(name, id, NULL);
	if (binary)
		gcov_register(binary, emit);
	mutex_unlock(&kerncov_lock);
	KUNIT_ASSERT_NOT_NULL(test, binary);
	return binary;
}

static void unload(struct kerncov_binary *binary, bool persist)
{
	mutex_lock(&kerncov_lock);
	swap(kerncov_persist, persist);
	kerncov_binary_unload(binary);
	kerncov_persist = persist;
	mutex_unlock(&kerncov_lock);
}

/* Remove the made-up modules and nothing else. */
static void forget_all(void)
{
	struct kerncov_binary *binary, *next;

	mutex_lock(&kerncov_lock);
	list_for_each_entry_safe(binary, next, &kerncov_binaries, list) {
		struct gcov_unit *unit, *after;

		if (!str_has_prefix(binary->name, "kunit "))
			continue;
		list_for_each_entry_safe(unit, after, &binary->units, in_binary)
			gcov_unit_free(unit);
		binary->loaded = false;
		binary->lost = 0;
		kerncov_binary_tidy(binary);
	}
	kerncov_snapshot_resize();
	mutex_unlock(&kerncov_lock);
}

static struct file *open_file(struct kunit *test, const char *path, int flags)
{
	struct file *file = file_open_root_mnt(debugfs, path, flags, 0);

	KUNIT_ASSERT_NOT_ERR_OR_NULL_MSG(test, file, "%s", path);
	return file;
}

static bool exists(const char *path)
{
	struct file *file = file_open_root_mnt(debugfs, path, O_RDONLY, 0);

	if (!IS_ERR(file))
		__fput_sync(file);
	return !IS_ERR(file);
}

static u64 count_in(struct kunit *test, struct file *file)
{
	loff_t pos = FIRST_COUNT;
	u32 words[2] = {};

	KUNIT_EXPECT_EQ(test, kernel_read(file, words, sizeof(words), &pos), sizeof(words));
	__fput_sync(file);
	return words[0] | (u64)words[1] << 32;
}

static u64 count(struct kunit *test, const char *path)
{
	return count_in(test, open_file(test, path, O_RDONLY));
}

static void write_to(struct kunit *test, const char *path)
{
	struct file *file = open_file(test, path, O_WRONLY | O_TRUNC);
	loff_t pos = 0;

	KUNIT_EXPECT_EQ(test, kernel_write(file, "0\n", 2, &pos), 2);
	__fput_sync(file);
}

static void expect_words(struct kunit *test, const u32 *words, size_t size)
{
	struct file *file = open_file(test, FILE, O_RDONLY);
	u32 found[40];
	loff_t pos = 0;

	KUNIT_EXPECT_EQ(test, i_size_read(file_inode(file)), size);
	KUNIT_EXPECT_EQ(test, kernel_read(file, found, sizeof(found), &pos), size);
	KUNIT_EXPECT_EQ(test, memcmp(found, words, size), 0);
	__fput_sync(file);
}

static void expect_true_snapshot_size(struct kunit *test)
{
	struct file *file = open_file(test, "kerncov/snapshot.tar", O_RDONLY);

	KUNIT_EXPECT_EQ(test, i_size_read(file_inode(file)), vfs_llseek(file, 0, SEEK_END));
	__fput_sync(file);
}

static void expect_refused(struct kunit *test)
{
	KUNIT_EXPECT_GT_MSG(test, load(test, "kunit a", "a1")->lost, 0, "%s", script.calls);
	KUNIT_EXPECT_FALSE_MSG(test, exists("gcov/kunit"), "%s", script.calls);
	expect_true_snapshot_size(test);
	forget_all();
}

static void file_holds_scattered_counters(struct kunit *test)
{
	static const u32 words[] = {
		0x67636461, 0x3430382a, STAMP,
		0x01000000, 3, 0, 10, 20, 0x01a10000, 2, 7, 0,
		0x01000000, 3, 1, 11, 21, 0x01a10000, 4, 2, 1, 3, 0,
		0xa3000000, 3, 0, 0, 1,
		0, 0,
	};
	static const u64 counters[] = { 0x100000002, 3, 99, 7 };

	memcpy(live_a, counters, sizeof(live_a));
	load(test, "kunit a", "a1");
	expect_words(test, words, sizeof(words));
	expect_true_snapshot_size(test);
}

static void unit_may_have_no_functions(struct kunit *test)
{
	static const u32 words[] = { 0x67636461, 0x4231312a, STAMP, 0xa1000000, 2, 1, 0, 0, 0 };

	script.calls = "SUE";
	script.version = 0x4231312a;
	unload(load(test, "kunit a", "a1"), true);
	expect_words(test, words, sizeof(words));
}

static void writeout_may_have_several_files(struct kunit *test)
{
	script.calls = "SFAUESFAUE";
	live_a[3] = 4;
	unload(load(test, "kunit a", "a1"), true);
	KUNIT_EXPECT_EQ(test, count(test, FILE), 4);
	KUNIT_EXPECT_EQ(test, count(test, "gcov/kunit/other.gcda"), 4);
}

static void calls_out_of_order_are_refused(struct kunit *test)
{
	static const char *const sequences[] = {
		"FAUE", "SAUE", "SFUE", "SFFAUE", "SFAAUE", "SFAE", "SFAU", "SFA", "SUFAE", "SUUE",
		"E",
	};

	for (size_t i = 0; i < ARRAY_SIZE(sequences); i++) {
		script.calls = sequences[i];
		expect_refused(test);
	}

	script.calls = "SFASFAUE";
	KUNIT_EXPECT_EQ(test, load(test, "kunit a", "a1")->lost, 1);
	KUNIT_EXPECT_FALSE(test, exists(FILE));
	KUNIT_EXPECT_TRUE(test, exists("gcov/kunit/other.gcda"));
}

static void calls_outside_a_writeout_are_ignored(struct kunit *test)
{
	emit();
	KUNIT_EXPECT_FALSE(test, exists(FILE));
}

static void unknown_version_is_refused(struct kunit *test)
{
	script.version = 0x4232312a;
	expect_refused(test);
}

static void names_stay_inside_the_tree(struct kunit *test)
{
	static const char *const names[] = {
		"kunit/unit.gcda", "//kunit///unit.gcda", "./kunit/./unit.gcda",
		"/kunit/a/b/../../unit.gcda", "../../kunit/unit.gcda", "/x/../../kunit/unit.gcda",
	};

	live_a[3] = 6;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		script.names[0] = names[i];
		load(test, "kunit a", "a1");
		KUNIT_EXPECT_EQ_MSG(test, count(test, FILE), 6, "%s", names[i]);
		KUNIT_EXPECT_FALSE(test, exists("gcov/kunit/a"));
		expect_true_snapshot_size(test);
		forget_all();
	}
}

static void bad_names_are_refused(struct kunit *test)
{
	char *long_name = kunit_kzalloc(test, NAME_MAX + 20, GFP_KERNEL);
	const char *const names[] = {
		NULL, "", "/kunit/", "/kunit/a.gcno", "reset/a.gcda", long_name,
	};

	KUNIT_ASSERT_NOT_NULL(test, long_name);
	sprintf(long_name, "/kunit/%0*d.gcda", NAME_MAX, 0);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		script.names[0] = names[i];
		expect_refused(test);
	}
}

static void name_in_use_is_refused(struct kunit *test)
{
	static const char *const names[] = { NAME, NAME "/a.gcda", "/kunit/unit.gcno/a.gcda" };

	script.calls = "SFAUESFAUE";
	live_a[3] = 2;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		script.names[1] = names[i];
		KUNIT_EXPECT_EQ(test, load(test, "kunit a", "a1")->lost, 1);
		KUNIT_EXPECT_EQ(test, count(test, FILE), 2);
		forget_all();
	}
}

static void counts_add_up_over_reloads(struct kunit *test)
{
	live_a[3] = 2;
	unload(load(test, "kunit a", "a1"), true);
	live_a[3] = 100;
	KUNIT_EXPECT_EQ(test, count(test, FILE), 2);

	script.live = live_b;
	live_b[3] = 3;
	load(test, "kunit a", "a1");
	KUNIT_EXPECT_EQ(test, count(test, FILE), 5);
}

static void counts_go_without_persistence(struct kunit *test)
{
	unload(load(test, "kunit a", "a1"), false);
	KUNIT_EXPECT_FALSE(test, exists("gcov/kunit"));
}

static void write_resets_one_file(struct kunit *test)
{
	struct kerncov_binary *binary;

	script.calls = "SFAUESFAUE";
	live_a[3] = 9;
	binary = load(test, "kunit a", "a1");
	write_to(test, FILE);
	live_a[3] += 2;
	KUNIT_EXPECT_EQ(test, count(test, FILE), 2);
	KUNIT_EXPECT_EQ(test, count(test, "gcov/kunit/other.gcda"), 11);

	unload(binary, true);
	KUNIT_EXPECT_EQ(test, count(test, FILE), 2);
	write_to(test, FILE);
	KUNIT_EXPECT_FALSE(test, exists(FILE));
	KUNIT_EXPECT_EQ(test, count(test, "gcov/kunit/other.gcda"), 11);
}

/* A CPU that loses a race stores an old value, which can lie before the reset. */
static void count_never_wraps_below_a_reset(struct kunit *test)
{
	live_a[3] = 9;
	load(test, "kunit a", "a1");
	write_to(test, FILE);
	live_a[3] = 8;
	KUNIT_EXPECT_EQ(test, count(test, FILE), 0);
}

static void open_file_is_a_stable_copy(struct kunit *test)
{
	struct kerncov_binary *binary;
	struct file *file;

	live_a[3] = 1;
	binary = load(test, "kunit a", "a1");
	file = open_file(test, FILE, O_RDONLY);
	live_a[3] = 2;
	unload(binary, false);
	KUNIT_EXPECT_EQ(test, count_in(test, file), 1);
}

static void shared_object_adds_up(struct kunit *test)
{
	struct kerncov_binary *first;

	live_a[3] = 2;
	first = load(test, "kunit a", "a1");
	script.live = live_b;
	live_b[3] = 3;
	load(test, "kunit b", "b1");
	KUNIT_EXPECT_EQ(test, count(test, FILE), 5);
	unload(first, true);
	KUNIT_EXPECT_EQ(test, count(test, FILE), 5);
	expect_true_snapshot_size(test);
}

static void rebuilt_module_is_kept_apart(struct kunit *test)
{
	live_a[3] = 2;
	unload(load(test, "kunit a", "a1"), true);
	live_a[3] = 3;
	unload(load(test, "kunit a", "a2"), true);
	KUNIT_EXPECT_EQ(test, count(test, FILE), 3);
	expect_true_snapshot_size(test);

	live_a[3] = 10;
	load(test, "kunit a", "a1");
	KUNIT_EXPECT_EQ(test, count(test, FILE), 12);
}

static int gcov_test_init(struct kunit *test)
{
	script = (struct script){
		"SFAFAUE", { NAME, "/kunit/other.gcda" }, GCDA_VERSION_408, live_a
	};
	memset(live_a, 0, sizeof(live_a));
	memset(live_b, 0, sizeof(live_b));
	return 0;
}

static void gcov_test_exit(struct kunit *test)
{
	forget_all();
}

static int gcov_suite_init(struct kunit_suite *suite)
{
	debugfs = kern_mount(get_fs_type("debugfs"));
	return PTR_ERR_OR_ZERO(debugfs);
}

static void gcov_suite_exit(struct kunit_suite *suite)
{
	kern_unmount(debugfs);
}

static struct kunit_case gcov_cases[] = {
	KUNIT_CASE(file_holds_scattered_counters),
	KUNIT_CASE(unit_may_have_no_functions),
	KUNIT_CASE(writeout_may_have_several_files),
	KUNIT_CASE(calls_out_of_order_are_refused),
	KUNIT_CASE(calls_outside_a_writeout_are_ignored),
	KUNIT_CASE(unknown_version_is_refused),
	KUNIT_CASE(names_stay_inside_the_tree),
	KUNIT_CASE(bad_names_are_refused),
	KUNIT_CASE(name_in_use_is_refused),
	KUNIT_CASE(counts_add_up_over_reloads),
	KUNIT_CASE(counts_go_without_persistence),
	KUNIT_CASE(write_resets_one_file),
	KUNIT_CASE(count_never_wraps_below_a_reset),
	KUNIT_CASE(open_file_is_a_stable_copy),
	KUNIT_CASE(shared_object_adds_up),
	KUNIT_CASE(rebuilt_module_is_kept_apart),
	{}
};

static struct kunit_suite gcov_suite = {
	.name = "kerncov-gcov",
	.suite_init = gcov_suite_init,
	.suite_exit = gcov_suite_exit,
	.init = gcov_test_init,
	.exit = gcov_test_exit,
	.test_cases = gcov_cases,
};

kunit_test_suite(gcov_suite);
