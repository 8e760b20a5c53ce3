// SPDX-License-Identifier: GPL-2.0
/*
 * The format of makedumpfile and of QEMU's -z, whose pages are packed one by one.
 *
 * After a header of one block come a subheader, a bitmap of the pages that exist, one
 * of those that the file holds, a struct page_place for each of these, and their bytes.
 *
 * libkdumpfile 0.5.1, which Debian 12 has, crashes or hangs on a damaged header.
 */
#include <lzo/lzo1x.h>
#include <snappy-c.h>
#include <sys/param.h>
#include <zlib.h>
#include <zstd.h>

#include "lib/alloc.h"
#include "recover/kdump.h"

#define DAMAGED		"is cut short, or has a damaged header"
#define LEAST_PAGE	0x1000
#define MOST_PAGE	0x10000

enum { PACKED_ZLIB = 1, PACKED_LZO = 2, PACKED_SNAPPY = 4, PACKED_ZSTD = 0x20 };

/* A part of the header. A block is as large as a page. */
struct blocks {
	__u32 size;
	__u32 of_subheader;
	__u32 of_bitmaps;
};

struct page_place {
	__u64 offset;
	__u32 size;
	__u32 packing;
	__u64 page_flags;
};

/* QEMU writes a header of 32 bits for a CPU that has been reset. */
static bool read_header(const struct dump *dump, struct blocks *blocks, __u32 *split)
{
	enum { BLOCKS_AT_32 = 416, BLOCKS_AT_64 = 428, SPLIT_AT_32 = 8, SPLIT_AT_64 = 12 };
	bool wide;

	if (!dump_read_file(dump, BLOCKS_AT_32, blocks, sizeof(*blocks)))
		return false;
	/* Here the other has the upper half of some microseconds. */
	wide = !blocks->of_subheader;
	if (wide && !dump_read_file(dump, BLOCKS_AT_64, blocks, sizeof(*blocks)))
		return false;
	return blocks->size >= LEAST_PAGE && blocks->size <= MOST_PAGE && powerof2(blocks->size) &&
	       dump_read_file(dump, blocks->size + (wide ? SPLIT_AT_64 : SPLIT_AT_32), split,
			      sizeof(*split));
}

/* A dump that ran out of room has places that were never filled in. */
static bool read_place(const struct dump *dump, __u64 number, struct page_place *place)
{
	const __u64 at = dump->places + number * sizeof(*place);

	return dump_read_file(dump, at, place, sizeof(*place)) &&
	       place->offset > dump->places && place->size <= dump->page_size;
}

/* Return the number of pages. */
static __u64 list_pages(struct dump *dump, const __u8 *bitmap, size_t bytes)
{
	struct segment run = {};

	for (__u64 page = 0; page < bytes * NBBY; page++) {
		const __u64 address = page * dump->page_size;

		if (isclr(bitmap, page))
			continue;
		if (address != run.address + run.size) {
			segments_add(&dump->held, run);
			run = (struct segment){ address, run.offset + run.size };
		}
		run.size += dump->page_size;
	}
	segments_add(&dump->held, run);
	return (run.offset + run.size) / dump->page_size;
}

/* Return NULL, or why not. */
const char *kdump_open(struct dump *dump, __u64 file_size)
{
	__u8 *bitmap __scoped = NULL;
	struct page_place last;
	struct blocks blocks;
	size_t bytes;
	__u32 split;

	if (!read_header(dump, &blocks, &split))
		return DAMAGED;
	if (split)
		return "is one part of a dump; join the parts with 'makedumpfile --reassemble'";
	dump->page_size = blocks.size;
	dump->places = (1ULL + blocks.of_subheader + blocks.of_bitmaps) * blocks.size;
	if (dump->places > file_size)
		return DAMAGED;

	bytes = (size_t)blocks.of_bitmaps * blocks.size / 2;
	bitmap = xcalloc(bytes, 1);
	if (!dump_read_file(dump, dump->places - bytes, bitmap, bytes))
		return DAMAGED;
	dump->cut_short = !read_place(dump, list_pages(dump, bitmap, bytes) - 1, &last) ||
			  last.offset + last.size > file_size;
	return NULL;
}

/* Return whether @packed gives just the @size bytes of @page. */
static bool unpack_page(const struct page_place *place, const void *packed, void *page, size_t size)
{
	unsigned long got = size;

	switch (place->packing) {
	case 0:
		memcpy(page, packed, place->size);
		return place->size == size;
	case PACKED_ZLIB:
		return uncompress(page, &got, packed, place->size) == Z_OK && got == size;
	case PACKED_LZO:
		return !lzo1x_decompress_safe(packed, place->size, page, &got, NULL) && got == size;
	case PACKED_SNAPPY:
		return !snappy_uncompress(packed, place->size, page, &got) && got == size;
	case PACKED_ZSTD:
		return ZSTD_decompress(page, size, packed, place->size) == size;
	default:
		return false;
	}
}

/* Read up to the end of one page, from a segment's @offset. Return how many bytes, or 0. */
size_t kdump_read(const struct dump *dump, __u64 offset, void *data, size_t size)
{
	const size_t at = offset % dump->page_size;
	char packed[MOST_PAGE], page[MOST_PAGE];
	struct page_place place;

	if (!read_place(dump, offset / dump->page_size, &place) ||
	    !dump_read_file(dump, place.offset, packed, place.size) ||
	    !unpack_page(&place, packed, page, dump->page_size))
		return 0;
	size = MIN(size, dump->page_size - at);
	memcpy(data, page + at, size);
	return size;
}
