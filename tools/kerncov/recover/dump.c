// SPDX-License-Identifier: GPL-2.0
/* Read physical memory from a dump of any kind. A file of no known kind is plain RAM. */
#include <elf.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/vfs.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"
#include "lib/unpack.h"
#include "recover/core.h"
#include "recover/flattened.h"
#include "recover/kdump.h"

bool dump_read_file(const struct dump *dump, __u64 offset, void *data, size_t size)
{
	return pread(dump->fd, data, size, (off_t)offset) == (ssize_t)size;
}

/* In any order. */
void segments_add(struct segments *segments, struct segment segment)
{
	const size_t count = segments->count;

	if (!segment.size || segment.address + segment.size < segment.address)
		return;
	/* The room is the next power of two. */
	if (!(count & (count - 1)))
		segments->at = xgrow(segments->at, count, MAX(2 * count, 1), sizeof(segment));
	segments->at[segments->count++] = segment;
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct segment *)a)->address, ((const struct segment *)b)->address);
}

/* /proc/vmcore has the kernel's image twice. */
static void put_in_order(struct segments *segments)
{
	size_t kept = 0;
	__u64 end = 0;

	if (segments->count)
		qsort(segments->at, segments->count, sizeof(*segments->at), compare_starts);
	for (size_t i = 0; i < segments->count; i++) {
		const struct segment next = segments->at[i];
		const __u64 twice = end > next.address ? end - next.address : 0;

		if (twice >= next.size)
			continue;
		segments->at[kept++] = (struct segment){
			next.address + twice, next.offset + twice, next.size - twice
		};
		end = next.address + next.size;
	}
	segments->count = kept;
}

static const char *open_kind(struct dump *dump, bool may_be_flattened)
{
	const off_t size = dump->fd < 0 ? -1 : lseek(dump->fd, 0, SEEK_END);
	char start[16] = "";

	if (size < 0 || pread(dump->fd, start, sizeof(start) - 1, 0) < 0)
		return errno == ESPIPE ? "is a pipe; save it to a file first" :
					 problem_text("cannot be read: %s", strerror(errno));
	if (after(start, ELFMAG))
		return core_open(dump, size);
	if (after(start, KDUMP_MAGIC))
		return kdump_open(dump, size);
	if (may_be_flattened && after(start, FLATTENED_MAGIC))
		return unflatten(dump, size) ?: open_kind(dump, false);
	if (is_compressed(start, sizeof(start)))
		return "is compressed; unpack it first";
	dump->flat = true;
	segments_add(&dump->held, (struct segment){ .size = size });
	return NULL;
}

/* Return NULL, or why not. Either way the caller closes @dump. */
const char *dump_open(struct dump *dump, const char *path)
{
	const char *problem;
	struct statfs fs;

	*dump = (struct dump){ .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) };
	problem = open_kind(dump, true);
	put_in_order(&dump->held);
	put_in_order(&dump->zeros);
	dump->live = !fstatfs(dump->fd, &fs) && fs.f_type == PROC_SUPER_MAGIC &&
		     same_file(path, "/proc/vmcore");
	return problem;
}

void dump_close(struct dump *dump)
{
	close_scoped(&dump->fd);
	free(dump->held.at);
	free(dump->zeros.at);
}

/* The first segment that ends after @address, or NULL. */
static const struct segment *segment_from(const struct segments *segments, __u64 address)
{
	size_t low = 0, high = segments->count;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (segments->at[middle].address + segments->at[middle].size > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low < segments->count ? &segments->at[low] : NULL;
}

/* Return how many of the bytes have been read. */
static size_t read_some(const struct dump *dump, __u64 address, void *data, size_t size)
{
	const struct segment *held = segment_from(&dump->held, address), *zeros;

	if (held && held->address <= address) {
		const __u64 at = address - held->address;

		size = MIN(size, held->size - at);
		if (dump->page_size)
			return kdump_read(dump, held->offset + at, data, size);
		return dump_read_file(dump, held->offset + at, data, size) ? size : 0;
	}
	zeros = segment_from(&dump->zeros, address);
	if (!zeros || zeros->address > address)
		return 0;
	size = MIN(size, MIN(zeros->address + zeros->size, held ? held->address : ~0ULL) - address);
	memset(data, 0, size);
	return size;
}

/* Return false unless the dump has all @size bytes. */
bool dump_read(const struct dump *dump, __u64 address, void *data, size_t size)
{
	for (size_t at = 0, got; at < size; at += got) {
		got = read_some(dump, address + at, (char *)data + at, size - at);
		if (!got)
			return false;
	}
	return true;
}

/*
 * /proc/vmcore lacks what memmap= has reserved, and the capture kernel leaves that
 * alone. @address must be known to be RAM's. read() would refuse a high one.
 */
bool dump_read_reserved(const struct dump *dump, __u64 address, void *data, size_t size)
{
	int fd __scoped_fd = dump->live ? open("/dev/mem", O_RDONLY | O_CLOEXEC) : -1;
	const size_t before = address % getpagesize();
	char *pages = mmap(NULL, before + size, PROT_READ, MAP_SHARED, fd,
			   (off_t)(address - before));

	if (pages == MAP_FAILED)
		return false;
	memcpy(data, pages + before, size);
	munmap(pages, before + size);
	return true;
}
