// SPDX-License-Identifier: GPL-2.0
/* Read physical memory from a file of plain RAM, or from an ELF core. */
#include <elf.h>
#include <fcntl.h>
#include <sys/param.h>

#include "lib/error.h"
#include "lib/text.h"
#include "lib/unpack.h"
#include "recover/dump.h"

#define DAMAGED	"has a damaged ELF header"

/* Name the kinds of file that users take for a dump. */
static const char *wrong_kind(const char *start, size_t size)
{
	if (is_compressed(start, size))
		return "is compressed; unpack it first";
	if (after(start, "KDUMP") || after(start, "makedumpfile"))
		return "is compressed by makedumpfile; give that -E, or copy /proc/vmcore";
	return NULL;
}

static bool read_at(const struct dump *dump, __u64 offset, void *data, size_t size)
{
	return pread(dump->fd, data, size, (off_t)offset) == (ssize_t)size;
}

/* QEMU writes a core of 32 bits for a CPU that has been reset. */
static bool read_header(const struct dump *dump, Elf64_Ehdr *header)
{
	Elf32_Ehdr narrow;

	if (!read_at(dump, 0, &narrow, sizeof(narrow)) || narrow.e_ident[EI_DATA] != ELFDATA2LSB)
		return false;
	if (narrow.e_ident[EI_CLASS] != ELFCLASS32)
		return narrow.e_ident[EI_CLASS] == ELFCLASS64 &&
		       read_at(dump, 0, header, sizeof(*header));
	*header = (Elf64_Ehdr){
		.e_ident[EI_CLASS] = ELFCLASS32, .e_type = narrow.e_type,
		.e_phoff = narrow.e_phoff, .e_phnum = narrow.e_phnum,
	};
	return true;
}

static bool read_segment(const struct dump *dump, const Elf64_Ehdr *header, size_t index,
			 Elf64_Phdr *load)
{
	Elf32_Phdr narrow;

	if (header->e_ident[EI_CLASS] == ELFCLASS64)
		return read_at(dump, header->e_phoff + index * sizeof(*load), load, sizeof(*load));
	if (!read_at(dump, header->e_phoff + index * sizeof(narrow), &narrow, sizeof(narrow)))
		return false;
	*load = (Elf64_Phdr){
		.p_type = narrow.p_type, .p_offset = narrow.p_offset, .p_paddr = narrow.p_paddr,
		.p_filesz = narrow.p_filesz,
	};
	return true;
}

/* kerncov-static has no libelf to do this. */
static const char *read_segments(struct dump *dump, __u64 file_size)
{
	Elf64_Ehdr header;

	if (!read_header(dump, &header) || header.e_phnum == PN_XNUM)
		return DAMAGED;
	if (header.e_type != ET_CORE)
		return "is an ELF file, but not a dump of memory";

	dump->segments = xcalloc(header.e_phnum, sizeof(*dump->segments));
	for (size_t i = 0; i < header.e_phnum; i++) {
		Elf64_Phdr load;
		__u64 held;

		if (!read_segment(dump, &header, i, &load))
			return DAMAGED;
		if (load.p_type != PT_LOAD)
			continue;
		held = load.p_offset < file_size ? file_size - load.p_offset : 0;
		dump->cut_short |= load.p_filesz > held;
		dump->segments[dump->nr_segments++] = (struct segment){
			load.p_paddr, load.p_offset, MIN(load.p_filesz, held)
		};
	}
	return NULL;
}

/* Return NULL, or why not. Either way the caller closes @dump. */
const char *dump_open(struct dump *dump, const char *path)
{
	char start[16] = "";
	off_t size;

	*dump = (struct dump){ .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) };
	size = dump->fd < 0 ? -1 : lseek(dump->fd, 0, SEEK_END);
	if (size < 0 || pread(dump->fd, start, sizeof(start) - 1, 0) < 0)
		return errno == ESPIPE ? "is a pipe; save it to a file first" :
					 problem_text("cannot be read: %s", strerror(errno));
	if (after(start, ELFMAG))
		return read_segments(dump, size);

	dump->flat = true;
	dump->segments = xcalloc(1, sizeof(*dump->segments));
	dump->segments[dump->nr_segments++].size = size;
	return wrong_kind(start, sizeof(start));
}

void dump_close(struct dump *dump)
{
	if (dump->fd >= 0)
		close(dump->fd);
	free(dump->segments);
}

/* Return false unless the dump has all @size bytes, in one piece. */
bool dump_read(const struct dump *dump, __u64 address, void *data, size_t size)
{
	for (size_t i = 0; i < dump->nr_segments; i++) {
		const struct segment *segment = &dump->segments[i];
		const __u64 at = address - segment->address;

		if (at < segment->size && size <= segment->size - at)
			return read_at(dump, segment->offset + at, data, size);
	}
	return false;
}
