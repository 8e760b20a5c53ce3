/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_IMAGE_H
#define KERNCOV_IMAGE_H

#include "lib/dict.h"
#include "lib/output.h"
#include "lib/vec.h"

/* Physical memory from @address on is in the file from @offset on. */
struct segment {
	__u64 address;
	__u64 offset;
	__u64 size;
};

/* A machine's memory in a file. */
struct image {
	int fd;
	bool flat;		/* plain RAM: its first guess at addresses is the offsets */
	bool cut_short;		/* it states more than it holds */
	size_t nr_segments;
	struct segment *segments;
};

const char *image_open(struct image *image, const char *path);
void image_close(struct image *image);
bool image_read(const struct image *image, __u64 address, void *data, size_t size);

#endif /* KERNCOV_IMAGE_H */
