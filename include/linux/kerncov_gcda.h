/* SPDX-License-Identifier: GPL-2.0 */
/* A unit's packed table and the .gcda encoder, shared by the runtime and the tool. */
#ifndef _LINUX_KERNCOV_GCDA_H
#define _LINUX_KERNCOV_GCDA_H

#include <linux/types.h>

#define GCDA_MAGIC		0x67636461
#define GCDA_VERSION_408	0x3430382a	/* "408*", clang 14 to 19 */
#define GCDA_VERSION_B11	0x4231312a	/* "B11*", clang 22 */

#define GCDA_TAG_FUNCTION	0x01000000
#define GCDA_TAG_ARCS		0x01a10000
#define GCDA_TAG_SUMMARY_408	0xa3000000
#define GCDA_TAG_SUMMARY_B11	0xa1000000

/* Keeps every size below 2 GiB, and every record length within its word. */
#define GCDA_MAX_FUNCTIONS	0x400000U
#define GCDA_MAX_COUNTERS	0x4000000U

/**
 * struct gcda_function - one row of the table
 * @ident: as clang gave it
 * @checksum: likewise
 * @cfg_checksum: likewise
 * @nr_counters: length of the function's counter array
 * @offset: bytes from the unit's first counter array to this one; the arrays
 *	are neither adjacent nor in order
 */
struct gcda_function {
	__u32 ident;
	__u32 checksum;
	__u32 cfg_checksum;
	__u32 nr_counters;
	__s32 offset;
};

/**
 * struct gcda_table - everything in a .gcda file but the counts
 * @version: GCDA_VERSION_*
 * @stamp: ties the file to its .gcno
 * @nr_functions: length of @functions
 * @nr_counters: sum over @functions
 * @functions: in file order
 */
struct gcda_table {
	__u32 version;
	__u32 stamp;
	__u32 nr_functions;
	__u32 nr_counters;
	struct gcda_function functions[];
};

static inline int gcda_version_known(__u32 version)
{
	return version == GCDA_VERSION_408 || version == GCDA_VERSION_B11;
}

int kerncov_gcda_same_shape(const struct gcda_table *a, const struct gcda_table *b);
unsigned long kerncov_gcda_size(const struct gcda_table *table);
void kerncov_gcda_encode(const struct gcda_table *table, const __u64 *counts, __u32 *out);

#endif /* _LINUX_KERNCOV_GCDA_H */
