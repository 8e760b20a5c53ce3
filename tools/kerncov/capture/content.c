// SPDX-License-Identifier: GPL-2.0
/* Tell what a file is. */
#include <fcntl.h>
#include <linux/kerncov_capture.h>

#include "capture/capture.h"
#include "capture/input.h"
#include "format/gcno.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "lib/unpack.h"

#define TAR_MAGIC_AT	257

const struct wrapper wrappers[2] = {
	{ "kerncov-work", "capture.tar", "tests" },
	/* A copy of debugfs. Only the snapshot has build IDs. */
	{ "kerncov/snapshot.tar", "kerncov/snapshot.tar" },
};

static bool has_at(const char *start, size_t size, size_t at, const void *magic, size_t length)
{
	return size >= at + length && !memcmp(start + at, magic, length);
}

enum content content_of(const void *start, size_t size)
{
	/* A capture that was cut short before tar's magic is still known by its first name. */
	if (has_at(start, size, TAR_MAGIC_AT, "ustar", 5) || has_at(start, size, 0, "PK\3\4", 4) ||
	    has_at(start, size, 0, CAPTURE_MARK, sizeof(CAPTURE_MARK)))
		return CONTENT_ARCHIVE;
	if (has_at(start, size, 0, &(__u64){ PROFRAW_MAGIC }, sizeof(__u64)))
		return CONTENT_PROFRAW;
	if (has_at(start, size, 0, &(__u32){ GCDA_MAGIC }, sizeof(__u32)))
		return CONTENT_GCDA;
	if (has_at(start, size, 0, &(__u32){ GCNO_MAGIC }, sizeof(__u32)))
		return CONTENT_GCNO;
	return is_compressed(start, size) ? CONTENT_COMPRESSED : CONTENT_OTHER;
}

bool is_profraw_name(const char *name)
{
	return ends_with(name, ".profraw");
}

/* Whether a file is part of a capture by its name, whatever it holds. */
bool is_part_name(const char *name)
{
	return ends_with(name, ".gcda") || ends_with(name, ".gcno") || is_profraw_name(name) ||
	       ends_with(name, "/" CAPTURE_MARK) || ends_with(name, "/" CAPTURE_MANIFEST);
}

/* What macOS adds to folders, and our own temporary files and locks. No message names these. */
bool is_litter(const char *name)
{
	const char *base = path_base(name);

	return after(base, "._") || !strcmp(base, ".DS_Store") || after(base, ".kerncov-") ||
	       (*base == '.' && ends_with(base, ".lock"));
}

/* Any archive counts, and any compressed file that cannot be read. */
bool holds_coverage_data(const char *path)
{
	int fd = is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	struct unpack *unpack;
	const void *start;
	ssize_t size;
	bool holds;

	if (fd < 0)
		return false;
	unpack = unpack_open(fd);
	size = unpack_read(unpack, &start);
	holds = size < 0 || content_of(start, size) != CONTENT_OTHER;
	unpack_close(unpack);
	return holds;
}
