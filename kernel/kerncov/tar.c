// SPDX-License-Identifier: GPL-2.0
/*
 * A tar writer.
 *
 * It writes GNU's dialect, where a long name is a member of its own. ustar
 * cannot hold a long link target, and pax wants names in UTF-8, which a path
 * need not be.
 */
#include <linux/align.h>
#include <linux/string.h>
#include <linux/timekeeping.h>

#include "core.h"

#define BLOCK		512
#define TYPE_FILE	'0'
#define TYPE_LINK	'2'
#define TYPE_LONG_LINK	'K'
#define TYPE_LONG_NAME	'L'

struct header {
	char name[100];
	char mode[8];
	char uid[8];
	char gid[8];
	char size[12];
	char mtime[12];
	char checksum[8];
	char type;
	char link[100];
	char magic[8];
	char unused[247];
};

static_assert(sizeof(struct header) == BLOCK);

static const struct header blank = {
	.mode = "0000644",
	.uid = "0000000",
	.gid = "0000000",
	.size = "00000000000",
	.mtime = "00000000000",
	.checksum = { [0 ... 7] = ' ' },
	.magic = "ustar  ",
};

/* Write @value over the zeros of a field that ends in a NUL. */
static void put_octal(char *field, size_t size, u64 value)
{
	for (size_t i = size - 1; i && value; value >>= 3)
		field[--i] = '0' + (value & 7);
}

/* Fill at most @size bytes of @out with @prefix and then @name. */
static void put_name(char *out, size_t size, const char *prefix, const char *name)
{
	size_t len = strnlen(prefix, size);

	memcpy(out, prefix, len);
	memcpy(out + len, name, strnlen(name, size - len));
}

/* Sum the bytes in four 16-bit lanes; one by one they would be a fifth of a snapshot's cost. */
static void put_checksum(struct header *header)
{
	const u64 even = 0x00ff00ff00ff00ffULL, *word = (const u64 *)header;
	u64 lanes = 0;
	u32 sum = 0;

	for (size_t i = 0; i <= offsetof(struct header, unused) / sizeof(*word); i++)
		lanes += (word[i] & even) + (word[i] >> 8 & even);
	for (; lanes; lanes >>= 16)
		sum += lanes & 0xffff;
	memcpy(header->checksum, "000000", 7);
	put_octal(header->checksum, 7, sum);
}

/* Append a header and @size padded bytes, and return those bytes. */
static void *put_member(struct kerncov_buf *tar, char type, const char *prefix, const char *name,
			const char *link, size_t size)
{
	struct header *header = kerncov_buf_grow(tar, BLOCK + ALIGN(size, BLOCK));
	struct timespec64 boot;
	void *data;

	if (!header)
		return NULL;

	/* A fixed time keeps two snapshots of the same counts equal. */
	getboottime64(&boot);
	*header = blank;
	header->type = type;
	put_name(header->name, sizeof(header->name), prefix, name);
	put_name(header->link, sizeof(header->link), "", link);
	put_octal(header->size, sizeof(header->size), size);
	put_octal(header->mtime, sizeof(header->mtime), max_t(time64_t, boot.tv_sec, 0));
	put_checksum(header);

	data = header + 1;
	memset(data + size, 0, ALIGN(size, BLOCK) - size);
	return data;
}

static void put_if_long(struct kerncov_buf *tar, char type, const char *prefix, const char *name)
{
	size_t len = strlen(prefix) + strlen(name);
	char *text;

	if (len < sizeof(blank.name))
		return;
	text = put_member(tar, type, "", "././@LongLink", "", len + 1);
	if (text) {
		put_name(text, len, prefix, name);
		text[len] = '\0';
	}
}

/**
 * kerncov_tar_file() - append a regular file
 * @tar: the archive
 * @prefix: the start of the member's name
 * @name: the rest of it
 * @size: the file's size
 *
 * Return: @size bytes for the caller to fill, or NULL as kerncov_buf_grow().
 */
void *kerncov_tar_file(struct kerncov_buf *tar, const char *prefix, const char *name, size_t size)
{
	put_if_long(tar, TYPE_LONG_NAME, prefix, name);
	return put_member(tar, TYPE_FILE, prefix, name, "", size);
}

void kerncov_tar_link(struct kerncov_buf *tar, const char *prefix, const char *name,
		      const char *target)
{
	put_if_long(tar, TYPE_LONG_LINK, "", target);
	put_if_long(tar, TYPE_LONG_NAME, prefix, name);
	put_member(tar, TYPE_LINK, prefix, name, target, 0);
}

void kerncov_tar_end(struct kerncov_buf *tar)
{
	void *end = kerncov_buf_grow(tar, 2 * BLOCK);

	if (end)
		memset(end, 0, 2 * BLOCK);
}
