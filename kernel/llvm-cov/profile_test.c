// SPDX-License-Identifier: GPL-2.0
/* KUnit tests that load made-up modules with one function, and look at their raw profiles. */
#include <linux/kerncov.h>

#include "../kerncov/test.h"
#include "profile.h"

#define FILE		"llvm-cov/kunit a.profraw"
#define MEMBER		CAPTURE_ROOT FILE
#define NAME_HASH	0x1122334455667788ULL
#define ADDRESS		0xffffffffa0001000ULL

/* A function's record in version 10. */
struct record {
	u64 name, hash;
	s64 counters, bitmap;
	u64 function, values;
	u32 nr_counters;
	u16 sites[4];
	u32 bitmap_size;
};

/* A module's memory. The function has one site, of an indirect call. */
static struct {
	struct record record;
	u64 counters[2];
	u8 bitmap[8];
	u64 versions[2];
} live;

/* That module's file. */
struct raw_file {
	u64 header[16], id_size;
	u8 id[8];
	struct record record;
	u64 counters[2];
	u8 bitmap[8];
	char names[8];
	u32 values_size, kinds, kind, sites;
	u8 used[8];
	struct profraw_value values[];
};

static struct kerncov_desc desc;

/* Each load starts from the module's file, as the loader does. */
static struct kerncov_binary *load(const char *id)
{
	live.record = (struct record){
		.name = NAME_HASH, .hash = 7, .counters = offsetof(typeof(live), counters),
		.bitmap = offsetof(typeof(live), bitmap), .function = ADDRESS, .nr_counters = 2,
		.sites = { 1 }, .bitmap_size = 1,
	};
	live.counters[0] = 0;
	live.counters[1] = 0;
	live.bitmap[0] = 0;
	return kerncov_test_load("kunit a", id, &desc);
}

static void run(u64 times, u8 bits)
{
	live.counters[0] += times;
	live.bitmap[0] |= bits;
}

static void call(u64 target)
{
	/* clang deletes a call of the hook whose value is a constant. */
	OPTIMIZER_HIDE_VAR(target);
	__llvm_profile_instrument_target(target, &live.record, 0);
}

static const struct raw_file *as_file(struct kunit *test, struct test_bytes bytes)
{
	KUNIT_ASSERT_GE(test, bytes.size, sizeof(struct raw_file));
	return bytes.data;
}

static const struct raw_file *read_file(struct kunit *test)
{
	return as_file(test, kerncov_test_read(test, FILE));
}

static const struct raw_file *member(struct kunit *test, struct test_bytes tar, const char *name)
{
	return as_file(test, kerncov_test_member(test, tar, name));
}

#define expect_counts(test, file, times, bits) do {		\
	const struct raw_file *__file = (file);			\
								\
	KUNIT_EXPECT_EQ(test, __file->counters[0], times);	\
	KUNIT_EXPECT_EQ(test, __file->bitmap[0], bits);		\
} while (0)

static void expect_dropped(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, load("a1")->lost, 1);
	KUNIT_EXPECT_FALSE(test, kerncov_test_exists(FILE));
	kerncov_test_exit(test);
}

static void profile_has_the_counts_and_no_address(struct kunit *test)
{
	static const u64 header[] = {
		0xff6c70726f667281ULL, 10, 16, 1, 0, 2, 0, 1, 7, 3, 0, 0, 0, 0, 0, 2,
	};
	const struct raw_file *file;

	load("a1");
	run(3, 0x05);
	live.counters[1] = 1ULL << 40;
	file = read_file(test);
	KUNIT_EXPECT_EQ(test, memcmp(file->header, header, sizeof(header)), 0);
	KUNIT_EXPECT_EQ(test, file->id[0], 0xa1);
	KUNIT_EXPECT_EQ(test, file->record.hash, 7);
	KUNIT_EXPECT_EQ(test, file->record.counters, 0);
	KUNIT_EXPECT_EQ(test, file->record.function, NAME_HASH);
	KUNIT_EXPECT_EQ(test, file->counters[1], 1ULL << 40);
	KUNIT_EXPECT_STREQ(test, &file->names[0], "abc");
	expect_counts(test, file, 3, 0x05);
	kerncov_test_expect_true_size(test);
}

