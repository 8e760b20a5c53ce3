// SPDX-License-Identifier: GPL-2.0
/* Read physical memory from a file of plain RAM, or from an ELF core. */
#include <fcntl.h>
#include <gelf.h>
#include <sys/param.h>

#include "lib/error.h"
#include "lib/text.h"
#include "lib/unpack.h"
#include "recover/dump.h"

#define MAX_SEGMENTS	65535

/* Name the kinds of file that users take for a dump. */
static const char *wrong_kind(const char *start, size_t size)
{
	if (is_compressed(start, size))
		return "is compressed; unpack it first";
	if (after(start, "KDUMP") || after(start, "makedumpfile"))
		return "is compressed by makedumpfile; give that -E, or copy /proc/vmcore";
	return NULL;
}

static const char *read_segments(struct dump *dump, __u64 file_size)
{
	const char *problem = NULL;
	GElf_Ehdr header;
	size_t count = 0;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(dump->fd, ELF_C_READ, NULL);
	if (!gelf_getehdr(elf, &header) || elf_getphdrnum(elf, &count) || count > MAX_SEGMENTS)
		problem = "has a damaged ELF header";
	else if (header.e_type != ET_CORE)
		problem = "is an ELF file, but not a dump of memory";

	dump->segments = xcalloc(problem ? 0 : count, sizeof(*dump->segments));
	for (size_t i = 0; !problem && i < count; i++) {
		GElf_Phdr load;
		__u64 held;

		if (!gelf_getphdr(elf, (int)i, &load)) {
			problem = "has a damaged ELF header";
		} else if (load.p_type == PT_LOAD) {
			held = load.p_offset < file_size ? file_size - load.p_offset : 0;
			dump->cut_short |= load.p_filesz > held;
			dump->segments[dump->nr_segments++] = (struct segment){
				load.p_paddr, load.p_offset, MIN(load.p_filesz, held)
			};
		}
	}
	elf_end(elf);
	return problem;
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
			return pread(dump->fd, data, size, (off_t)(segment->offset + at)) ==
			       (ssize_t)size;
	}
	return false;
}
