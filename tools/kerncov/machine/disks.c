// SPDX-License-Identifier: GPL-2.0
/* The disks of --disk. */
#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"
#include "lib/unpack.h"
#include "machine/disks.h"

#define SECTOR		512
#define MOST_BYTES	(8LL << 40)

/* The bytes in a size such as "64M" or "1.5GiB", or -1 if @word is none. */
static double parse_size(const char *word)
{
	static const char units[] = "KMGT";
	const size_t digits = strspn(word, "0123456789.");
	const int letter = toupper((unsigned char)word[digits]);
	const char *unit = letter ? strchr(units, letter) : NULL;
	const char *rest = word + digits + !!unit;
	char *end;
	double number = strtod(word, &end);

	if (!digits || end != word + digits ||
	    (*rest && (!unit || (strcasecmp(rest, "B") && strcasecmp(rest, "iB")))))
		return -1;
	/* Without a unit it is in MiB, as for --memory. */
	return number * (double)(1LL << 10 * (unit ? unit - units + 1 : 2));
}

/* The name gives the format. The content must not, since the guest can write anything there. */
static int use_file(struct disk *disk, struct arena *arena, const char *word)
{
	int fd __scoped_fd = open(word, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char start[8] = "";
	struct stat st;

	if (fd < 0 && errno == ENOENT)
		return fail("--disk %s: that is neither a size, such as 64M, nor a file", word);
	if (fd < 0 || fstat(fd, &st))
		return fail_errno("--disk %s", word);
	if (!S_ISREG(st.st_mode) && !S_ISBLK(st.st_mode))
		return fail("--disk %s: that is neither a plain file nor a block device", word);
	if (read(fd, start, sizeof(start)) <= 0)
		return fail("--disk %s: it is empty; give it a size with truncate -s", word);
	if (is_compressed(start, sizeof(start)))
		return fail("--disk %s: it is compressed; unpack it first", word);
	disk->qcow2 = ends_with(word, ".qcow2");
	if (!disk->qcow2 && !memcmp(start, "QFI\xfb", 4))
		return fail("--disk %s: it is in the qcow2 format; give it a name that ends in .qcow2",
			    word);
	disk->read_only = access(word, W_OK);
	if (disk->read_only)
		notice("--disk %s: you cannot write to it, so it is read-only in the guest", word);
	disk->file = arena_keep(arena, path_absolute(word));
	return disk->file ? 0 : -1;
}

/* @word is a size, or else a file. */
int disk_add(struct job *job, const char *word)
{
	struct disk *disk = arena_alloc(&job->arena, 1, sizeof(*disk));
	const double size = parse_size(word);

	vec_add(&job->machine.disks, disk);
	if (size < 0)
		return use_file(disk, &job->arena, word);
	if (size < SECTOR || size > MOST_BYTES)
		return fail("--disk %s: a disk has from %d bytes to %lld TiB", word, SECTOR,
			    MOST_BYTES >> 40);
	disk->size = (off_t)size / SECTOR * SECTOR;
	return 0;
}

/* The disk's file. That of an empty one is made at @path. NULL on an error. */
const char *disk_file(const struct disk *disk, struct arena *arena, const char *path)
{
	if (disk->file)
		return disk->file;
	if (write_file(path, "", 0))
		return NULL;
	if (!truncate(path, disk->size))
		return arena_keep(arena, path_absolute(path));
	notice_errno("cannot make the disk %s", path);
	return NULL;
}
