// SPDX-License-Identifier: GPL-2.0
/* KUnit tests that read the map as the reader of a dump does: by physical addresses alone. */
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "../test.h"
#include "map.h"

#define LIVE_SIZE	(2 * MAP_PAGE + 100)

static const struct kerncov_binary binary = { .name = "kunit a", .id = "a1" };
static struct kerncov_entry *entries[3];
static char table[sizeof("table")];
static unsigned int rescues;
static u8 *live;

static void count_rescue(struct kerncov_region *region, const void *owner)
{
	rescues++;
}

/* The entry's fact is its place in entries[], with a mark that no real entry has. */
static struct kerncov_entry *add(struct kunit *test, unsigned int place)
{
	const struct kerncov_map_entry head = { .nr_parts = MAP_LIVE + 1, .fact = ~(u64)place };
	const struct kerncov_span parts[] = {
		[MAP_TABLE] = { table, sizeof(table) },
		[MAP_LINK] = { "", 0 },
		[MAP_LIVE] = { NULL, LIVE_SIZE },
	};

	mutex_lock(&kerncov_lock);
	entries[place] = kerncov_map_add(&head, &binary, parts, count_rescue, NULL);
	mutex_unlock(&kerncov_lock);
	KUNIT_ASSERT_NOT_NULL(test, entries[place]);
	return entries[place];
}

static void remove(unsigned int place)
{
	mutex_lock(&kerncov_lock);
	if (entries[place])
		kerncov_map_remove(entries[place]);
	entries[place] = NULL;
	mutex_unlock(&kerncov_lock);
}

/* One octal digit for each of our entries on the chain, which is its place plus one. */
static unsigned int chain(struct kunit *test)
{
	const struct kerncov_map_anchor *anchor = kerncov_map_anchor;
	const struct kerncov_map_entry *head;
	unsigned int digits = 0;

	mutex_lock(&kerncov_lock);
	KUNIT_EXPECT_EQ(test, anchor->self % MAP_ALIGN, 0);
	KUNIT_EXPECT_EQ(test, anchor->sum, map_anchor_sum(anchor));
	for (u64 at = anchor->first; at != anchor->self; at = head->next) {
		head = __va(at);
		KUNIT_EXPECT_EQ(test, head->sum, map_entry_sum(anchor->nonce, head));
		if (~head->fact < ARRAY_SIZE(entries))
			digits = digits * 8 + ~head->fact + 1;
	}
	mutex_unlock(&kerncov_lock);
	return digits;
}

static const struct kerncov_map_part *part_of(const struct kerncov_entry *entry, unsigned int index)
{
	const struct kerncov_map_part *part = (const void *)(entry + 1);

	while (index--)
		part = (const void *)part + map_part_bytes(part->size);
	return part;
}

static bool part_holds(const struct kerncov_map_part *part, const void *data)
{
	const u64 *page = part->pages;

	for (size_t done = 0, step; done < part->size; done += step, page++) {
		step = min_t(size_t, part->size - done, MAP_PAGE - *page % MAP_PAGE);
		if (!*page || memcmp(__va(*page), data + done, step))
			return false;
	}
	return true;
}

static void chain_follows_additions_and_removals(struct kunit *test)
{
	for (unsigned int place = 0; place < ARRAY_SIZE(entries); place++)
		add(test, place);
	KUNIT_EXPECT_EQ(test, chain(test), 0321);
	remove(1);
	KUNIT_EXPECT_EQ(test, chain(test), 031);
	remove(2);
	KUNIT_EXPECT_EQ(test, chain(test), 01);
	remove(0);
	KUNIT_EXPECT_EQ(test, chain(test), 0);
}

static void parts_lead_to_their_bytes_across_pages(struct kunit *test)
{
	struct kerncov_entry *entry = add(test, 0);
	const struct kerncov_map_part *part = part_of(entry, MAP_LIVE);
	/* From here the part lies in four pages, the most that its size allows. */
	u8 *start = live + MAP_PAGE - 1;

	KUNIT_EXPECT_TRUE(test, part_holds(part_of(entry, MAP_NAME), "kunit a"));
	KUNIT_EXPECT_TRUE(test, part_holds(part_of(entry, MAP_TABLE), "table"));
	KUNIT_EXPECT_EQ(test, part->pages[0], 0);

	for (size_t i = 0; i < LIVE_SIZE; i++)
		start[i] = i % 251;
	mutex_lock(&kerncov_lock);
	kerncov_map_point(entry, MAP_LIVE, start);
	mutex_unlock(&kerncov_lock);
	KUNIT_EXPECT_EQ(test, part->size, LIVE_SIZE);
	KUNIT_EXPECT_TRUE(test, part_holds(part, start));
	KUNIT_EXPECT_EQ(test, part->sum,
			map_part_sum(kerncov_map_anchor->nonce, part, MAP_LIVE, NULL));
}

static bool is_rescued_in(struct kerncov_entry *entry, u32 state)
{
	mutex_lock(&kerncov_lock);
	kerncov_map_set(entry, state);
	mutex_unlock(&kerncov_lock);
	return kerncov_entry_rescue(entry, NULL);
}

static void rescue_passes_over_an_entry_in_flux(struct kunit *test)
{
	struct kerncov_entry *entry = add(test, 0);

	KUNIT_EXPECT_FALSE(test, is_rescued_in(entry, MAP_BUSY));
	KUNIT_EXPECT_FALSE(test, is_rescued_in(entry, MAP_MOVING));
	KUNIT_EXPECT_EQ(test, rescues, 0);
	KUNIT_EXPECT_TRUE(test, is_rescued_in(entry, MAP_LOADED));
	KUNIT_EXPECT_TRUE(test, is_rescued_in(entry, MAP_UNLOADED));
	KUNIT_EXPECT_EQ(test, rescues, 2);
}

static void rescue_passes_over_a_damaged_entry(struct kunit *test)
{
	struct kerncov_entry *entry = add(test, 0);
	u8 *const victims[] = {
		table, (u8 *)&entry->head.size, (u8 *)&part_of(entry, MAP_TABLE)->size + 3,
	};

	for (size_t i = 0; i < ARRAY_SIZE(victims); i++) {
		*victims[i] ^= 0x40;
		KUNIT_EXPECT_FALSE(test, kerncov_entry_rescue(entry, NULL));
		*victims[i] ^= 0x40;
	}
	KUNIT_EXPECT_EQ(test, rescues, 0);
	KUNIT_EXPECT_TRUE(test, kerncov_entry_rescue(entry, NULL));
}

static int map_test_init(struct kunit *test)
{
	strscpy(table, "table", sizeof(table));
	rescues = 0;
	live = vmalloc(LIVE_SIZE + MAP_PAGE);
	return live ? 0 : -ENOMEM;
}

static void map_test_exit(struct kunit *test)
{
	for (unsigned int place = 0; place < ARRAY_SIZE(entries); place++)
		remove(place);
	vfree(live);
}

static struct kunit_case map_cases[] = {
	KUNIT_CASE(chain_follows_additions_and_removals),
	KUNIT_CASE(parts_lead_to_their_bytes_across_pages),
	KUNIT_CASE(rescue_passes_over_an_entry_in_flux),
	KUNIT_CASE(rescue_passes_over_a_damaged_entry),
	{}
};

static struct kunit_suite map_suite = {
	.name = "kerncov-map",
	.init = map_test_init,
	.exit = map_test_exit,
	.test_cases = map_cases,
};

kunit_test_suite(map_suite);
