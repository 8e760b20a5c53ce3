// SPDX-License-Identifier: GPL-2.0
/* Unpacking the host's cpio archive, as a guest's kernel does with its initramfs. */
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "guest/init.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"

/* A header of the format "newc" is a magic number, and then fields of 8 hexadecimal digits. */
enum { MODE = 1, TIME = 5, SIZE = 6, NAME_SIZE = 11, NR_FIELDS = 13 };

#define MAGIC_SIZE	6
#define DIGITS		8
#define HEADER_SIZE	(MAGIC_SIZE + NR_FIELDS * DIGITS)

static size_t field(const char *header, size_t index)
{
	char digits[DIGITS + 1] = "";

	memcpy(digits, header + MAGIC_SIZE + index * DIGITS, DIGITS);
	return strtoul(digits, NULL, 16);
}

static int unpack_entry(const char *path, const char *header, const char *data, bool links)
{
	const mode_t mode = field(header, MODE);
	const struct timespec time = { (time_t)field(header, TIME) };
	const size_t size = field(header, SIZE);

	if (S_ISLNK(mode))
		return links ? make_link(path_of("%.*s", (int)size, data), path) :
			       make_parent(path);
	if (links)
		return 0;
	if (S_ISDIR(mode) ? make_dirs(path) : write_file(path, data, size))
		return -1;
	if (chmod(path, mode & ACCESSPERMS) ||
	    utimensat(AT_FDCWD, path, (struct timespec[]){ time, time }, 0))
		return fail_errno("cannot create %s", path);
	return 0;
}

static int unpack_entries(struct blob archive, const char *dir, bool links)
{
	for (size_t at = 0; at + HEADER_SIZE < archive.size;) {
		const char *header = archive.data + at, *name = header + HEADER_SIZE;
		const size_t start = roundup(at + HEADER_SIZE + field(header, NAME_SIZE), 4);

		at = roundup(start + field(header, SIZE), 4);
		if (at > archive.size)
			break;
		if (!strcmp(name, "TRAILER!!!"))
			return 0;
		if (unpack_entry(path_of("%s/%s", dir, name), header, archive.data + start, links))
			return -1;
	}
	return fail("the host's files are cut short");
}

/* Links come last, so that nothing is written through one. */
int unpack_archive(const char *path, const char *dir)
{
	struct blob archive;
	int result;

	if (read_file(path, &archive))
		return -1;
	result = unpack_entries(archive, dir, false) ?: unpack_entries(archive, dir, true);
	free(archive.data);
	return result;
}
