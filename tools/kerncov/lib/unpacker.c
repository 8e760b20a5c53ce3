// SPDX-License-Identifier: GPL-2.0
/* Unpacking with libarchive and zlib. */
#include <archive.h>
#include <zlib.h>

#include "lib/alloc.h"
#include "lib/unpack.h"

#define CHUNK		(32 << 10)
#define MOST_PADDING	0x100000	/* tar programs fill their last block with zeros */

struct unpack {
	int fd;
	const char *problem;
	z_stream z;		/* its input is what has been read and not used, in any format */
	bool gzip;		/* zlib reads it, since libarchive does not check gzip's checksum */
	bool between;		/* a gzip member has ended, and no other has begun */
	size_t padding;
	struct archive *other;	/* for the other formats */
	unsigned char in[CHUNK];
	unsigned char out[CHUNK];
};

static ssize_t give_up(struct unpack *unpack, const char *problem)
{
	unpack->problem = unpack->problem ?: problem;
	return -1;
}

/* Return how much input is waiting, having read more if none was. */
static ssize_t fill(struct unpack *unpack)
{
	z_stream *z = &unpack->z;
	ssize_t got;

	if (z->avail_in)
		return z->avail_in;
	z->next_in = unpack->in;
	do {
		got = read(unpack->fd, unpack->in + z->avail_in, CHUNK - z->avail_in);
		if (got < 0)
			return give_up(unpack, strerror(errno));
		z->avail_in += got;
	} while (got && z->avail_in < CHUNK);
	return z->avail_in;
}

static ssize_t read_plain(struct archive *unused, void *arg, const void **data)
{
	struct unpack *unpack = arg;
	ssize_t size = fill(unpack);

	*data = unpack->z.next_in;
	unpack->z.avail_in = 0;
	return size;
}

static ssize_t read_gzip(struct unpack *unpack, const void **data)
{
	z_stream *z = &unpack->z;
	int result;

	*data = unpack->out;
	z->next_out = unpack->out;
	z->avail_out = CHUNK;
	while (z->avail_out && fill(unpack) >= 0 && (z->avail_in || !unpack->between)) {
		if (unpack->between && !*z->next_in && unpack->padding++ < MOST_PADDING) {
			z->next_in++;
			z->avail_in--;
			continue;
		}
		result = inflate(z, Z_NO_FLUSH);
		unpack->between = result == Z_STREAM_END;
		if (unpack->between)
			inflateReset(z);
		else if (result == Z_BUF_ERROR)
			return give_up(unpack, "its gzip data is cut short");
		else if (result)
			return give_up(unpack, "its gzip data is damaged");
	}
	return unpack->problem ? -1 : (ssize_t)(CHUNK - z->avail_out);
}

static ssize_t other_failed(struct unpack *unpack)
{
	return give_up(unpack, archive_error_string(unpack->other) ?:
		       "its compressed data is cut short");
}

static void open_other(struct unpack *unpack)
{
	struct archive_entry *entry;

	unpack->other = must_have(archive_read_new());
	archive_read_support_filter_bzip2(unpack->other);
	archive_read_support_filter_xz(unpack->other);
	archive_read_support_filter_zstd(unpack->other);
	archive_read_support_format_empty(unpack->other);
	archive_read_support_format_raw(unpack->other);
	if (archive_read_open(unpack->other, unpack, NULL, read_plain, NULL) ||
	    archive_read_next_header(unpack->other, &entry) < 0)
		other_failed(unpack);
}

static ssize_t read_other(struct unpack *unpack, const void **data)
{
	la_int64_t offset;
	size_t size;
	int result;

	if (archive_format(unpack->other) == ARCHIVE_FORMAT_EMPTY)
		return 0;
	result = archive_read_data_block(unpack->other, data, &size, &offset);
	return result == ARCHIVE_EOF ? 0 : result ? other_failed(unpack) : (ssize_t)size;
}

/* Take over @fd. An error shows at the first read. */
struct unpack *unpack_open(int fd)
{
	struct unpack *unpack = must_have(malloc(sizeof(*unpack)));

	memset(unpack, 0, offsetof(struct unpack, in));
	unpack->fd = fd;
	if (fill(unpack) < 0)
		return unpack;
	unpack->gzip = !strcmp(compressor_of(unpack->in, unpack->z.avail_in) ?: "", "gzip");
	if (unpack->gzip && inflateInit2(&unpack->z, 16 + MAX_WBITS))
		must_have(NULL);
	if (!unpack->gzip && is_compressed(unpack->in, unpack->z.avail_in))
		open_other(unpack);
	return unpack;
}

/* Point *@data at the next bytes. Return how many, 0 at the end, or -1 for a problem. */
ssize_t unpack_read(struct unpack *unpack, const void **data)
{
	if (unpack->problem)
		return -1;
	if (unpack->gzip)
		return read_gzip(unpack, data);
	return unpack->other ? read_other(unpack, data) : read_plain(NULL, unpack, data);
}

/* Why a read failed, or NULL. It lasts until unpack_close(). */
const char *unpack_problem(const struct unpack *unpack)
{
	return unpack->problem;
}

void unpack_close(struct unpack *unpack)
{
	if (unpack->gzip)
		inflateEnd(&unpack->z);
	archive_read_free(unpack->other);
	close(unpack->fd);
	free(unpack);
}
