/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The region: reserved RAM that outlives a warm reboot. After its header, each
 * boot has one stretch of blocks. Later releases must read this layout.
 */
#ifndef _KERNCOV_REGION_H
#define _KERNCOV_REGION_H

#include "../core.h"

#define REGION_MAGIC	0x6e6765727663e9abULL
#define REGION_VERSION	2
#define REGION_BOOTS	8
#define REGION_GROUP	2	/* the first */

/**
 * struct region_boot - one boot's stretch
 * @serial: higher than that of earlier boots; 0 if there is none here
 * @nonce: every checksum of the boot begins with it
 * @start: bytes from the region's start
 * @sum: of the fields above
 * @used: bytes of blocks; grows by cmpxchg
 * @incomplete: not 0 if a block has been refused
 * @outside: not 0 while there are counts that only a rescue can bring in
 * @facts: kept up to date
 */
struct region_boot {
	u64 serial;
	u64 nonce;
	u64 start;
	u64 sum;
	u64 used;
	u32 incomplete;
	u32 outside;
	struct kerncov_facts facts;
};

struct region_header {
	u64 magic;
	u64 version;
	struct region_boot boots[REGION_BOOTS];
};

/**
 * struct region_block - one file; its path, its link, its data and its spare bytes follow
 * @discarded: not 0 until it is whole, and once it has been discarded
 * @sum: of all below and after it, but for the live and the spare bytes
 * @size: of the whole block
 * @data_size: of the file
 * @path_size: of the file's path, with its NUL; 1 if it is named after its binary
 * @link_size: likewise, of the target of a link that goes with it
 * @live_at: in the file, the bytes that may change: counters and bitmap. Since version 2,
 *	a gcov unit may have some. Its file is then its table, and its counts from here on.
 * @live_size: their number
 * @spare_size: bits that windows set aside; they are ORed into the last live bytes
 * @group: blocks of one path and group add up; a value below REGION_GROUP is none
 * @name: the binary's
 * @id: likewise
 */
struct region_block {
	u64 discarded;
	u64 sum;
	u64 size;
	u64 data_size;
	u32 path_size;
	u32 link_size;
	u64 live_at;
	u64 live_size;
	u32 spare_size;
	u32 group;
	char name[64];
	char id[72];
};

/**
 * struct kerncov_region - the region as one boot sees it
 * @header: its start, or NULL if there is none; constant while it is open
 * @size: in bytes; likewise
 * @own: this boot's stretch, or NULL; both locks, and read under RCU as well
 * @room: the most bytes that @own may use; written only while that is NULL
 * @refused: blocks for which there was no room
 * @rescued: a rescue has begun
 *
 * Earlier boots' stretches: both locks. In @own, a rescue adds blocks under no lock,
 * and any other change needs kerncov_lock.
 */
struct kerncov_region {
	struct region_header *header;
	u64 size;
	struct region_boot *own;
	u64 room;
	atomic_long_t refused;
	atomic_t rescued;
};

static inline const char *region_path(const struct region_block *block)
{
	return (const char *)(block + 1);
}

static inline const char *region_link(const struct region_block *block)
{
	return region_path(block) + block->path_size;
}

static inline size_t region_data_at(const struct region_block *block)
{
	return sizeof(*block) + ALIGN((size_t)block->path_size + block->link_size, sizeof(u64));
}

static inline void *region_data(const struct region_block *block)
{
	return (void *)block + region_data_at(block);
}

static inline u8 *region_spare(const struct region_block *block)
{
	return region_data(block) + ALIGN(block->data_size, sizeof(u64));
}

/* main.c */
extern struct kerncov_region kerncov_region;

/* previous.c */
int kerncov_previous_write(struct kerncov_archive *ar, const struct kerncov_region *region,
			   const struct region_boot *boot, bool dry);
void kerncov_previous_offer(struct dentry *dir);

/* region.c */
const char *kerncov_region_open(struct kerncov_region *region, void *memory, u64 size);
void kerncov_region_close(struct kerncov_region *region);
struct region_boot *kerncov_region_own(const struct kerncov_region *region);
struct region_block *kerncov_region_add(struct kerncov_region *region,
					const struct kerncov_binary *binary, const char *path,
					const char *link, size_t data_size, size_t spare_size);
void kerncov_region_seal(struct region_block *block);
void kerncov_region_discard(struct kerncov_region *region, struct region_block *block);
struct region_boot *kerncov_region_oldest(const struct kerncov_region *region);
const struct region_block *kerncov_region_next(const struct kerncov_region *region,
					       const struct region_boot *boot, u64 *at);
void kerncov_region_forget(struct kerncov_region *region, struct region_boot *boot);

/* reserved.c */
void kerncov_reserved_init(struct kerncov_region *region);
void kerncov_reserved_exit(struct kerncov_region *region);
u64 kerncov_reserved_physical(const void *addr);

#endif /* _KERNCOV_REGION_H */
