// SPDX-License-Identifier: GPL-2.0
/* Find the region of region.h, and hand out its room. */
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/kmsg_dump.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/seq_file.h>

#include "region.h"

static char *region;
module_param(region, charp, 0444);
MODULE_PARM_DESC(region, "Reserved RAM that outlives a reboot: a reserve_mem= NAME, or SIZE@ADDR");

/* Constant after start-up. @header is NULL without a region. */
static struct region_header *header;
static phys_addr_t base, size;

/* This boot's stretch, or NULL, and its most bytes. Written under both locks, while unused. */
static struct region_boot *own;
static u64 room;

static atomic_long_t refused;
static atomic_t rescued;

#define for_each_boot(boot) \
	for (typeof(own) boot = header->boots; (boot) < header->boots + REGION_BOOTS; \
	     (boot)++)

static u64 boot_sum(const struct region_boot *boot)
{
	return map_sum(REGION_MAGIC, boot, offsetof(struct region_boot, sum));
}

static u64 block_sum(u64 nonce, const struct region_block *block)
{
	const void *live = region_data(block) + block->live_at, *first = &block->size;

	return map_sum(map_sum(nonce, first, live - first), live + block->live_size,
		       block->data_size - block->live_at - block->live_size);
}

/* The end of what is both in @boot's stretch and in the region, which may have shrunk. */
static u64 boot_end(const struct region_boot *boot)
{
	return boot->start + min(boot->used, size - boot->start);
}

/* Take the widest gap between earlier boots' stretches. */
static void choose_stretch(void)
{
	struct region_boot *vacant = NULL;
	u64 serial = 0, best = 0, widest = 0;

	for_each_boot(boot) {
		u64 start = boot->serial ? boot_end(boot) : sizeof(*header), stop = size;

		for_each_boot(other) {
			if (other->serial && boot_end(other) > start)
				stop = min(stop, max(other->start, start));
		}
		if (stop - start > widest) {
			best = start;
			widest = stop - start;
		}
		serial = max(serial, boot->serial);
		if (!boot->serial)
			vacant = boot;
	}
	if (!vacant || !widest) {
		pr_warn("the region is full; read and discard kerncov/previous.tar\n");
		return;
	}

	*vacant = (struct region_boot){
		.serial = serial + 1, .nonce = get_random_u64(), .start = best,
		.facts = kerncov_facts,
	};
	vacant->sum = boot_sum(vacant);
	room = widest;
	/* Pairs with kerncov_region_add(). */
	smp_store_release(&own, vacant);
}

/* A rescue may call this beside any other task. */
static void *take_room(struct region_boot *boot, u64 bytes)
{
	u64 used;

	do {
		used = READ_ONCE(boot->used);
		if (bytes > room - used) {
			WRITE_ONCE(boot->incomplete, 1);
			return NULL;
		}
	} while (cmpxchg(&boot->used, used, used + bytes) != used);
	return (void *)header + boot->start + used;
}

/**
 * kerncov_region_add() - start a block, with no lock and no allocation
 * @binary: its owner
 * @path: of a .gcda file, or "" for a raw profile
 * @link: the target of its .gcno link, or ""
 * @data_size: of the file
 * @spare_size: a multiple of 8; they are zeroed
 *
 * Return: the block, for the caller to fill and seal, or NULL.
 */
struct region_block *kerncov_region_add(const struct kerncov_binary *binary, const char *path,
					const char *link, size_t data_size, size_t spare_size)
{
	struct region_block head = {
		.discarded = 1, .data_size = data_size, .spare_size = spare_size,
		.path_size = strlen(path) + 1, .link_size = strlen(link) + 1,
	}, *block;
	/* Pairs with choose_stretch(). */
	struct region_boot *boot = smp_load_acquire(&own);

	if (!header)
		return NULL;
	head.size = region_data_at(&head) + ALIGN(data_size, sizeof(u64)) + spare_size;
	block = boot ? take_room(boot, head.size) : NULL;
	if (!block) {
		atomic_long_inc(&refused);
		pr_warn_ratelimited("%s: the region is too small for %llu more bytes, which will not outlive a reboot\n",
				    binary->name, head.size);
		return NULL;
	}

	strscpy(head.name, binary->name, sizeof(head.name));
	strscpy(head.id, binary->id, sizeof(head.id));
	head.sum = boot->nonce;
	*block = head;
	memcpy(block + 1, path, head.path_size);
	memcpy((void *)(block + 1) + head.path_size, link, head.link_size);
	memset(region_spare(block), 0, spare_size);
	return block;
}

