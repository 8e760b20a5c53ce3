// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"
#include "lib/unpack.h"

/* The program that writes data with this start, or NULL. */
const char *compressor_of(const void *start, size_t size)
{
	/* The last is the frame with which pzstd starts. */
	static const char *const magics[][2] = {
		{ "\x1f\x8b\x08", "gzip" }, { "BZh", "bzip2" }, { "\3757zXZ", "xz" },
		{ "\x28\xb5\x2f\xfd", "zstd" }, { "\x50\x2a\x4d\x18", "zstd" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(magics); i++) {
		const size_t length = strlen(magics[i][0]);

		if (size >= length && !memcmp(start, magics[i][0], length))
			return magics[i][1];
	}
	return NULL;
}

bool is_compressed(const void *start, size_t size)
{
	return compressor_of(start, size);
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
	else if (unpack_problem(unpack))
		result = fail("%s cannot be read: %s", path, unpack_problem(unpack));
	unpack_close(unpack);
	if (result)
		free(steal(blob->data));
	return result;
}
