// SPDX-License-Identifier: GPL-2.0
/* KUnit tests that make clang's calls for made-up modules, and look at the result in debugfs. */
#include <linux/kerncov.h>

#include "../kerncov/test.h"
#include "gcov.h"

#define NAME		"/kunit/unit.gcda"
#define FILE		"gcov" NAME
#define MEMBER		CAPTURE_ROOT FILE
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

static void construct(void)
{
	llvm_gcov_init(emit, NULL);
}

static struct kerncov_binary *load(const char *name, const char *id)
{
	static const kerncov_ctor_t ctors[] = { construct };
	static const struct kerncov_desc desc = {
		.version = KERNCOV_DESC_VERSION, .mode = KERNCOV_MODE_GCOV,
		.ctors = ctors, .ctors_end = ctors + ARRAY_SIZE(ctors),
	};

	return kerncov_test_load(name, id, &desc);
}

static struct gcov_unit *unit_of(struct kerncov_binary *binary)
{
	return list_first_entry(&binary->data[KERNCOV_GCOV_SLOT], struct gcov_unit, in_binary);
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
	return count_in(test, kerncov_test_open(test, path, O_RDONLY));
}

static u64 member_count(struct kunit *test, struct test_bytes tar, const char *name)
{
	const struct test_bytes member = kerncov_test_member(test, tar, name);

	KUNIT_ASSERT_NOT_NULL_MSG(test, member.data, "%s", name);
	return *(const u64 *)(member.data + FIRST_COUNT);
}

static void expect_words(struct kunit *test, const u32 *words, size_t size)
{
	struct file *file = kerncov_test_open(test, FILE, O_RDONLY);
	u32 found[40];
	loff_t pos = 0;

	KUNIT_EXPECT_EQ(test, i_size_read(file_inode(file)), size);
	KUNIT_EXPECT_EQ(test, kernel_read(file, found, sizeof(found), &pos), size);
	KUNIT_EXPECT_EQ(test, memcmp(found, words, size), 0);
	__fput_sync(file);
}

static void expect_refused(struct kunit *test)
{
	KUNIT_EXPECT_GT_MSG(test, load("kunit a", "a1")->lost, 0, "%s", script.calls);
	KUNIT_EXPECT_FALSE_MSG(test, kerncov_test_exists("gcov/kunit"), "%s", script.calls);
	kerncov_test_expect_true_size(test);
	kerncov_test_exit(test);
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
	load("kunit a", "a1");
	expect_words(test, words, sizeof(words));
	kerncov_test_expect_true_size(test);
}

static void unit_may_have_no_functions(struct kunit *test)
{
	static const u32 words[] = { 0x67636461, 0x4231312a, STAMP, 0xa1000000, 2, 1, 0, 0, 0 };

	script.calls = "SUE";
	script.version = 0x4231312a;
	kerncov_test_unload(load("kunit a", "a1"), true);
	expect_words(test, words, sizeof(words));
}

static void writeout_may_have_several_files(struct kunit *test)
{
	script.calls = "SFAUESFAUE";
	live_a[3] = 4;
	kerncov_test_unload(load("kunit a", "a1"), true);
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
	KUNIT_EXPECT_EQ(test, load("kunit a", "a1")->lost, 1);
	KUNIT_EXPECT_FALSE(test, kerncov_test_exists(FILE));
	KUNIT_EXPECT_TRUE(test, kerncov_test_exists("gcov/kunit/other.gcda"));
}

static void calls_outside_a_writeout_are_ignored(struct kunit *test)
{
	emit();
	KUNIT_EXPECT_FALSE(test, kerncov_test_exists(FILE));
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

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		live_a[3] = 6;
		script.names[0] = names[i];
		load("kunit a", "a1");
		KUNIT_EXPECT_EQ_MSG(test, count(test, FILE), 6, "%s", names[i]);
		KUNIT_EXPECT_FALSE(test, kerncov_test_exists("gcov/kunit/a"));
		kerncov_test_expect_true_size(test);
		kerncov_test_exit(test);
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
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		live_a[3] = 2;
		script.names[1] = names[i];
		KUNIT_EXPECT_EQ(test, load("kunit a", "a1")->lost, 1);
		KUNIT_EXPECT_EQ(test, count(test, FILE), 2);
		kerncov_test_exit(test);
	}
}

static void counts_add_up_over_reloads(struct kunit *test)
{
	live_a[3] = 2;
	kerncov_test_unload(load("kunit a", "a1"), true);
	live_a[3] = 100;
	KUNIT_EXPECT_EQ(test, count(test, FILE), 2);

	script.live = live_b;
	live_b[3] = 3;
	load("kunit a", "a1");
	KUNIT_EXPECT_EQ(test, count(test, FILE), 5);
}

