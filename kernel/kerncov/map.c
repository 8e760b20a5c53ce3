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

#include "region.h"

/**
 * struct kerncov_entry - an entry, and what only the runtime needs
 * @list: in entries; written under kerncov_lock, and read under RCU as well
 * @rescue: copies @owner to the region
 * @owner: the unit or profile
 * @head: followed by its parts; kerncov_lock
 */
struct kerncov_entry {
	struct list_head list;
	void (*rescue)(void *owner);
	void *owner;
	struct kerncov_map_entry head;
};

/* All protected by kerncov_lock. */
static struct kerncov_map_anchor *anchor;
static LIST_HEAD(entries);		/* newest first */
static size_t bytes;
static u64 serial;

/* Set once kerncov_map_rescue() has begun. */
static bool rescuing;

/*
 * A reboot can leave the map whole, and overwrite the counters. It does overwrite
 * the first per-CPU area, which is among a boot's first allocations, unless a much
 * smaller initramfs has moved them all.
 */
static DEFINE_PER_CPU(u64, witness);

static u64 physical(const void *addr)
{
	u64 in_region = kerncov_region_physical(addr);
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
	part->sum = map_part_sum(anchor->nonce, part, index, start);
}

/**
 * kerncov_map_add() - add an entry, in the state MAP_UNLOADED
 * @head: its kind, number of parts, and fact
 * @binary: whose it is
 * @parts: by number; the first two are taken from @binary
 * @rescue: called with @owner as the kernel dies, unless a change is under way
 * @owner: the unit or profile
 *
 * Return: the entry, or NULL without memory.
 */
struct kerncov_entry *kerncov_map_add(const struct kerncov_map_entry *head,
				      const struct kerncov_binary *binary,
				      const struct kerncov_span *parts,
				      void (*rescue)(void *owner), void *owner)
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
	entry->head.sum = map_entry_sum(anchor->nonce, &entry->head);
	part = (void *)(entry + 1);
	for (unsigned int i = 0; i < head->nr_parts; i++) {
		const struct kerncov_span *span = &(i < ARRAY_SIZE(own) ? own : parts)[i];

		part->size = span->size;
		fill_part(part, i, span->start);
		part = (void *)part + map_part_bytes(part->size);
	}

	bytes += entry->head.size;
	entry->head.next = anchor->first;
	/* The entry is whole before anything leads to it. */
	smp_store_release(&anchor->first, __pa(&entry->head));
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
		WRITE_ONCE(anchor->first, entry->head.next);
	else
		WRITE_ONCE(list_prev_entry(entry, list)->head.next, entry->head.next);
	list_del_rcu(&entry->list);
	wait_for_rescue();
	bytes -= entry->head.size;
	kfree(entry);
}

/* Copy all data to the region, with no lock and no allocation. Return false if any was in flux. */
bool kerncov_map_rescue(void)
{
	const struct kerncov_entry *entry;
	bool whole = true;

	rcu_read_lock();
	/* Pairs with wait_for_rescue(). */
	smp_store_mb(rescuing, true);
	list_for_each_entry_rcu(entry, &entries, list) {
		/* Pairs with kerncov_map_set(). */
		u32 state = smp_load_acquire(&entry->head.state);

		if (state == MAP_LOADED || state == MAP_UNLOADED)
			entry->rescue(entry->owner);
		else
			whole = false;
	}
	rcu_read_unlock();
	return whole;
}

void kerncov_map_facts(void)
{
	lockdep_assert_held(&kerncov_lock);

	anchor->facts = kerncov_facts;
}

size_t kerncov_map_bytes(void)
{
	lockdep_assert_held(&kerncov_lock);

	return bytes;
}

int __init kerncov_map_init(void)
{
	anchor = (void *)__get_free_pages(GFP_KERNEL | __GFP_ZERO, get_order(MAP_ALIGN));
	if (!anchor)
		return -ENOMEM;

	anchor->magic = MAP_MAGIC;
	anchor->version = MAP_VERSION;
	anchor->has_hole = IS_ENABLED(CONFIG_X86);
	anchor->self = __pa(anchor);
	anchor->nonce = get_random_u64() ^ ktime_get_real_ns();
	per_cpu(witness, 0) = anchor->nonce;
	anchor->witness = physical(per_cpu_ptr(&witness, 0));
	anchor->first = anchor->self;
	anchor->facts = kerncov_facts;
	anchor->sum = map_anchor_sum(anchor);
	return 0;
}

/* No entry is left. */
void kerncov_map_exit(void)
{
	if (!anchor)
		return;
	memzero_explicit(anchor, sizeof(*anchor));
	free_pages((unsigned long)anchor, get_order(MAP_ALIGN));
	anchor = NULL;
}
