// SPDX-License-Identifier: GPL-2.0
/* Read a module or a vmlinux. */
#include <fcntl.h>
#include <gelf.h>

#include "work/binary.h"
#include "lib/legacy.h"

static void read_notes(struct binary *binary, Elf_Data *data)
{
	const unsigned char *bytes = data->d_buf;
	size_t at = 0, name, desc;
	GElf_Nhdr note;

	while ((at = gelf_getnote(data, at, &note, &name, &desc))) {
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			binary->id = hex(bytes + desc, note.n_descsz);
	}
}

static void read_modinfo(struct binary *binary, const Elf_Data *data)
{
	for (size_t at = 0; at < data->d_size;) {
		char *line = format("%.*s", (int)(data->d_size - at), (char *)data->d_buf + at);
		char *names = (char *)after(line, "depends="), *name;

		at += strlen(line) + 1;
		binary->name = after(line, "name=") ?: binary->name;
		while ((name = strsep(&names, ",")) && *name) {
			/* The list has file names, and the loader reads "-" as "_". */
			for (char *dash = name; (dash = strchr(dash, '-'));)
				*dash = '_';
			vec_add(&binary->depends, name);
		}
	}
}

/* Each unit's name is a string constant, which is exactly what the runtime will be given. */
static void find_units(struct binary *binary, const Elf_Data *data, const char *prefix)
{
	const char *at = data->d_buf, *end = at + data->d_size;

	while ((at = memmem(at, end - at, prefix, strlen(prefix)))) {
		size_t len = strnlen(at, end - at);

		if (at + len < end && ends_with(at, ".gcda"))
			vec_add(&binary->units, format("%s", at));
		at += len;
	}
}

/* List units only if @object_dir, the folder that they were compiled into, is given. */
struct binary *binary_read(const char *path, const char *object_dir)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	Elf_Scn *section = NULL;
	GElf_Ehdr header;
	size_t names;
	Elf *elf;

	if (fd < 0)
		err(1, "cannot read %s", escape(path));
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (!gelf_getehdr(elf, &header) || elf_getshdrstrndx(elf, &names))
		errx(1, "%s is not an ELF file; run 'kerncov build' again", escape(path));

	binary->path = path;
	binary->name = "vmlinux";
	while ((section = elf_nextscn(elf, section))) {
		Elf_Data *data = elf_getdata(section, NULL);
		const char *name;
		GElf_Shdr shdr;

		if (!data || !data->d_buf || !gelf_getshdr(section, &shdr))
			continue;
		name = elf_strptr(elf, names, shdr.sh_name) ?: "";
		if (shdr.sh_type == SHT_NOTE)
			read_notes(binary, data);
		else if (header.e_type == ET_REL && !strcmp(name, ".modinfo"))
			read_modinfo(binary, data);
		else if (object_dir && (shdr.sh_flags & SHF_ALLOC))
			find_units(binary, data, format("%s/", object_dir));
	}
	elf_end(elf);
	close(fd);
	binary->nr_measured = binary->units.len;

	if (!binary->id)
		errx(1, "%s has no build ID; link it with --build-id, as Kbuild does",
		     escape(path));
	return binary;
}
