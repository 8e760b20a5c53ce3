// SPDX-License-Identifier: GPL-2.0
/* KUnit tests of a region in ordinary memory, which is opened again for each made-up boot. */
#include <linux/sizes.h>

#include "../test.h"
#include "region.h"

#define SIZE		SZ_8K
#define FILE_SIZE	64

static struct kerncov_region region;
static u8 *memory;

static const char *boot(void)
{
	const char *problem;

	region = (struct kerncov_region){};
	mutex_lock(&kerncov_lock);
	problem = kerncov_region_open(&region, memory, SIZE);
	if (region.own)
		region.own->facts.partial = 0;
	mutex_unlock(&kerncov_lock);
	return problem;
}

/* Start a file of @size bytes of @letter, for a binary that is named after that. */
static struct region_block *start(char letter, size_t size)
{
	const struct kerncov_binary binary = { .name = { letter }, .id = "a1" };
	struct region_block *block;

	mutex_lock(&kerncov_lock);
	block = kerncov_region_add(&region, &binary, "", "", size, 0);
	mutex_unlock(&kerncov_lock);
	if (block)
		memset(region_data(block), letter, size);
	return block;
}

static struct region_block *store(struct kunit *test, char letter)
{
	struct region_block *block = start(letter, FILE_SIZE);

	KUNIT_ASSERT_NOT_NULL(test, block);
	kerncov_region_seal(block);
	return block;
}

/* Expect the oldest boot to have the files of exactly these @letters, and discard it. */
static void take(struct kunit *test, const char *letters, bool partial)
{
	const struct test_bytes tar = kerncov_test_previous(test, &region);
	char name[] = CAPTURE_PROFILES "?.profraw";

	KUNIT_ASSERT_NOT_NULL_MSG(test, tar.data, "%s", letters);
	for (char letter = 'a'; letter <= 'z'; letter++) {
		struct test_bytes file;

		name[strlen(CAPTURE_PROFILES)] = letter;
		file = kerncov_test_member(test, tar, name);
		KUNIT_EXPECT_EQ_MSG(test, file.size, strchr(letters, letter) ? FILE_SIZE : 0, "%c",
				    letter);
		KUNIT_EXPECT_NULL(test, memchr_inv(file.data, letter, file.size));
	}
	KUNIT_EXPECT_EQ(test, kerncov_test_manifest_has(test, tar, "partial 1"), partial);

	mutex_lock(&kerncov_lock);
	kerncov_region_forget(&region, kerncov_region_oldest(&region));
	mutex_unlock(&kerncov_lock);
}

static void expect_no_earlier_boot(struct kunit *test)
{
	KUNIT_EXPECT_NULL(test, kerncov_test_previous(test, &region).data);
}

static void garbage_is_no_earlier_boot(struct kunit *test)
{
	memset(memory, 0xa5, SIZE);
	KUNIT_ASSERT_NULL(test, boot());
	expect_no_earlier_boot(test);
	store(test, 'a');
	expect_no_earlier_boot(test);
}

static void boots_come_back_oldest_first(struct kunit *test)
{
	store(test, 'a');
	store(test, 'b');
	boot();
	boot();
	store(test, 'c');
	boot();
	take(test, "ab", false);
	store(test, 'd');
	boot();
	take(test, "c", false);
	take(test, "d", false);
	expect_no_earlier_boot(test);
}

static void full_region_overwrites_nothing(struct kunit *test)
{
	for (int i = 0; i < REGION_BOOTS; i++) {
		store(test, 'a' + i);
		boot();
	}
	KUNIT_EXPECT_NULL(test, start('x', FILE_SIZE));

	/* This boot gets the room, and remembers what it refused. */
	take(test, "a", false);
	store(test, 'y');
	boot();
	for (char letters[] = "b"; *letters < 'a' + REGION_BOOTS; ++*letters)
		take(test, letters, false);
	take(test, "y", true);
}

static void block_that_is_too_large_makes_the_capture_partial(struct kunit *test)
{
	KUNIT_EXPECT_NULL(test, start('a', SIZE));
	store(test, 'b');
	boot();
	take(test, "b", true);
}

static void unsealed_and_discarded_blocks_hide_no_others(struct kunit *test)
{
	struct region_block *discarded;

	start('a', FILE_SIZE);
	discarded = store(test, 'b');
	store(test, 'c');
	mutex_lock(&kerncov_lock);
	kerncov_region_discard(&region, discarded);
	mutex_unlock(&kerncov_lock);
	boot();
	take(test, "c", false);
}

static void damaged_block_makes_the_capture_partial(struct kunit *test)
{
	store(test, 'a');
	*(u8 *)region_data(store(test, 'b')) ^= 1;
	boot();
	take(test, "a", true);
}

static void overwritten_header_stops_all_writing(struct kunit *test)
{
	region.own->start += SZ_1M;
	KUNIT_EXPECT_NULL(test, start('a', FILE_SIZE));
	region.own->start -= SZ_1M;
	region.own->used = SZ_1M;
	KUNIT_EXPECT_NULL(test, start('a', FILE_SIZE));

	memset(memory, 0, SIZE);
	KUNIT_EXPECT_NULL(test, start('a', FILE_SIZE));
	KUNIT_EXPECT_NULL(test, memchr_inv(memory, 0, SIZE));
}

static void newer_region_is_left_alone(struct kunit *test)
{
	store(test, 'a');
	region.header->version++;
	KUNIT_EXPECT_NOT_NULL(test, boot());
	((struct region_header *)memory)->version--;
	boot();
	take(test, "a", false);
}

static int region_test_init(struct kunit *test)
{
	memory = kunit_kzalloc(test, SIZE, GFP_KERNEL);
	return memory && !boot() ? 0 : -ENOMEM;
}

static struct kunit_case region_cases[] = {
	KUNIT_CASE(garbage_is_no_earlier_boot),
	KUNIT_CASE(boots_come_back_oldest_first),
	KUNIT_CASE(full_region_overwrites_nothing),
	KUNIT_CASE(block_that_is_too_large_makes_the_capture_partial),
	KUNIT_CASE(unsealed_and_discarded_blocks_hide_no_others),
	KUNIT_CASE(damaged_block_makes_the_capture_partial),
	KUNIT_CASE(overwritten_header_stops_all_writing),
	KUNIT_CASE(newer_region_is_left_alone),
	{}
};

static struct kunit_suite region_suite = {
	.name = "kerncov-region",
	.init = region_test_init,
	.exit = kerncov_test_exit,
	.test_cases = region_cases,
};

kunit_test_suite(region_suite);