static void profile_adds_up_over_reloads(struct kunit *test)
{
	struct kerncov_binary *binary = load("a1");

	run(3, 0x01);
	call(ADDRESS);
	kerncov_test_unload(binary, true);
	run(100, 0x80);
	expect_counts(test, read_file(test), 3, 0x01);

	load("a1");
	run(4, 0x02);
	call(ADDRESS);
	expect_counts(test, read_file(test), 7, 0x03);
	KUNIT_ASSERT_EQ(test, read_file(test)->used[0], 1);
	KUNIT_EXPECT_EQ(test, read_file(test)->values[0].value, NAME_HASH);
	KUNIT_EXPECT_EQ(test, read_file(test)->values[0].count, 2);
}

static void write_zeroes_a_profile_or_removes_it(struct kunit *test)
{
	struct kerncov_binary *binary = load("a1");

	run(3, 0x01);
	kerncov_test_write(test, FILE);
	run(2, 0x02);
	expect_counts(test, read_file(test), 2, 0x02);
	kerncov_test_unload(binary, true);
	kerncov_test_write(test, FILE);
	KUNIT_EXPECT_FALSE(test, kerncov_test_exists(FILE));
}

static void full_site_counts_what_it_drops(struct kunit *test)
{
	const long dropped = atomic_long_read(&kerncov_values_dropped);

	load("a1");
	for (u64 target = 1; target <= MAP_SLOTS + 3; target++)
		call(target);
	/* A kernel that is itself profiled may drop some meanwhile. */
	KUNIT_EXPECT_GE(test, atomic_long_read(&kerncov_values_dropped), dropped + 3);
	/* Functions of other binaries all have the name 0. */
	KUNIT_ASSERT_EQ(test, read_file(test)->used[0], 1);
	KUNIT_EXPECT_EQ(test, read_file(test)->values[0].count, MAP_SLOTS);
}

static void profiles_of_one_name_are_kept_apart(struct kunit *test)
{
	struct kerncov_binary *binary = load("a1");
	struct test_bytes tar;

	run(2, 0);
	kerncov_test_unload(binary, true);
	binary = load("a2");
	run(3, 0);
	expect_counts(test, read_file(test), 3, 0);
	tar = kerncov_test_read(test, "kerncov/snapshot.tar");
	expect_counts(test, member(test, tar, CAPTURE_BUILDS "a1/" FILE), 2, 0);
	expect_counts(test, member(test, tar, CAPTURE_BUILDS "a2/" FILE), 3, 0);
	KUNIT_EXPECT_NULL(test, kerncov_test_member(test, tar, MEMBER).data);
	kerncov_test_expect_true_size(test);

	kerncov_test_unload(binary, false);
	tar = kerncov_test_read(test, "kerncov/snapshot.tar");
	expect_counts(test, member(test, tar, MEMBER), 2, 0);
}

static void version_word_is_the_objects_own(struct kunit *test)
{
	const u64 entry_first = 10 | PROFRAW_FLAG_IR | BIT_ULL(58);

	live.versions[0] = entry_first;
	live.versions[1] = entry_first;
	desc.versions_end = live.versions + 2;
	load("a1");
	KUNIT_EXPECT_EQ(test, read_file(test)->header[PROFRAW_VERSION], entry_first);
}

static void profile_that_cannot_be_served_is_dropped(struct kunit *test)
{
	desc.versions_end = live.versions + 2;
	live.versions[0] = 10 | PROFRAW_FLAG_IR;
	live.versions[1] = 10 | PROFRAW_FLAG_IR | BIT_ULL(58);
	expect_dropped(test);

	desc.versions_end = live.versions + 1;
	live.versions[0] = 10 | PROFRAW_FLAG_BYTES;
	expect_dropped(test);
	live.versions[0] = PROFRAW_NEWEST + 1;
	expect_dropped(test);

	live.versions[0] = 10;
	desc.records_end = desc.records;
	expect_dropped(test);
}

