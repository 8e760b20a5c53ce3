// SPDX-License-Identifier: GPL-2.0
/* A byte buffer that grows in chunks: the stable copy behind an open file. */
#include <linux/minmax.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "buffer.h"

#define CHUNK_MAX	SZ_256K

struct chunk {
	struct list_head list;
	size_t used;
	size_t room;
	u8 data[];
};

void kerncov_buf_init(struct kerncov_buf *buf, bool dry)
{
	*buf = (struct kerncov_buf){ .dry = dry };
	INIT_LIST_HEAD(&buf->chunks);
}

void kerncov_buf_free(struct kerncov_buf *buf)
{
	struct chunk *chunk, *next;

	list_for_each_entry_safe(chunk, next, &buf->chunks, list)
		kvfree(chunk);
	INIT_LIST_HEAD(&buf->chunks);
}

/**
 * kerncov_buf_grow() - append bytes for the caller to fill
 * @buf: the buffer
 * @len: how many
 *
 * The bytes are word-aligned if all earlier lengths were.
 *
 * Return: @len adjacent bytes, or NULL if @buf is dry or has failed.
 */
void *kerncov_buf_grow(struct kerncov_buf *buf, size_t len)
{
	struct chunk *chunk;

	buf->size += len;
	if (buf->dry || buf->error)
		return NULL;

	chunk = list_empty(&buf->chunks) ? NULL : list_last_entry(&buf->chunks, struct chunk, list);
	if (!chunk || chunk->room - chunk->used < len) {
		/* Double the buffer while it is small. kvmalloc() falls back to single pages. */
		size_t bytes =
			max(struct_size(chunk, data, len), min_t(size_t, buf->size, CHUNK_MAX));

		chunk = kvmalloc(bytes, GFP_KERNEL | __GFP_NOWARN);
		if (!chunk) {
			buf->error = -ENOMEM;
			return NULL;
		}
		chunk->used = 0;
		chunk->room = bytes - sizeof(*chunk);
		list_add_tail(&chunk->list, &buf->chunks);
	}
	chunk->used += len;
	return chunk->data + chunk->used - len;
}

void kerncov_buf_add(struct kerncov_buf *buf, const void *data, size_t len)
{
	void *out = kerncov_buf_grow(buf, len);

	if (out)
		memcpy(out, data, len);
}

/* Copy all of @buf to @out. */
void kerncov_buf_copy(const struct kerncov_buf *buf, void *out)
{
	const struct chunk *chunk;

	list_for_each_entry(chunk, &buf->chunks, list) {
		memcpy(out, chunk->data, chunk->used);
		out += chunk->used;
	}
}

/* The body of a ->read_iter(). */
ssize_t kerncov_buf_read(const struct kerncov_buf *buf, loff_t *pos, struct iov_iter *to)
{
	const struct chunk *chunk;
	size_t done = 0;
	u64 skip = *pos;

	list_for_each_entry(chunk, &buf->chunks, list) {
		size_t copied;

		if (skip >= chunk->used) {
			skip -= chunk->used;
			continue;
		}
		copied = copy_to_iter(chunk->data + skip, chunk->used - skip, to);
		done += copied;
		if (!done && iov_iter_count(to))
			return -EFAULT;
		if (skip + copied < chunk->used)
			break;
		skip = 0;
	}
	*pos += done;
	return done;
}
