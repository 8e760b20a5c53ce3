// SPDX-License-Identifier: GPL-2.0
/*
 * Keep the map of kerncov_map.h true.
 *
 * The kernel can die between any two stores, so each change takes effect with a
 * single one: a link, or an entry's state.
 */
#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/random.h>
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/vmalloc.h>

#include "map.h"
#include "region.h"

struct kerncov_map_anchor *kerncov_map_anchor;

/* All protected by kerncov_lock. */
static LIST_HEAD(entries);		/* newest first */
static size_t bytes;
static size_t nr_to_rescue;
static u64 serial;

/* Set once kerncov_map_rescue() has begun. */
static bool rescuing;

/*
 * A reboot can leave the map whole, and overwrite the counters. It does overwrite
 * the first per-CPU area, which is among a boot's first allocations, unless a much
 * smaller initramfs has moved them all.
 */
static DEFINE_PER_CPU(u64, canary);

static u64 physical(const void *addr)
{
	u64 in_region = kerncov_reserved_physical(addr);
	struct page *page;

	if (in_region)
		return in_region;
	if (virt_addr_valid(addr))
		return __pa(addr);
	page = vmalloc_to_page(addr);
	return page ? PFN_PHYS(page_to_pfn(page)) + offset_in_page(addr) : 0;
}

static void fill_part(struct kerncov_map_part *part, unsigned int index, const void *start)
{
	const void *at = start, *end = start + part->size;
	u64 *page = part->pages;

	*page = 0;
	for (; start && at < end; at = PTR_ALIGN(at + 1, MAP_PAGE))
		*page++ = physical(at);
	part->sum = map_part_sum(kerncov_map_anchor->nonce, part, index, start);
}

/**
 * kerncov_map_add() - add an entry, in the state MAP_UNLOADED
 * @head: its kind, number of parts, and fact
 * @binary: whose it is
 * @parts: by number; the first two are taken from @binary
 * @rescue: called with @owner as the kernel dies, unless a change is under way; or NULL
 * @owner: the format's own record
 *
 * Return: the entry, or NULL without memory.
 */
struct kerncov_entry *kerncov_map_add(const struct kerncov_map_entry *head,
				      const struct kerncov_binary *binary,
				      const struct kerncov_span *parts, kerncov_rescue_t *rescue,
				      const void *owner)
{
	const struct kerncov_span own[] = {
		[MAP_NAME] = { binary->name, strlen(binary->name) },
		[MAP_ID] = { binary->id, strlen(binary->id) },
	};
	struct kerncov_map_part *part;
	struct kerncov_entry *entry;
	size_t size = 0;

	lockdep_assert_held(&kerncov_lock);

	for (unsigned int i = 0; i < head->nr_parts; i++)
		size += map_part_bytes((i < ARRAY_SIZE(own) ? own : parts)[i].size);
	entry = kzalloc(sizeof(*entry) + size, GFP_KERNEL | __GFP_NOWARN);
	if (!entry)
		return NULL;

	entry->rescue = rescue;
	entry->owner = owner;
	entry->head = *head;
	entry->head.state = MAP_UNLOADED;
	entry->head.serial = ++serial;
	entry->head.size = sizeof(*head) + size;
	entry->head.sum = map_entry_sum(kerncov_map_anchor->nonce, &entry->head);
	part = (void *)(entry + 1);
	for (unsigned int i = 0; i < head->nr_parts; i++) {
		const struct kerncov_span *span = &(i < ARRAY_SIZE(own) ? own : parts)[i];

		if (i < ARRAY_SIZE(entry->constants))
			entry->constants[i] = span->start;
		part->size = span->size;
		fill_part(part, i, span->start);
		part = (void *)part + map_part_bytes(part->size);
	}

	bytes += entry->head.size;
	nr_to_rescue += !!rescue;
	entry->head.next = kerncov_map_anchor->first;
	/* The entry is whole before anything leads to it. */
	smp_store_release(&kerncov_map_anchor->first, __pa(&entry->head));
	list_add_rcu(&entry->list, &entries);
	return entry;
}

/* Note that a part has moved. The entry's state must be one in which the part means nothing. */
void kerncov_map_point(struct kerncov_entry *entry, unsigned int index, const void *start)
{
	struct kerncov_map_part *part = (void *)(entry + 1);

	lockdep_assert_held(&kerncov_lock);

	for (unsigned int i = 0; i < index; i++)
		part = (void *)part + map_part_bytes(part->size);
	fill_part(part, index, start);
}