static void counts_go_without_persistence(struct kunit *test)
{
	kerncov_test_unload(load("kunit a", "a1"), false);
	KUNIT_EXPECT_FALSE(test, kerncov_test_exists("gcov/kunit"));
}

static void write_resets_one_file(struct kunit *test)
{
	struct kerncov_binary *binary;

	script.calls = "SFAUESFAUE";
	live_a[3] = 9;
	binary = load("kunit a", "a1");
	kerncov_test_write(test, FILE);
	live_a[3] += 2;
	KUNIT_EXPECT_EQ(test, count(test, FILE), 2);
	KUNIT_EXPECT_EQ(test, count(test, "gcov/kunit/other.gcda"), 11);

	kerncov_test_unload(binary, true);
	KUNIT_EXPECT_EQ(test, count(test, FILE), 2);
	kerncov_test_write(test, FILE);
	KUNIT_EXPECT_FALSE(test, kerncov_test_exists(FILE));
	KUNIT_EXPECT_EQ(test, count(test, "gcov/kunit/other.gcda"), 11);
}

/* A CPU that loses a race stores an old value, which can lie before the reset. */
static void count_never_wraps_below_a_reset(struct kunit *test)
{
	live_a[3] = 9;
	load("kunit a", "a1");
	kerncov_test_write(test, FILE);
	live_a[3] = 8;
	KUNIT_EXPECT_EQ(test, count(test, FILE), 0);
}

static void open_file_is_a_stable_copy(struct kunit *test)
{
	struct kerncov_binary *binary;
	struct file *file;

	live_a[3] = 1;
	binary = load("kunit a", "a1");
	file = kerncov_test_open(test, FILE, O_RDONLY);
	live_a[3] = 2;
	kerncov_test_unload(binary, false);
	KUNIT_EXPECT_EQ(test, count_in(test, file), 1);
}

static void shared_object_adds_up(struct kunit *test)
{
	struct kerncov_binary *first;

	live_a[3] = 2;
	first = load("kunit a", "a1");
	script.live = live_b;
	live_b[3] = 3;
	load("kunit b", "b1");
	KUNIT_EXPECT_EQ(test, count(test, FILE), 5);
	kerncov_test_unload(first, true);
	KUNIT_EXPECT_EQ(test, count(test, FILE), 5);
	kerncov_test_expect_true_size(test);
}

static void rebuilt_module_is_kept_apart(struct kunit *test)
{
	live_a[3] = 2;
	kerncov_test_unload(load("kunit a", "a1"), true);
	live_a[3] = 3;
	kerncov_test_unload(load("kunit a", "a2"), true);
	KUNIT_EXPECT_EQ(test, count(test, FILE), 3);
	kerncov_test_expect_true_size(test);

	live_a[3] = 10;
	load("kunit a", "a1");
	KUNIT_EXPECT_EQ(test, count(test, FILE), 12);
}

static void window_has_only_what_it_added(struct kunit *test)
{
	struct test_bytes tar;

	live_a[3] = 5;
	load("kunit a", "a1");
	script.names[0] = "/kunit/idle.gcda";
	script.live = live_b;
	live_b[3] = 7;
	load("kunit b", "b1");

	kerncov_test_window_start(test);
	live_a[3] += 2;
	tar = kerncov_test_window_end(test);
	KUNIT_EXPECT_EQ(test, member_count(test, tar, MEMBER), 2);
	KUNIT_EXPECT_NULL(test,
			  kerncov_test_member(test, tar, CAPTURE_GCOV "kunit/idle.gcda").data);
	KUNIT_EXPECT_EQ(test, count(test, FILE), 7);
}

static void window_follows_modules_that_come_and_go(struct kunit *test)
{
	struct kerncov_binary *binary;

	live_a[3] = 5;
	binary = load("kunit a", "a1");
	kerncov_test_window_start(test);
	live_a[3] += 1;
	kerncov_test_unload(binary, true);
	live_a[3] = 20;
	load("kunit a", "a1");
	script.live = live_b;
	live_b[3] = 300;
	kerncov_test_unload(load("kunit b", "b1"), true);
	KUNIT_EXPECT_EQ(test, member_count(test, kerncov_test_window_end(test), MEMBER), 321);
}

static void window_starts_again_at_a_reset(struct kunit *test)
{
	live_a[3] = 5;
	load("kunit a", "a1");
	kerncov_test_window_start(test);
	live_a[3] += 1;
	kerncov_test_write(test, FILE);
	live_a[3] += 2;
	KUNIT_EXPECT_EQ(test, member_count(test, kerncov_test_window_end(test), MEMBER), 2);
}

