// SPDX-License-Identifier: GPL-2.0
/* Read one section of a binary, or write a file that has only some. */
#include <fcntl.h>
#include <gelf.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"
#include "work/section.h"

static bool copy_section(Elf *elf, const char *name, struct blob *content)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	while ((section = elf_nextscn(elf, section))) {
		const Elf_Data *data;

		if (!gelf_getshdr(section, &header))
			return false;
		if (strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name))
			continue;
		data = elf_getdata(section, NULL);
		if (!data || !data->d_buf)
			return false;
		*content = (struct blob){ xcopy(data->d_buf, data->d_size), data->d_size };
		break;
	}
	return true;
}

/* The caller frees the data, which is NULL if there is no such section. No NUL need follow it. */
int read_section(const char *path, const char *name, struct blob *content)
{
	int fd __scoped_fd = open(path, O_RDONLY | O_CLOEXEC);
	bool whole;
	Elf *elf;

	*content = (struct blob){};
	if (fd < 0)
		return fail_errno("cannot read %s", path);
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	whole = copy_section(elf, name, content);
	elf_end(elf);
	return whole ? 0 : fail("%s is damaged; run 'kerncov build' again", path);
}

static bool add_section(Elf *elf, struct blob content, GElf_Shdr header)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	if (!data)
		return false;
	data->d_buf = content.data;
	data->d_size = content.size;
	data->d_align = sizeof(__u64);
	return gelf_update_shdr(section, &header);
}

/* The first section has the names of all. */
static bool fill_object(Elf *elf, const struct section *sections, size_t count, struct blob names)
{
	Elf64_Ehdr *header = elf64_newehdr(elf);
	size_t name_at = 1;

	if (!header || !add_section(elf, names, (GElf_Shdr){ 0, SHT_STRTAB }))
		return false;
	header->e_type = ET_REL;
	header->e_version = EV_CURRENT;
	header->e_shstrndx = 1;
	for (size_t i = 0; i < count; name_at += strlen(sections[i++].name) + 1) {
		if (!add_section(elf, sections[i].content, (GElf_Shdr){ name_at, SHT_PROGBITS }))
			return false;
	}
	return elf_update(elf, ELF_C_WRITE) >= 0;
}

/* Write a 64-bit object file with these sections, for no machine in particular. */
int write_sections(const char *path, const struct section *sections, size_t count)
{
	int fd __scoped_fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	struct blob names;
	bool whole;
	FILE *out;
	Elf *elf;

	if (fd < 0)
		return fail_errno("cannot write %s", path);
	out = blob_open(&names);
	fputc('\0', out);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s%c", sections[i].name, '\0');
	blob_close(out);

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_WRITE, NULL);
	whole = fill_object(elf, sections, count, names);
	if (!whole)
		notice_errno("cannot write %s", path);
	elf_end(elf);
	free(names.data);
	return whole ? 0 : -1;
}
