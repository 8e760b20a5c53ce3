// SPDX-License-Identifier: GPL-2.0
/* Read physical memory from a file of plain RAM, or from an ELF core. */
#include <fcntl.h>
#include <gelf.h>
#include <sys/param.h>

#include "recover/image.h"
#include "lib/legacy.h"

#define MAX_SEGMENTS	65535

/* Name the kinds of file that users take for an image. */
static const char *wrong_kind(const char *start)
{
	static const char *const packed[] = {
		"\x1f\x8b", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd", "BZh",
	};

	for (size_t i = 0; i < ARRAY_SIZE(packed); i++) {
		if (after(start, packed[i]))
			return "is compressed; unpack it first";
	}
	if (after(start, "KDUMP") || after(start, "makedumpfile"))
		return "is compressed by makedumpfile; give that -E, or copy /proc/vmcore";
	return NULL;
}

static const char *read_segments(struct image *image, __u64 file_size)
{
	const char *problem = NULL;
	GElf_Ehdr header;
	size_t count = 0;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(image->fd, ELF_C_READ, NULL);
	if (!gelf_getehdr(elf, &header) || elf_getphdrnum(elf, &count) || count > MAX_SEGMENTS)
		problem = "has a damaged ELF header";
	else if (header.e_type != ET_CORE)
		problem = "is an ELF file, but not a dump of memory";

	image->segments = xcalloc(problem ? 0 : count, sizeof(*image->segments));
	for (size_t i = 0; !problem && i < count; i++) {
		GElf_Phdr load;
		__u64 held;

		if (!gelf_getphdr(elf, (int)i, &load)) {
			problem = "has a damaged ELF header";
		} else if (load.p_type == PT_LOAD) {
			held = load.p_offset < file_size ? file_size - load.p_offset : 0;
			image->cut_short |= load.p_filesz > held;
			image->segments[image->nr_segments++] = (struct segment){
				load.p_paddr, load.p_offset, MIN(load.p_filesz, held)
			};
		}
	}
	elf_end(elf);
	return problem;
}

/* Return NULL, or why not. Either way the caller closes @image. */
const char *image_open(struct image *image, const char *path)
{
	char start[16] = "";
	off_t size;

	*image = (struct image){ .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) };
	size = image->fd < 0 ? -1 : lseek(image->fd, 0, SEEK_END);
	if (size < 0 || pread(image->fd, start, sizeof(start) - 1, 0) < 0)
		return errno == ESPIPE ? "is a pipe; save it to a file first" :
					 format("cannot be read: %s", strerror(errno));
	if (after(start, ELFMAG))
		return read_segments(image, size);

	image->flat = true;
	image->segments = xcalloc(1, sizeof(*image->segments));
	image->segments[image->nr_segments++].size = size;
	return wrong_kind(start);
}

void image_close(struct image *image)
{
	if (image->fd >= 0)
		close(image->fd);
	free(image->segments);
}

/* Return false unless the image has all @size bytes, in one piece. */
bool image_read(const struct image *image, __u64 address, void *data, size_t size)
{
	for (size_t i = 0; i < image->nr_segments; i++) {
		const struct segment *segment = &image->segments[i];
		const __u64 at = address - segment->address;

		if (at < segment->size && size <= segment->size - at)
			return pread(image->fd, data, size, (off_t)(segment->offset + at)) ==
			       (ssize_t)size;
	}
	return false;
}