static void window_never_wraps_below_zero(struct kunit *test)
{
	live_a[3] = 5;
	load("kunit a", "a1");
	kerncov_test_window_start(test);
	live_a[3] = 4;
	KUNIT_EXPECT_EQ(test, member_count(test, kerncov_test_window_end(test), MEMBER), 0);
}

#ifdef CONFIG_KERNCOV_CRASH
static void crash_keeps_the_sum_of_a_shared_object(struct kunit *test)
{
	struct kerncov_binary *first;
	struct kerncov_entry *entries[2];
	struct test_bytes tar, before, after;

	live_a[3] = U32_MAX;
	live_a[1] = 40;
	first = load("kunit a", "a1");
	entries[0] = unit_of(first)->entry;
	kerncov_test_unload(first, true);
	script.live = live_b;
	live_b[3] = 3;
	live_b[1] = 2;
	entries[1] = unit_of(load("kunit b", "b1"))->entry;

	tar = kerncov_test_crash(test, entries, ARRAY_SIZE(entries));
	KUNIT_EXPECT_EQ(test, member_count(test, tar, MEMBER), U32_MAX + 3ULL);
	before = kerncov_test_read(test, FILE);
	after = kerncov_test_member(test, tar, MEMBER);
	KUNIT_ASSERT_EQ(test, after.size, before.size);
	KUNIT_EXPECT_EQ(test, memcmp(after.data, before.data, before.size), 0);
	KUNIT_EXPECT_NOT_NULL(test,
			      kerncov_test_member(test, tar, CAPTURE_GCOV "kunit/unit.gcno").data);
	KUNIT_EXPECT_TRUE(test, kerncov_test_manifest_has(test, tar, "member a1 " MEMBER));
	KUNIT_EXPECT_TRUE(test, kerncov_test_manifest_has(test, tar, "member b1 " MEMBER));
}

static void crash_keeps_builds_of_one_name_apart(struct kunit *test)
{
	struct kerncov_binary *first;
	struct kerncov_entry *entries[2];
	struct test_bytes tar;

	live_a[3] = 2;
	first = load("kunit a", "a1");
	entries[0] = unit_of(first)->entry;
	kerncov_test_unload(first, true);
	live_a[3] = 3;
	entries[1] = unit_of(load("kunit a", "a2"))->entry;

	tar = kerncov_test_crash(test, entries, ARRAY_SIZE(entries));
	KUNIT_EXPECT_EQ(test, member_count(test, tar, CAPTURE_BUILDS "a1/" FILE), 2);
	KUNIT_EXPECT_EQ(test, member_count(test, tar, CAPTURE_BUILDS "a2/" FILE), 3);
	KUNIT_EXPECT_NULL(test, kerncov_test_member(test, tar, MEMBER).data);
}

static void crash_follows_no_dentry(struct kunit *test)
{
	struct gcov_unit *unit = unit_of(load("kunit a", "a1"));
	struct dentry *link = xchg(&unit->node->link, LIST_POISON1);
	struct test_bytes tar;

	live_a[3] = 4;
	tar = kerncov_test_crash(test, &unit->entry, 1);
	unit->node->link = link;
	KUNIT_EXPECT_EQ(test, member_count(test, tar, MEMBER), 4);
}
#endif

static int gcov_test_init(struct kunit *test)
{
	script = (struct script){
		"SFAFAUE", { NAME, "/kunit/other.gcda" }, GCDA_VERSION_408, live_a
	};
	memset(live_a, 0, sizeof(live_a));
	memset(live_b, 0, sizeof(live_b));
	return 0;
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
	KUNIT_CASE(window_has_only_what_it_added),
	KUNIT_CASE(window_follows_modules_that_come_and_go),
	KUNIT_CASE(window_starts_again_at_a_reset),
	KUNIT_CASE(window_never_wraps_below_zero),
#ifdef CONFIG_KERNCOV_CRASH
	KUNIT_CASE(crash_keeps_the_sum_of_a_shared_object),
	KUNIT_CASE(crash_keeps_builds_of_one_name_apart),
	KUNIT_CASE(crash_follows_no_dentry),
#endif
	{}
};

static struct kunit_suite gcov_suite = {
	.name = "kerncov-gcov",
	.suite_init = kerncov_test_suite_init,
	.suite_exit = kerncov_test_suite_exit,
	.init = gcov_test_init,
	.exit = kerncov_test_exit,
	.test_cases = gcov_cases,
};

kunit_test_suite(gcov_suite);
