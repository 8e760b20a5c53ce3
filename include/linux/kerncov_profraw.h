/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of LLVM's raw profiles on 64-bit targets, shared by the runtime and the tool. */
#ifndef _LINUX_KERNCOV_PROFRAW_H
#define _LINUX_KERNCOV_PROFRAW_H

#include <linux/types.h>

#define PROFRAW_MAGIC		0xff6c70726f667281ULL
#define PROFRAW_OLDEST		8
#define PROFRAW_NEWEST		10
#define PROFRAW_FLAG_IR		0x0100000000000000ULL
#define PROFRAW_FLAG_BYTES	0x1000000000000000ULL	/* counters of one byte */
#define PROFRAW_KINDS		3	/* of values: call targets, sizes, vtables */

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

const struct profraw_layout *profraw_layout(__u64 version);
unsigned int profraw_header_size(const struct profraw_layout *layout);
void profraw_put_header(const struct profraw_layout *layout, const __u64 *fields, __u64 *out);
void profraw_get_header(const struct profraw_layout *layout, const __u64 *in, __u64 *fields);
unsigned int profraw_sites(const struct profraw_layout *layout, const void *record,
			   unsigned int kind);

#endif /* _LINUX_KERNCOV_PROFRAW_H */
