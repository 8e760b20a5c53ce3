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

/* A machine's memory in a file. */
struct dump {
	int fd;
	bool flat;		/* plain RAM: its first guess at addresses is the offsets */
	bool cut_short;		/* it states more than it holds */
	size_t nr_segments;
	struct segment *segments;
};

const char *dump_open(struct dump *dump, const char *path);
void dump_close(struct dump *dump);
bool dump_read(const struct dump *dump, __u64 address, void *data, size_t size);

#endif /* KERNCOV_RECOVER_DUMP_H */
