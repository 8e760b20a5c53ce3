// SPDX-License-Identifier: GPL-2.0
/* Read one section of a binary. */
#include <fcntl.h>
#include <gelf.h>

#include "lib/error.h"
#include "lib/file.h"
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