static void window_has_bits_that_were_set_before_too(struct kunit *test)
{
	load("a1");
	run(5, 0x03);
	kerncov_test_window_start(test);
	run(2, 0x06);
	expect_counts(test, read_file(test), 7, 0x07);
	expect_counts(test, member(test, kerncov_test_window_end(test), MEMBER), 2, 0x06);
	expect_counts(test, read_file(test), 7, 0x07);
}

static void window_leaves_out_an_idle_profile(struct kunit *test)
{
	load("a1");
	run(5, 0x03);
	kerncov_test_window_start(test);
	KUNIT_EXPECT_NULL(test,
			  kerncov_test_member(test, kerncov_test_window_end(test), MEMBER).data);
}

static void window_follows_a_reloaded_profile(struct kunit *test)
{
	struct kerncov_binary *binary = load("a1");

	run(5, 0x01);
	kerncov_test_window_start(test);
	run(1, 0x02);
	kerncov_test_unload(binary, true);
	load("a1");
	run(20, 0x04);
	expect_counts(test, member(test, kerncov_test_window_end(test), MEMBER), 21, 0x06);
}

#ifdef CONFIG_KERNCOV_CRASH
static struct kerncov_entry *entry_of(struct kerncov_binary *binary)
{
	return list_first_entry(&binary->data[KERNCOV_PROFILE_SLOT], struct raw_profile,
				in_binary)->entry;
}

static void crash_keeps_a_profile_and_another_of_its_name(struct kunit *test)
{
	struct kerncov_binary *binary = load("a1");
	struct kerncov_entry *entries[2] = { entry_of(binary) };
	struct test_bytes tar;

	run(5, 0x01);
	kerncov_test_window_start(test);
	run(2, 0x02);
	expect_counts(test, member(test, kerncov_test_crash(test, entries, 1), MEMBER), 7, 0x03);

	kerncov_test_unload(binary, true);
	entries[1] = entry_of(load("a2"));
	run(3, 0x04);
	tar = kerncov_test_crash(test, entries, 2);
	expect_counts(test, member(test, tar, CAPTURE_BUILDS "a1/" FILE), 7, 0x03);
	expect_counts(test, member(test, tar, CAPTURE_BUILDS "a2/" FILE), 3, 0x04);
}
#endif

static int profile_test_init(struct kunit *test)
{
	static const char names[] = "abc";

	desc = (struct kerncov_desc){
		.version = KERNCOV_DESC_VERSION, .mode = KERNCOV_MODE_PROFRAW, .raw_version = 10,
		.records = &live.record, .records_end = &live.record + 1,
		.counters = live.counters, .counters_end = live.counters + 2,
		.bitmap = live.bitmap, .bitmap_end = live.bitmap + 1,
		.names = names, .names_end = names + strlen(names),
		.versions = live.versions, .versions_end = live.versions,
	};
	return 0;
}

static struct kunit_case profile_cases[] = {
	KUNIT_CASE(profile_has_the_counts_and_no_address),
	KUNIT_CASE(profile_adds_up_over_reloads),
	KUNIT_CASE(write_zeroes_a_profile_or_removes_it),
	KUNIT_CASE(full_site_counts_what_it_drops),
	KUNIT_CASE(profiles_of_one_name_are_kept_apart),
	KUNIT_CASE(version_word_is_the_objects_own),
	KUNIT_CASE(profile_that_cannot_be_served_is_dropped),
	KUNIT_CASE(window_has_bits_that_were_set_before_too),
	KUNIT_CASE(window_leaves_out_an_idle_profile),
	KUNIT_CASE(window_follows_a_reloaded_profile),
#ifdef CONFIG_KERNCOV_CRASH
	KUNIT_CASE(crash_keeps_a_profile_and_another_of_its_name),
#endif
	{}
};

static struct kunit_suite profile_suite = {
	.name = "kerncov-profile",
	.suite_init = kerncov_test_suite_init,
	.suite_exit = kerncov_test_suite_exit,
	.init = profile_test_init,
	.exit = kerncov_test_exit,
	.test_cases = profile_cases,
};

kunit_test_suite(profile_suite);
