// SPDX-License-Identifier: GPL-2.0
/*
 * A tar writer.
 *
 * It writes ustar. A name or a link target that ustar cannot hold becomes a
 * member of its own, as in GNU's dialect: pax wants names in UTF-8, which a path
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
	char magic[6];
	char version[2];
	char owners_and_device[80];
	char folder[155];
	char unused[12];
};

static_assert(sizeof(struct header) == BLOCK);

static const struct header blank = {
	.mode = "0000644",
	.uid = "0000000",
	.gid = "0000000",
	.size = "00000000000",
	.mtime = "00000000000",
	.checksum = { [0 ... 7] = ' ' },
	.magic = "ustar",
	.version = { '0', '0' },
};

/* Write @value over the zeros of a field that ends in a NUL. */
static void put_octal(char *field, size_t size, u64 value)
{
	for (size_t i = size - 1; i && value; value >>= 3)
		field[--i] = '0' + (value & 7);
}

/* A name in two parts, so that callers need not join them. */
struct name {
	const char *start;
	const char *rest;
	size_t start_len;
	size_t len;
};

static struct name make_name(const char *start, const char *rest)
{
	size_t start_len = strlen(start);

	return (struct name){ start, rest, start_len, start_len + strlen(rest) };
}

/* Copy @len bytes of @name, from byte @from on. */
static void put_name(char *out, const struct name *name, size_t from, size_t len)
{
	size_t first = from < name->start_len ? min(len, name->start_len - from) : 0;

	if (first)
		memcpy(out, name->start + from, first);
	if (len > first)
		memcpy(out + first, name->rest + (from + first - name->start_len), len - first);
}

/* The slash at which @name can be divided between the header's two fields, or 0. */
static size_t find_split(const struct name *name)
{
	size_t at = name->len > sizeof(blank.name) ? name->len - sizeof(blank.name) : 1;

	for (; at < name->len && at < sizeof(blank.folder); at++) {
		char c = at < name->start_len ? name->start[at] : name->rest[at - name->start_len];

		if (c == '/')
			return at;
	}
	return 0;
}

/* Sum the bytes in four 16-bit lanes; one by one they would be a fifth of a snapshot's cost. */
static void put_checksum(struct header *header)
{
	const u64 even = 0x00ff00ff00ff00ffULL, *word = (const u64 *)header;
	u64 lanes = 0;
	u32 sum = 0;

	for (size_t i = 0; i < BLOCK / sizeof(*word); i++)
		lanes += (word[i] & even) + (word[i] >> 8 & even);
	for (; lanes; lanes >>= 16)
		sum += lanes & 0xffff;
	memcpy(header->checksum, "000000", 7);
	put_octal(header->checksum, 7, sum);
}

static void put_long(struct kerncov_buf *tar, char type, const struct name *name);

/* Append a header and @size padded bytes, and return those bytes. */
static void *put_member(struct kerncov_buf *tar, char type, struct name name, struct name link,
			size_t size)
{
	bool fits = name.len < sizeof(blank.name);
	size_t split = fits ? 0 : find_split(&name), skip = split + !!split;
	struct timespec64 boot;
	struct header *header;
	void *data;

	if (link.len >= sizeof(blank.link))
		put_long(tar, TYPE_LONG_LINK, &link);
	if (!fits && !split)
		put_long(tar, TYPE_LONG_NAME, &name);
	header = kerncov_buf_grow(tar, BLOCK + ALIGN(size, BLOCK));
	if (!header)
		return NULL;

	/* A fixed time keeps two snapshots of the same counts equal. */
	getboottime64(&boot);
	*header = blank;
	header->type = type;
	put_name(header->folder, &name, 0, split);
	put_name(header->name, &name, skip, min(name.len - skip, sizeof(header->name)));
	put_name(header->link, &link, 0, min(link.len, sizeof(header->link)));
	put_octal(header->size, sizeof(header->size), size);
	put_octal(header->mtime, sizeof(header->mtime), max_t(time64_t, boot.tv_sec, 0));
	put_checksum(header);

	data = header + 1;
	memset(data + size, 0, ALIGN(size, BLOCK) - size);
	return data;
}

static void put_long(struct kerncov_buf *tar, char type, const struct name *name)
{
	char *text = put_member(tar, type, make_name("", "././@LongLink"), make_name("", ""),
				name->len + 1);

	if (text) {
		put_name(text, name, 0, name->len);
		text[name->len] = '\0';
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
	return put_member(tar, TYPE_FILE, make_name(prefix, name), make_name("", ""), size);
}

void kerncov_tar_link(struct kerncov_buf *tar, const char *prefix, const char *name,
		      const char *target)
{
	put_member(tar, TYPE_LINK, make_name(prefix, name), make_name("", target), 0);
}

void kerncov_tar_end(struct kerncov_buf *tar)
{
	void *end = kerncov_buf_grow(tar, 2 * BLOCK);

	if (end)
		memset(end, 0, 2 * BLOCK);
}