/* A rescue on an orderly reboot runs beside other tasks. It waits for none, so they wait for it. */
static void wait_for_rescue(void)
{
	/* Pairs with kerncov_map_rescue(): it sees the change, or this sees it. */
	smp_mb();
	if (unlikely(READ_ONCE(rescuing)))
		synchronize_rcu();
}

/* After this, a rescue no longer acts on the old state. It may sleep. */
void kerncov_map_set(struct kerncov_entry *entry, u32 state)
{
	lockdep_assert_held(&kerncov_lock);

	/* What the new state promises is in memory first. */
	smp_store_release(&entry->head.state, state);
	wait_for_rescue();
}

void kerncov_map_remove(struct kerncov_entry *entry)
{
	lockdep_assert_held(&kerncov_lock);

	if (list_is_first(&entry->list, &entries))
		WRITE_ONCE(kerncov_map_anchor->first, entry->head.next);
	else
		WRITE_ONCE(list_prev_entry(entry, list)->head.next, entry->head.next);
	list_del_rcu(&entry->list);
	wait_for_rescue();
	bytes -= entry->head.size;
	nr_to_rescue -= !!entry->rescue;
	kfree(entry);
}

/* What kills a kernel may have written over its memory first, and a table steers the rescue. */
static bool is_intact(const struct kerncov_entry *entry)
{
	const struct kerncov_map_part *part = (const void *)(entry + 1);
	const void *end = (const void *)&entry->head + entry->head.size;
	const u64 nonce = kerncov_map_anchor->nonce;

	if (entry->head.sum != map_entry_sum(nonce, &entry->head))
		return false;
	for (unsigned int i = 0; i < ARRAY_SIZE(entry->constants); i++) {
		const void *next = (const void *)part + map_part_bytes(part->size);

		if (next > end || part->sum != map_part_sum(nonce, part, i, entry->constants[i]))
			return false;
		part = next;
	}
	return true;
}

/* Copy one entry's counts to @region. Return false if they are in flux, or it is damaged. */
bool kerncov_entry_rescue(const struct kerncov_entry *entry, struct kerncov_region *region)
{
	/* Pairs with kerncov_map_set(). */
	const u32 state = smp_load_acquire(&entry->head.state);

	if ((state != MAP_LOADED && state != MAP_UNLOADED) || !is_intact(entry))
		return false;
	if (entry->rescue)
		entry->rescue(region, entry->owner);
	return true;
}

/* Copy all counts to @region, with no lock and no allocation. Return false if any is left out. */
bool kerncov_map_rescue(struct kerncov_region *region)
{
	const struct kerncov_entry *entry;
	bool whole = true;

	rcu_read_lock();
	/* Pairs with wait_for_rescue(). */
	smp_store_mb(rescuing, true);
	list_for_each_entry_rcu(entry, &entries, list)
		whole &= kerncov_entry_rescue(entry, region);
	rcu_read_unlock();
	return whole;
}

/* Whether any counts are outside the region. */
bool kerncov_map_needs_rescue(void)
{
	lockdep_assert_held(&kerncov_lock);

	return nr_to_rescue;
}

size_t kerncov_map_bytes(void)
{
	lockdep_assert_held(&kerncov_lock);

	return bytes;
}

int __init kerncov_map_init(void)
{
	struct kerncov_map_anchor *anchor;

	anchor = (void *)__get_free_pages(GFP_KERNEL | __GFP_ZERO, get_order(MAP_ALIGN));
	if (!anchor)
		return -ENOMEM;

	anchor->magic = MAP_MAGIC;
	anchor->version = MAP_VERSION;
	anchor->has_hole = IS_ENABLED(CONFIG_X86);
	anchor->self = __pa(anchor);
	anchor->nonce = get_random_u64() ^ ktime_get_real_ns();
	per_cpu(canary, 0) = anchor->nonce;
	anchor->canary = physical(per_cpu_ptr(&canary, 0));
	anchor->first = anchor->self;
	anchor->facts = kerncov_facts;
	anchor->sum = map_anchor_sum(anchor);
	kerncov_map_anchor = anchor;
	return 0;
}

/* No entry is left. */
void kerncov_map_exit(void)
{
	if (!kerncov_map_anchor)
		return;
	memzero_explicit(kerncov_map_anchor, sizeof(*kerncov_map_anchor));
	free_pages((unsigned long)kerncov_map_anchor, get_order(MAP_ALIGN));
	kerncov_map_anchor = NULL;
}
