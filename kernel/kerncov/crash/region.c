// SPDX-License-Identifier: GPL-2.0
/* Hand out the room of a region, and read what earlier boots left there. */
#include <linux/random.h>
#include <linux/rcupdate.h>

#include "region.h"

#define for_each_boot(boot, region) \
	for (typeof(&(region)->header->boots[0]) boot = (region)->header->boots; \
	     (boot) < (region)->header->boots + REGION_BOOTS; (boot)++)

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

static bool is_sound_boot(const struct kerncov_region *region, const struct region_boot *boot)
{
	return boot->sum == boot_sum(boot) && boot->start >= sizeof(*region->header) &&
	       boot->start < region->size && IS_ALIGNED(boot->used, sizeof(u64));
}

static bool holds_data(const struct kerncov_region *region, const struct region_boot *boot)
{
	return boot->serial && is_sound_boot(region, boot) && boot->used;
}

/* The end of what is both in @boot's stretch and in the region, which may have shrunk. */
static u64 boot_end(const struct kerncov_region *region, const struct region_boot *boot)
{
	return boot->start + min(boot->used, region->size - boot->start);
}

/* Take the widest gap between earlier boots' stretches. */
static void choose_stretch(struct kerncov_region *region)
{
	struct region_boot *vacant = NULL;
	u64 serial = 0, best = 0, widest = 0;

	lockdep_assert_held(&kerncov_lock);
	lockdep_assert_held(&kerncov_data_lock);

	for_each_boot(boot, region) {
		u64 start = holds_data(region, boot) ? boot_end(region, boot) :
						       sizeof(*region->header);
		u64 stop = region->size;

		for_each_boot(other, region) {
			if (holds_data(region, other) && boot_end(region, other) > start)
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
		pr_warn("the reserved RAM is full; read and discard kerncov/previous.tar\n");
		return;
	}

	*vacant = (struct region_boot){
		.serial = serial + 1, .nonce = get_random_u64(), .start = best,
		.incomplete = !!atomic_long_read(&region->refused), .facts = kerncov_facts,
	};
	vacant->sum = boot_sum(vacant);
	region->room = widest;
	/* Pairs with kerncov_region_own(). */
	smp_store_release(&region->own, vacant);
}

/* This boot's stretch, or NULL if it has none or something else has written over the header. */
struct region_boot *kerncov_region_own(const struct kerncov_region *region)
{
	/* Pairs with choose_stretch(). */
	struct region_boot *boot = smp_load_acquire(&region->own);

	if (!boot || region->header->magic != REGION_MAGIC || boot->sum != boot_sum(boot))
		return NULL;
	return boot;
}

/* A rescue may call this beside any other task. */
static void *take_room(struct kerncov_region *region, struct region_boot *boot, u64 bytes)
{
	u64 used;

	do {
		used = READ_ONCE(boot->used);
		if (used > region->room || bytes > region->room - used) {
			WRITE_ONCE(boot->incomplete, 1);
			return NULL;
		}
	} while (cmpxchg(&boot->used, used, used + bytes) != used);
	return (void *)region->header + boot->start + used;
}

/**
 * kerncov_region_add() - start a block, with no lock and no allocation
 * @region: where
 * @binary: its owner
 * @path: of the file, or "" if it is named after @binary
 * @link: the target of a link that goes with it, or ""
 * @data_size: of the file
 * @spare_size: a multiple of 8; they are zeroed
 *
 * Return: the block, for the caller to fill and seal, or NULL.
 */
struct region_block *kerncov_region_add(struct kerncov_region *region,
					const struct kerncov_binary *binary, const char *path,
					const char *link, size_t data_size, size_t spare_size)
{
	struct region_block head = {
		.discarded = 1, .data_size = data_size, .spare_size = spare_size,
		.path_size = strlen(path) + 1, .link_size = strlen(link) + 1,
	}, *block;
	struct region_boot *boot = kerncov_region_own(region);

	lockdep_assert(lockdep_is_held(&kerncov_lock) || rcu_read_lock_held());

	if (!region->header)
		return NULL;
	head.size = region_data_at(&head) + ALIGN(data_size, sizeof(u64)) + spare_size;
	block = boot ? take_room(region, boot, head.size) : NULL;
	if (!block) {
		atomic_long_inc(&region->refused);
		pr_warn_ratelimited("%s: the reserved RAM is too small for %llu more bytes, which will not outlive a reboot\n",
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
void kerncov_region_discard(struct kerncov_region *region, struct region_block *block)
{
	struct region_boot *boot = kerncov_region_own(region);
	u64 at;

	lockdep_assert_held(&kerncov_lock);

	if (!boot)
		return;
	at = (void *)block - (void *)region->header - boot->start;
	WRITE_ONCE(block->discarded, 1);
	cmpxchg(&boot->used, at + block->size, at);
}

static bool ends_in_nul(const char *text, size_t size)
{
	return size && !text[size - 1];
}

/* @block lies inside the region. Check what a reader relies on. */
static bool is_sound(u64 nonce, const struct region_block *block)
{
	return block->live_at <= block->data_size &&
	       block->live_size <= block->data_size - block->live_at &&
	       block->spare_size <= block->live_size &&
	       ends_in_nul(region_path(block), block->path_size) &&
	       ends_in_nul(region_link(block), block->link_size) &&
	       ends_in_nul(block->name, sizeof(block->name)) &&
	       ends_in_nul(block->id, sizeof(block->id)) && block->sum == block_sum(nonce, block);
}

/* The block of @boot at *@at, which then moves on. NULL at the end, or at one that is damaged. */
const struct region_block *kerncov_region_next(const struct kerncov_region *region,
					       const struct region_boot *boot, u64 *at)
{
	const struct region_block *block = (void *)region->header + boot->start + *at;
	const u64 left = boot_end(region, boot) - boot->start - *at;

	kerncov_assert_either_lock();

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
struct region_boot *kerncov_region_oldest(const struct kerncov_region *region)
{
	struct region_boot *oldest = NULL;

	kerncov_assert_either_lock();

	for_each_boot(boot, region) {
		if (boot != region->own && holds_data(region, boot) &&
		    (!oldest || boot->serial < oldest->serial))
			oldest = boot;
	}
	return oldest;
}

/* Discard an earlier boot's data. If this boot has stored nothing yet, it gets the room. */
void kerncov_region_forget(struct kerncov_region *region, struct region_boot *boot)
{
	struct region_boot *own = region->own;

	lockdep_assert_held(&kerncov_lock);

	mutex_lock(&kerncov_data_lock);
	boot->serial = 0;
	if (own && !own->used) {
		WRITE_ONCE(region->own, NULL);
		/* A rescue may be using it. */
		synchronize_rcu();
		if (own->used)
			WRITE_ONCE(region->own, own);
		else
			own->serial = 0;
	}
	if (!region->own)
		choose_stretch(region);
	mutex_unlock(&kerncov_data_lock);
}

/**
 * kerncov_region_open() - keep what earlier boots left in a region, and take a stretch of the rest
 * @region: zeroed
 * @memory: its start
 * @size: in bytes
 *
 * Return: NULL, or why the memory cannot be used.
 */
const char *kerncov_region_open(struct kerncov_region *region, void *memory, u64 size)
{
	struct region_header *header = memory;

	lockdep_assert_held(&kerncov_lock);

	if (size < 2 * sizeof(*header))
		return "it is too small";
	if (header->magic != REGION_MAGIC) {
		pr_info("the reserved RAM holds no earlier data, as after a cold boot\n");
		*header = (struct region_header){ REGION_MAGIC, REGION_VERSION };
	}
	if (READ_ONCE(header->magic) != REGION_MAGIC || header->version > REGION_VERSION)
		return "it is not RAM, or holds a newer kerncov's data";
	/* Each version only adds to what a block may be. */
	header->version = REGION_VERSION;

	mutex_lock(&kerncov_data_lock);
	region->header = header;
	region->size = size;
	for_each_boot(boot, region) {
		if (holds_data(region, boot))
			continue;
		if (boot->serial && !is_sound_boot(region, boot))
			pr_warn("an earlier boot's data in the reserved RAM is damaged, and is lost\n");
		boot->serial = 0;
	}
	choose_stretch(region);
	mutex_unlock(&kerncov_data_lock);
	return NULL;
}

/* Give up this boot's stretch. Its counts have been discarded, and no rescue can run. */
void kerncov_region_close(struct kerncov_region *region)
{
	struct region_boot *own = kerncov_region_own(region);

	if (own)
		own->serial = 0;
	*region = (struct kerncov_region){};
}