/* Until this, the block's sum is only the nonce that it starts from. */
void kerncov_region_seal(struct region_block *block)
{
	WRITE_ONCE(block->sum, block_sum(block->sum, block));
	/* The block is whole before it counts. */
	smp_store_release(&block->discarded, 0);
}

/* Only the last block's room can be used again. */
void kerncov_region_discard(struct region_block *block)
{
	const u64 at = (void *)block - (void *)header - own->start;

	lockdep_assert_held(&kerncov_lock);

	WRITE_ONCE(block->discarded, 1);
	cmpxchg(&own->used, at + block->size, at);
}

/* Say so early if @bytes would not fit at a panic, when nobody may see the message. */
void kerncov_region_expect(size_t bytes)
{
	static bool told;	/* protected by kerncov_lock */

	lockdep_assert_held(&kerncov_lock);

	if (!header || told || (own && bytes <= room - own->used))
		return;
	told = true;
	pr_warn("the region may be too small for the gcov counts; it needs the size of snapshot.tar\n");
}

static bool ends_in_nul(const char *text, size_t size)
{
	return size && !text[size - 1];
}

/* @block lies inside the region. Check what a reader relies on. */
static bool is_sound(u64 nonce, const struct region_block *block)
{
	const char *path = (const char *)(block + 1);

	return block->live_at <= block->data_size &&
	       block->live_size <= block->data_size - block->live_at &&
	       block->spare_size <= block->live_size && ends_in_nul(path, block->path_size) &&
	       ends_in_nul(path + block->path_size, block->link_size) &&
	       ends_in_nul(block->name, sizeof(block->name)) &&
	       ends_in_nul(block->id, sizeof(block->id)) && block->sum == block_sum(nonce, block);
}

/* The block of @boot at *@at, which then moves on. NULL at the end, or at one that is damaged. */
const struct region_block *kerncov_region_next(const struct region_boot *boot, u64 *at)
{
	const struct region_block *block = (void *)header + boot->start + *at;
	const u64 left = boot_end(boot) - boot->start - *at;

	if (left < sizeof(*block) || block->size > left || block->data_size > left ||
	    block->size != (void *)region_spare(block) + block->spare_size - (void *)block)
		return NULL;
	/* One that was never sealed must not hide those after it. */
	if (!(block->discarded && block->sum == boot->nonce) && !is_sound(boot->nonce, block))
		return NULL;
	*at += block->size;
	return block;
}

/* The earliest boot whose data has not been discarded, or NULL. */
struct region_boot *kerncov_region_oldest(void)
{
	struct region_boot *oldest = NULL;

	lockdep_assert(lockdep_is_held(&kerncov_lock) || lockdep_is_held(&kerncov_data_lock));

	for_each_boot(boot) {
		if (boot->serial && boot != own && (!oldest || boot->serial < oldest->serial))
			oldest = boot;
	}
	return oldest;
}

/* Discard an earlier boot's data. If this boot has stored nothing yet, it gets the room. */
void kerncov_region_forget(struct region_boot *boot)
{
	lockdep_assert_held(&kerncov_lock);

	mutex_lock(&kerncov_data_lock);
	boot->serial = 0;
	if (own && !own->used) {
		boot = own;
		WRITE_ONCE(own, NULL);
		/* A rescue may be using it. */
		synchronize_rcu();
		if (boot->used)
			WRITE_ONCE(own, boot);
		else
			boot->serial = 0;
	}
	if (!own) {
		choose_stretch();
		if (own)
			own->incomplete = !!atomic_long_read(&refused);
	}
	mutex_unlock(&kerncov_data_lock);
	kerncov_snapshot_resize();
}

