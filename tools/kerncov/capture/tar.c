// SPDX-License-Identifier: GPL-2.0
/* This writes GNU's dialect, which holds any name. kerncov-static has no libarchive to do it. */
#include <linux/kerncov_capture.h>
#include <sys/param.h>
#include <time.h>

#include "capture/tar.h"
#include "lib/text.h"

static const char zeros[2 * TAR_BLOCK];

/* The sum of the header's bytes, with spaces for those of the sum itself. */
unsigned int tar_checksum(const struct tar_header *header)
{
	struct tar_header copy = *header;
	unsigned int sum = 0;

	memset(copy.checksum, ' ', sizeof(copy.checksum));
	for (size_t i = 0; i < sizeof(copy); i++)
		sum += ((const unsigned char *)&copy)[i];
	return sum;
}

/* Fill a field with digits and a NUL. */
static void put_octal(char *field, size_t size, __u64 value)
{
	for (size_t i = size - 1; i--; value >>= 3)
		field[i] = (char)('0' + (value & 7));
}

static void put_entry(struct tar *tar, char type, const char *name, const char *link,
		      struct blob blob)
{
	struct tar_header header = {
		.mode = "0000644", .uid = "0000000", .gid = "0000000", .type = type,
		.magic = TMAGIC "  ",
	};

	memcpy(header.name, name, MIN(strlen(name), sizeof(header.name)));
	memcpy(header.link, link, MIN(strlen(link), sizeof(header.link)));
	put_octal(header.size, sizeof(header.size), blob.size);
	put_octal(header.mtime, sizeof(header.mtime), time(NULL));
	put_octal(header.checksum, sizeof(header.checksum), tar_checksum(&header));
	fwrite(&header, 1, sizeof(header), tar->file);
	fwrite(blob.data ?: zeros, 1, blob.size, tar->file);
	fwrite(zeros, 1, tar_padding(blob.size), tar->file);
}

/* A text that is too long for the header goes in an entry before it. */
static void put_if_long(struct tar *tar, char type, const char *text)
{
	if (strlen(text) > sizeof(((struct tar_header *)NULL)->name))
		put_entry(tar, type, "././@LongLink", "",
			  (struct blob){ (char *)text, strlen(text) + 1 });
}

void tar_start(struct tar *tar)
{
	tar->file = blob_open(&tar->blob);
}

/* Add a link to @link, or if that is NULL, a file. */
void tar_add(struct tar *tar, const char *name, const char *link, struct blob blob)
{
	put_if_long(tar, TAR_LONG_LINK, link ?: "");
	put_if_long(tar, TAR_LONG_NAME, name);
	put_entry(tar, link ? SYMTYPE : REGTYPE, name, link ?: "", blob);
}

/* Add the last member. The caller frees the result's data. */
struct blob tar_finish(struct tar *tar, const char *manifest)
{
	tar_add(tar, CAPTURE_MANIFEST, NULL, (struct blob){ (char *)manifest, strlen(manifest) });
	fwrite(zeros, 1, sizeof(zeros), tar->file);
	blob_close(tar->file);
	return tar->blob;
}
