/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNCOV_BUFFER_H
#define _KERNCOV_BUFFER_H

#include <linux/list.h>
#include <linux/types.h>

struct iov_iter;

/**
 * struct kerncov_buf - the sink that encoders write to
 * @chunks: the bytes, in order, in pieces that need not be physically contiguous
 * @size: bytes so far
 * @dry: count the bytes and store nothing
 * @error: the first failure; later writes are ignored, so check only at the end
 *
 * The owner provides any locking. A finished buffer has any number of readers.
 */
struct kerncov_buf {
	struct list_head chunks;
	size_t size;
	bool dry;
	int error;
};

void kerncov_buf_init(struct kerncov_buf *buf, bool dry);
void kerncov_buf_free(struct kerncov_buf *buf);
void *kerncov_buf_grow(struct kerncov_buf *buf, size_t len);
void kerncov_buf_add(struct kerncov_buf *buf, const void *data, size_t len);
void kerncov_buf_copy(const struct kerncov_buf *buf, void *out);
ssize_t kerncov_buf_read(const struct kerncov_buf *buf, loff_t *pos, struct iov_iter *to);

#endif /* _KERNCOV_BUFFER_H */