/* The physical address of @addr, or 0 if it is not in the region. */
u64 kerncov_region_physical(const void *addr)
{
	const u64 offset = addr - (const void *)header;

	return header && offset < size ? base + offset : 0;
}

/* @outside tells whether any counts are not in the region. */
void kerncov_region_facts(bool outside)
{
	lockdep_assert_held(&kerncov_lock);

	if (!own || atomic_read(&rescued))
		return;
	own->facts = kerncov_facts;
	WRITE_ONCE(own->outside, outside);
}

void kerncov_region_stats(struct seq_file *seq)
{
	lockdep_assert_held(&kerncov_lock);

	seq_printf(seq, "region_bytes %llu\n", header ? (u64)size : 0);
	seq_printf(seq, "region_free %llu\n", own ? room - own->used : 0);
	seq_printf(seq, "region_refused %ld\n", atomic_long_read(&refused));
}

/* A dumper runs at a panic, and at a reboot after the drivers have shut down. */
static void rescue(struct kmsg_dumper *dumper, kerncov_dump_detail detail)
{
	struct region_boot *boot;

	if (kerncov_dump_reason(detail) == KMSG_DUMP_OOPS)
		return;
	rcu_read_lock();
	boot = READ_ONCE(own);
	if (boot && !atomic_xchg(&rescued, 1) && kerncov_map_rescue())
		WRITE_ONCE(boot->outside, 0);
	rcu_read_unlock();
}

static struct kmsg_dumper dumper = { .dump = rescue, .max_reason = KMSG_DUMP_SHUTDOWN };

/* Return NULL, or why there is no region. */
static const char * __init find_region(void)
{
	char *rest;

	if (!strchr(region, '@'))
		return reserve_mem_find_by_name(region, &base, &size) ? NULL :
		       "no reserve_mem= has that name";

	size = memparse(region, &rest);
	if (*rest == '@')
		base = memparse(rest + 1, &rest);
	if (*rest || !base || !size || base + size < base || !IS_ALIGNED(base | size, sizeof(u64)))
		return "give SIZE@ADDR, both multiples of 8";
	if (region_intersects(base, size, IORESOURCE_SYSTEM_RAM, IORES_DESC_NONE) !=
	    REGION_DISJOINT)
		return "the kernel uses that memory; reserve it with memmap=SIZE$ADDR";
	return NULL;
}

static const char * __init map_region(void)
{
	struct region_header *found;

	if (size < 2 * sizeof(*found))
		return "it is too small";
	found = memremap(base, size, MEMREMAP_WB);
	if (!found)
		return "it cannot be mapped";

	if (found->magic != REGION_MAGIC) {
		pr_info("the region holds no earlier data, as after a cold boot\n");
		*found = (struct region_header){ REGION_MAGIC, REGION_VERSION };
	}
	if (READ_ONCE(found->magic) != REGION_MAGIC || found->version != REGION_VERSION) {
		memunmap(found);
		return "it is not RAM, or holds a newer kerncov's data";
	}
	header = found;
	return NULL;
}

/* Without a region, ordinary counting goes on. */
void __init kerncov_region_init(struct dentry *dir)
{
	const char *problem;

	if (!region)
		return;
	problem = find_region() ?: map_region();
	if (problem) {
		pr_err("cannot use the region %s: %s\n", region, problem);
		return;
	}

	mutex_lock(&kerncov_lock);
	for_each_boot(boot) {
		bool sound = boot->sum == boot_sum(boot) && boot->start >= sizeof(*header) &&
			     boot->start < size && IS_ALIGNED(boot->used, sizeof(u64));

		if (boot->serial && !sound)
			pr_warn("an earlier boot's data in the region is damaged, and is lost\n");
		if (!sound || !boot->used)
			boot->serial = 0;
	}
	choose_stretch();
	kerncov_previous_offer(dir);
	mutex_unlock(&kerncov_lock);

	kmsg_dump_register(&dumper);
}

/* This boot's counts have been discarded. */
void kerncov_region_exit(void)
{
	if (!header)
		return;
	kmsg_dump_unregister(&dumper);
	if (own)
		own->serial = 0;
	own = NULL;
	memunmap(header);
	header = NULL;
}
