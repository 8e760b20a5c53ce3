// SPDX-License-Identifier: GPL-2.0
/* Read a module or a vmlinux. */
#include <fcntl.h>
#include <gelf.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "work/binary.h"

/* @text up to its first dot, as the loader spells a module's name. The caller frees it. */
char *module_name(const char *text)
{
	char *name = xcopy(text, strcspn(text, "."));

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static void read_notes(struct binary *binary, Elf_Data *data)
{
	const unsigned char *bytes = data->d_buf;
	size_t at = 0, name, desc;
	GElf_Nhdr note;

	while ((at = gelf_getnote(data, at, &note, &name, &desc))) {
		if (!binary->id && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			binary->id = hex(bytes + desc, note.n_descsz);
	}
}

/* @words is as in "pre: a b post: c". */
static void read_soft_dependencies(struct binary *binary, char *words)
{
	struct vec *list = NULL;
	const char *word;

	while ((word = strsep(&words, " \t"))) {
		if (!strcmp(word, "pre:"))
			list = &binary->wanted_before;
		else if (!strcmp(word, "post:"))
			list = &binary->wanted_after;
		else if (*word && list)
			vec_add_new(list, word);
	}
}

static void read_modinfo(struct binary *binary, const Elf_Data *data)
{
	for (size_t at = 0; at < data->d_size;) {
		char *line __scoped = format("%.*s", (int)(data->d_size - at),
					     (char *)data->d_buf + at);
		char *names = (char *)after(line, "depends="), *name;

		at += strlen(line) + 1;
		binary->name = binary->name ?: xstrdup(after(line, "name="));
		binary->in_tree |= !strcmp(line, "intree=Y");
		while ((name = strsep(&names, ",")) && *name)
			vec_add(&binary->depends, module_name(name));
		read_soft_dependencies(binary, (char *)after(line, "softdep="));
	}
}

/* Each unit's name is a string constant, which is exactly what the runtime will be given. */
static void find_units(struct binary *binary, const Elf_Data *data, const char *prefix)
{
	const char *at = data->d_buf, *end = at + data->d_size;

	while ((at = memmem(at, end - at, prefix, strlen(prefix)))) {
		size_t len = strnlen(at, end - at);

		if (at + len < end && ends_with(at, ".gcda"))
			vec_add(&binary->units, xstrdup(at));
		at += len;
	}
}

static int read_sections(struct binary *binary, Elf *elf, const char *object_dir)
{
	Elf_Scn *section = NULL;
	GElf_Ehdr header;
	size_t names;

	if (!gelf_getehdr(elf, &header) || elf_getshdrstrndx(elf, &names))
		return fail("%s is not an ELF file; run 'kerncov build' again", binary->path);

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
			find_units(binary, data, path_of("%s/", object_dir));
	}
	binary->name = binary->name ?: xstrdup("vmlinux");
	binary->nr_measured = binary->units.len;
	if (!binary->id)
		return fail("%s has no build ID; link it with --build-id, as Kbuild does",
			    binary->path);
	return 0;
}

/*
 * Add the file @path to @binaries. Its units are listed only if @object_dir, the
 * folder that their names start with, is given.
 */
int binary_read(struct vec *binaries, const char *path, const char *object_dir)
{
	int fd __scoped_fd = open(path, O_RDONLY | O_CLOEXEC);
	struct binary *binary;
	int result;
	Elf *elf;

	if (fd < 0)
		return fail_errno("cannot read %s", path);
	binary = xcalloc(1, sizeof(*binary));
	binary->path = xstrdup(path);
	vec_add(binaries, binary);

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	result = read_sections(binary, elf, object_dir);
	elf_end(elf);
	return result;
}

void binaries_free(struct vec *binaries)
{
	struct binary *binary;

	vec_for_each(binary, binaries) {
		free(binary->path);
		free(binary->name);
		free(binary->id);
		free(binary->make_dir);
		vec_free(&binary->depends);
		vec_free(&binary->wanted_before);
		vec_free(&binary->wanted_after);
		free(binary->rest);
		vec_free(&binary->units);
		vec_free(&binary->sources);
		vec_free(&binary->unmeasured);
		vec_free(&binary->skipped);
	}
	vec_free(binaries);
}
