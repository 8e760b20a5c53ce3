/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RECOVER_DUMP_H
#define KERNCOV_RECOVER_DUMP_H

#include "lib/base.h"

/* Physical memory from @address on is in the file from @offset on. */
struct segment {
	__u64 address;
	__u64 offset;
	__u64 size;
};

/* In the order of their addresses, and apart. */
struct segments {
	size_t count;
	struct segment *at;
};

/* A machine's memory in a file. */
struct dump {
	int fd;
	bool flat;		/* plain RAM: its first guess at addresses is the offsets */
	bool cut_short;		/* it states more than it holds */
	bool live;		/* it is /proc/vmcore, so the memory itself is still there */
	struct segments held;
	struct segments zeros;	/* that it only states */

	/* For kdump.c, whose offsets count the pages that it holds as if they were unpacked. */
	size_t page_size;	/* 0 for any other file */
	__u64 places;		/* the offset of the first */
};

const char *dump_open(struct dump *dump, const char *path);
void dump_close(struct dump *dump);
bool dump_read(const struct dump *dump, __u64 address, void *data, size_t size);
bool dump_read_reserved(const struct dump *dump, __u64 address, void *data, size_t size);

/* For the readers of each kind of file. */
bool dump_read_file(const struct dump *dump, __u64 offset, void *data, size_t size);
void segments_add(struct segments *segments, struct segment segment);

#endif /* KERNCOV_RECOVER_DUMP_H */
