// SPDX-License-Identifier: GPL-2.0
/* Which memory an ELF core holds. kerncov-static has no libelf to say so. */
#include <elf.h>
#include <sys/param.h>

#include "recover/core.h"

#define DAMAGED	"has a damaged ELF header"

/* QEMU writes a core of 32 bits for a CPU that has been reset. */
static bool read_header(const struct dump *dump, Elf64_Ehdr *header)
{
	Elf32_Ehdr narrow;

	if (!dump_read_file(dump, 0, &narrow, sizeof(narrow)) ||
	    narrow.e_ident[EI_DATA] != ELFDATA2LSB)
		return false;
	if (narrow.e_ident[EI_CLASS] != ELFCLASS32)
		return narrow.e_ident[EI_CLASS] == ELFCLASS64 &&
		       dump_read_file(dump, 0, header, sizeof(*header));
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
		return dump_read_file(dump, header->e_phoff + index * sizeof(*load), load,
				      sizeof(*load));
	if (!dump_read_file(dump, header->e_phoff + index * sizeof(narrow), &narrow,
			    sizeof(narrow)))
		return false;
	*load = (Elf64_Phdr){
		.p_type = narrow.p_type, .p_offset = narrow.p_offset, .p_paddr = narrow.p_paddr,
		.p_filesz = narrow.p_filesz, .p_memsz = narrow.p_memsz,
	};
	return true;
}

/* A filtered dump of a large machine has more than the header can state. */
static bool count_segments(const struct dump *dump, const Elf64_Ehdr *header, size_t *count)
{
	Elf64_Shdr first = { .sh_info = header->e_phnum };

	if (header->e_phnum == PN_XNUM &&
	    (!header->e_shoff || !dump_read_file(dump, header->e_shoff, &first, sizeof(first))))
		return false;
	*count = first.sh_info;
	return true;
}

/* Return NULL, or why not. */
const char *core_open(struct dump *dump, __u64 file_size)
{
	Elf64_Ehdr header;
	size_t count;

	if (!read_header(dump, &header) || !count_segments(dump, &header, &count))
		return DAMAGED;
	if (header.e_type != ET_CORE)
		return "is an ELF file, but not a dump of memory";

	for (size_t i = 0; i < count; i++) {
		Elf64_Phdr load;
		__u64 held;

		if (!read_segment(dump, &header, i, &load))
			return DAMAGED;
		if (load.p_type != PT_LOAD)
			continue;
		held = load.p_offset < file_size ? file_size - load.p_offset : 0;
		dump->cut_short |= load.p_filesz > held;
		segments_add(&dump->held, (struct segment){
			load.p_paddr, load.p_offset, MIN(load.p_filesz, held)
		});
		/* makedumpfile leaves out a page that the kernel uses only if it is all zeros. */
		if (load.p_memsz > load.p_filesz)
			segments_add(&dump->zeros, (struct segment){
				load.p_paddr + load.p_filesz, 0, load.p_memsz - load.p_filesz
			});
	}
	return NULL;
}
