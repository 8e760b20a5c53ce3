/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of LLVM's raw profiles on 64-bit targets, shared by the runtime and the tool. */
#ifndef _LINUX_KERNCOV_PROFRAW_H
#define _LINUX_KERNCOV_PROFRAW_H

#include <linux/types.h>

#define PROFRAW_MAGIC		0xff6c70726f667281ULL
#define PROFRAW_OLDEST		8
#define PROFRAW_NEWEST		11
#define PROFRAW_FLAG_IR		0x0100000000000000ULL
#define PROFRAW_PLAIN_FLAGS	0x0780000000000000ULL	/* they only say where counters are put */
#define PROFRAW_FLAG_BYTES	0x1000000000000000ULL	/* counters of one byte */
#define PROFRAW_FLAG_TEMPORAL	0x8000000000000000ULL	/* some counters are times */
#define PROFRAW_VTABLE_SIZE	24
#define PROFRAW_ID_MAX		32

/* Of values. */
enum profraw_kind { PROFRAW_CALL, PROFRAW_SIZE, PROFRAW_VTABLE, PROFRAW_KINDS };

/* The fields of the newest header, each a __u64. Older versions lack some. */
enum profraw_field {
	PROFRAW_MAGIC_WORD,
	PROFRAW_VERSION,
	PROFRAW_IDS_SIZE,
	PROFRAW_RECORDS,
	PROFRAW_PAD_BEFORE_COUNTERS,
	PROFRAW_COUNTERS,
	PROFRAW_PAD_AFTER_COUNTERS,
	PROFRAW_BITMAP_SIZE,		/* since version 9 */
	PROFRAW_PAD_AFTER_BITMAP,	/* since version 9 */
	PROFRAW_UNIFORM_COUNTERS,	/* since version 11; only code for a GPU has any */
	PROFRAW_PAD_AFTER_UNIFORM,	/* since version 11 */
	PROFRAW_UNIFORM_DELTA,		/* since version 11 */
	PROFRAW_NAMES_SIZE,
	PROFRAW_COUNTERS_DELTA,
	PROFRAW_BITMAP_DELTA,		/* since version 9 */
	PROFRAW_NAMES_DELTA,
	PROFRAW_VTABLES,		/* since version 10 */
	PROFRAW_VTABLE_NAMES_SIZE,	/* since version 10 */
	PROFRAW_LAST_KIND,
	PROFRAW_FIELDS
};

/**
 * struct profraw_layout - what differs between versions
 * @absent: a bit for each enum profraw_field that the header lacks
 * @kinds: of values
 * @record_size: of a function's record
 * @bitmap_at: in a record, the distance to its bitmap; 0 if there is none
 * @function_at: the function's address
 * @values_at: the address of one pointer for each value site
 * @sites_at: a __u16 for each kind: its number of sites
 * @bitmap_size_at: a __u32
 *
 * Every record starts with the hash of the function's name, and has the distance
 * from itself to its counters at PROFRAW_COUNTERS_AT.
 */
struct profraw_layout {
	__u32 absent;
	__u8 kinds;
	__u8 record_size;
	__u8 bitmap_at;
	__u8 function_at;
	__u8 values_at;
	__u8 sites_at;
	__u8 bitmap_size_at;
};

#define PROFRAW_COUNTERS_AT	16

/**
 * struct profraw_shape - everything in a raw profile but the counts
 * @layout: of @version
 * @version: with flags
 * @nr_records: functions
 * @nr_counters: in all of them
 * @nr_sites: likewise
 * @bitmap_size: likewise, in bytes
 * @names_size: in bytes
 * @nr_vtables: none for C
 * @vtable_names_size: likewise
 * @records: after kerncov_profraw_clean_records()
 * @names: as the compiler wrote them
 * @vtables: their records
 * @vtable_names: their names
 * @id: the binary's GNU build ID in hex, or ""
 * @slots: the values that a site has room for
 */
struct profraw_shape {
	const struct profraw_layout *layout;
	__u64 version;
	unsigned long nr_records;
	unsigned long nr_counters;
	unsigned long nr_sites;
	unsigned long bitmap_size;
	unsigned long names_size;
	unsigned long nr_vtables;
	unsigned long vtable_names_size;
	void *records;
	void *names;
	void *vtables;
	void *vtable_names;
	const char *id;
	unsigned int slots;
};

/* A count of 0 is a free slot. A call's target is the hash of its name, which any load shares. */
struct profraw_value {
	__u64 value;
	__u64 count;
};

/**
 * struct profraw_counts - the counts
 * @values: the slots of each site in turn; NULL for none
 * @counters: bytes, if the version has PROFRAW_FLAG_BYTES
 * @bitmap: for MC/DC
 */
struct profraw_counts {
	struct profraw_value *values;
	__u64 *counters;
	__u8 *bitmap;
};

/* A function that may be the target of an indirect call. */
struct profraw_target {
	__u64 address;
	__u64 name;
};

#define profraw_for_each_record(record, shape) \
	for (typeof((shape)->records + 0)(record) = (shape)->records, \
	     __end = (record) + (shape)->nr_records * (shape)->layout->record_size; \
	     (record) < __end; (record) += (shape)->layout->record_size)

static inline unsigned long profraw_counters_size(const struct profraw_shape *shape)
{
	return shape->nr_counters * (shape->version & PROFRAW_FLAG_BYTES ? 1 : sizeof(__u64));
}

/* encode.c */
void kerncov_profraw_clean_records(struct profraw_shape *shape, __u64 counters_delta,
				   __u64 bitmap_delta);
__u64 kerncov_profraw_name_at(const struct profraw_target *targets, unsigned long count,
			      __u64 address);
int kerncov_profraw_add_value(struct profraw_value *site, unsigned int slots, __u64 value,
			      __u64 count);
unsigned long kerncov_profraw_counters_at(const struct profraw_shape *shape);
unsigned long kerncov_profraw_encode(const struct profraw_shape *shape,
				     const struct profraw_counts *counts, void *out);

/* layout.c */
const struct profraw_layout *kerncov_profraw_layout(__u64 version);
unsigned int kerncov_profraw_header_size(const struct profraw_layout *layout);
void kerncov_profraw_put_header(const struct profraw_layout *layout, const __u64 *fields,
				__u64 *out);
void kerncov_profraw_get_header(const struct profraw_layout *layout, const __u64 *in,
				__u64 *fields);
unsigned int kerncov_profraw_sites(const struct profraw_layout *layout, const void *record,
				   unsigned int kind);
unsigned int kerncov_profraw_all_sites(const struct profraw_layout *layout, const void *record);

#endif /* _LINUX_KERNCOV_PROFRAW_H */
