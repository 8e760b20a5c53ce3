// SPDX-License-Identifier: GPL-2.0
#include <archive.h>
#include <fcntl.h>
#include <zlib.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"
#include "lib/unpack.h"

#define CHUNK	(64 << 10)

/*
 * zlib comes first, since libarchive does not check gzip's checksum. It passes
 * other data on as it is. libarchive then takes the other three formats.
 */
struct unpack {
	gzFile gzip;
	struct archive *other;	/* NULL unless the data is in one of them */
	const char *problem;
	ssize_t waiting;	/* bytes in @buffer that nobody has had yet */
	char buffer[CHUNK];
};

bool is_compressed(const void *start, size_t size)
{
	static const char *const magics[] = {
		"\x1f\x8b\x08", "BZh", "\xfd" "7zXZ", "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18",
	};

	for (size_t i = 0; i < ARRAY_SIZE(magics); i++) {
		if (size >= strlen(magics[i]) && !memcmp(start, magics[i], strlen(magics[i])))
			return true;
	}
	return false;
}

static ssize_t read_gzip(struct archive *unused, void *arg, const void **data)
{
	struct unpack *unpack = arg;
	ssize_t got = unpack->waiting ?: gzread(unpack->gzip, unpack->buffer, CHUNK);
	int error;

	unpack->waiting = 0;
	*data = unpack->buffer;
	gzerror(unpack->gzip, &error);
	if (error == Z_ERRNO)
		unpack->problem = unpack->problem ?: strerror(errno);
	else if (error == Z_BUF_ERROR)
		unpack->problem = "its gzip data is cut short";
	else if (error)
		unpack->problem = "its gzip data is damaged";
	return error ? -1 : got;
}

static ssize_t other_failed(struct unpack *unpack)
{
	unpack->problem = unpack->problem ?: archive_error_string(unpack->other) ?:
			  "its compressed data is cut short";
	return -1;
}

/* Take over @fd. An error shows at the first read. */
struct unpack *unpack_open(int fd)
{
	struct unpack *unpack = must_have(malloc(sizeof(*unpack)));
	struct archive_entry *entry;
	const void *start;

	memset(unpack, 0, offsetof(struct unpack, buffer));
	unpack->gzip = must_have(gzdopen(fd, "r"));
	unpack->waiting = read_gzip(NULL, unpack, &start);
	if (unpack->problem || !is_compressed(start, unpack->waiting) || *unpack->buffer == '\x1f')
		return unpack;

	unpack->other = must_have(archive_read_new());
	archive_read_support_filter_bzip2(unpack->other);
	archive_read_support_filter_xz(unpack->other);
	archive_read_support_filter_zstd(unpack->other);
	archive_read_support_format_empty(unpack->other);
	archive_read_support_format_raw(unpack->other);
	if (archive_read_open(unpack->other, unpack, NULL, read_gzip, NULL) ||
	    archive_read_next_header(unpack->other, &entry) < 0)
		other_failed(unpack);
	return unpack;
}

/* Point *@data at the next bytes. Return how many, 0 at the end, or -1 for a problem. */
ssize_t unpack_read(struct unpack *unpack, const void **data)
{
	la_int64_t offset;
	size_t size;
	int result;

	if (unpack->problem)
		return -1;
	if (!unpack->other)
		return read_gzip(NULL, unpack, data);
	if (archive_format(unpack->other) == ARCHIVE_FORMAT_EMPTY)
		return 0;
	result = archive_read_data_block(unpack->other, data, &size, &offset);
	return result == ARCHIVE_EOF ? 0 : result ? other_failed(unpack) : (ssize_t)size;
}

/* Why a read failed, or NULL. It lasts until unpack_close(). */
const char *unpack_problem(const struct unpack *unpack)
{
	return unpack->problem;
}

void unpack_close(struct unpack *unpack)
{
	archive_read_free(unpack->other);
	gzclose(unpack->gzip);
	free(unpack);
}

/* Open a file, or for "-" standard input. This only sets errno. */
int open_input(const char *path)
{
	if (!strcmp(path, "-"))
		return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* Read all of a file, or for "-" standard input. The caller frees the data, unless this fails. */
int read_unpacked(const char *path, size_t limit, struct blob *blob)
{
	int fd = open_input(path), result = 0;
	struct unpack *unpack;
	const void *data;
	size_t size = 0;
	ssize_t got;
	FILE *out;

	*blob = (struct blob){};
	if (fd < 0)
		return fail_errno("%s cannot be read", path);
	unpack = unpack_open(fd);
	out = blob_open(blob);
	while (size <= limit && (got = unpack_read(unpack, &data)) > 0)
		size += fwrite(data, 1, got, out);
	blob_close(out);
	if (size > limit)
		result = fail("%s is larger than the limit of %zu MiB", path, limit >> 20);
	else if (unpack->problem)
		result = fail("%s cannot be read: %s", path, unpack->problem);
	unpack_close(unpack);
	if (result)
		free(steal(blob->data));
	return result;
}
