/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The map that says where the runtime's data lies in physical memory, shared by
 * the runtime and the tool. It is true at every instant, so that it can be read
 * from a dead kernel. Every address is physical.
 */
#ifndef _LINUX_KERNCOV_MAP_H
#define _LINUX_KERNCOV_MAP_H

#include <linux/types.h>

#define MAP_MAGIC	0x70616d766f63e9abULL
#define MAP_VERSION	2
#define MAP_ALIGN	0x4000		/* of the anchor, so that a search can take long steps */
#define MAP_PAGE	0x1000		/* whatever the kernel's own page size */

/**
 * struct kerncov_facts - what a capture's manifest says of a boot
 * @boot: a UUID; zeros until the first capture
 * @generation: whole resets so far
 * @partial: not 0 if data was dropped
 * @release: the kernel's
 */
struct kerncov_facts {
	__u8 boot[16];
	__u64 generation;
	__u32 partial;
	char release[68];
};

/**
 * struct kerncov_map_anchor - where reading starts
 * @magic: MAP_MAGIC
 * @version: MAP_VERSION
 * @has_hole: RAM is split around the addresses below 4 GiB, as on a PC
 * @self: its own address
 * @nonce: drawn at each start; every checksum begins with it
 * @canary: the address of a copy of @nonce that a later boot overwrites
 * @sum: of the fields above
 * @first: the newest entry, or @self
 * @facts: kept up to date
 */
struct kerncov_map_anchor {
	__u64 magic;
	__u32 version;
	__u32 has_hole;
	__u64 self;
	__u64 nonce;
	__u64 canary;
	__u64 sum;
	__u64 first;
	struct kerncov_facts facts;
};

/* An entry's state. No two are alike in any byte. */
#define MAP_LOADED	0x4c6f6164	/* a count is the saved one plus the live one */
#define MAP_UNLOADED	0x556e6c65	/* the live parts mean nothing */
#define MAP_MOVING	0x4d767967	/* as loaded, but one counter may be in neither place */
#define MAP_BUSY	0x42757379	/* counts are being taken away, and mean nothing */

enum { MAP_GCOV = 1, MAP_PROFRAW };

/* The parts of an entry. The first four are constant, and their checksums cover their data. */
enum {
	MAP_NAME,		/* the binary's */
	MAP_ID,			/* likewise, in hex */
	MAP_TABLE,		/* a struct gcda_table, or a raw profile's records */
	MAP_LINK,		/* the target of the .gcno link, or a raw profile's names */
	MAP_SAVED,		/* counters, to be added to the live ones; may be absent */
	MAP_LIVE,		/* for gcov, from the lowest of the table's offsets on */
	MAP_GCOV_PARTS,		/* any further ones are MAP_COPIES */
	MAP_SAVED_BITMAP = MAP_GCOV_PARTS,
	MAP_ASIDE,		/* bits that windows have set aside */
	MAP_SAVED_VALUES,	/* MAP_SLOTS of struct profraw_value for each site */
	MAP_LIVE_BITMAP,
	MAP_LIVE_VALUES,	/* likewise, but a value is one higher, and a target an address */
	MAP_TARGETS,		/* a struct profraw_target for each record, by address */
	MAP_PROFRAW_PARTS
};

/*
 * Since version 2, a unit's parts from this one on are the CPUs' copies of MAP_LIVE, and
 * are added to it. They come one copy after another, and each may be in several parts.
 */
#define MAP_COPIES	MAP_GCOV_PARTS

/* As many values of a site as compiler-rt keeps, and more than the 22 classes of sizes. */
#define MAP_SLOTS	24

/**
 * struct kerncov_map_entry - one gcov unit or one raw profile; its parts follow
 * @next: the entry before it in time, or the anchor
 * @state: MAP_LOADED and so on
 * @sum: of the fields below
 * @serial: higher than that of any entry before it
 * @fact: a unit's group, or a raw profile's version
 * @size: with the parts
 * @kind: MAP_GCOV or MAP_PROFRAW
 * @nr_parts: of that kind, with any copies
 */
struct kerncov_map_entry {
	__u64 next;
	__u32 state;
	__u32 sum;
	__u64 serial;
	__u64 fact;
	__u32 size;
	__u16 kind;
	__u16 nr_parts;
};

/**
 * struct kerncov_map_part - bytes that need not be physically contiguous
 * @sum: of the fields below
 * @size: constant
 * @pages: the address of the first byte, or 0 if the part is absent, and then of
 *	each further page; there is room for the most that @size can need
 */
struct kerncov_map_part {
	__u32 sum;
	__u32 size;
	__u64 pages[];
};

static inline unsigned long map_part_bytes(unsigned long size)
{
	return sizeof(struct kerncov_map_part) +
	       sizeof(__u64) * (1 + (size + MAP_PAGE - 2) / MAP_PAGE);
}

/* A checksum against accidents. Each step can be undone, so any one changed word shows. */
static inline __u64 map_sum(__u64 sum, const void *data, unsigned long size)
{
	const __u64 odd = 0x9e3779b97f4a7c15ULL;
	const __u8 *at = data;

	for (; size >= sizeof(sum); size -= sizeof(sum), at += sizeof(sum)) {
		__u64 word;

		__builtin_memcpy(&word, at, sizeof(word));
		sum = ((sum << 29 | sum >> 35) ^ word) * odd;
	}
	while (size--)
		sum = ((sum << 29 | sum >> 35) ^ *at++) * odd;
	return sum ^ sum >> 32;
}

static inline __u64 map_anchor_sum(const struct kerncov_map_anchor *anchor)
{
	return map_sum(0, anchor, __builtin_offsetof(struct kerncov_map_anchor, sum));
}

static inline __u32 map_entry_sum(__u64 nonce, const struct kerncov_map_entry *entry)
{
	return map_sum(nonce, &entry->serial,
		       sizeof(*entry) - __builtin_offsetof(struct kerncov_map_entry, serial));
}

/* @data is the contents of part number @index. */
static inline __u32 map_part_sum(__u64 nonce, const struct kerncov_map_part *part,
				 unsigned int index, const void *data)
{
	__u64 sum = map_sum(nonce + part->size, part->pages,
			    map_part_bytes(part->size) - sizeof(*part));

	return index < MAP_SAVED ? map_sum(sum, data, part->size) : sum;
}

#endif /* _LINUX_KERNCOV_MAP_H */
