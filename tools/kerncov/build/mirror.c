// SPDX-License-Identifier: GPL-2.0
/* The copies that Kbuild compiles: of a user's module, and of the runtime. */
#include <ctype.h>
#include <fnmatch.h>

#include "build/mirror.h"
#include "work/work.h"
#include "lib/legacy.h"

/* Kbuild passes paths through make and the shell unquoted. */
static bool plain_byte(unsigned char c)
{
	return isalnum(c) || c >= 0x80 || strchr("/._+-@~", c);
}

bool kbuild_accepts(const char *path)
{
	while (*path && plain_byte(*path))
		path++;
	return !*path;
}

static bool is_link(const char *path)
{
	char ignored;

	return readlink(path, &ignored, 1) >= 0;
}

static struct vec links;

/* A link may since have given way to a folder, which stays. */
static void remove_links(void)
{
	const char *path;

	vec_for_each(path, &links) {
		if (is_link(path))
			unlink(path);
	}
}

/* Make a link that lasts until the tool exits, unless the name is taken. */
static void link_for_now(const char *target, const char *path)
{
	if (symlink(target, path))
		return;
	if (!links.len)
		atexit(remove_links);
	vec_add(&links, path);
}

/* What the user's own build left. An object with no .cmd file was shipped, and is source. */
static bool is_product(const char *dir, const char *name)
{
	static const char *const products[] = {
		".*.cmd", "*.ko", "*.mod", "*.mod.c", "*.gcno", "*.gcda", "modules.order", ".git",
	};

	for (size_t i = 0; i < ARRAY_SIZE(products); i++) {
		if (!fnmatch(products[i], name, 0))
			return true;
	}
	return is_file(format("%s/.%s.cmd", dir, name));
}

/*
 * Links are copied as what they lead to, so that the build cannot write through
 * one. @open holds the folders being copied, which a link may lead back to.
 */
static void copy_sources(const char *from, const char *to, struct vec *open)
{
	struct vec names = list_dir(from);
	const char *name;

	if (errno)
		err(1, "cannot read %s", escape(from));
	make_dirs(to);
	vec_add(open, from);
	vec_for_each(name, &names) {
		char *real = realpath(format("%s/%s", from, name), NULL);
		char *copy = format("%s/%s", to, name);
		const char *above;
		bool link_only;

		if (!real || is_product(from, name) || is_file(format("%s/" WORK_INDEX, real)))
			continue;
		if (is_file(real))
			copy_file(real, copy);
		if (!is_dir(real))
			continue;

		/* A link to a kernel is common, and too large to copy. */
		link_only = is_file(format("%s/include/linux/kconfig.h", real));
		vec_for_each(above, open)
			link_only |= !!path_below(above, real);
		if (link_only)
			link_for_now(real, copy);
		else
			copy_sources(real, copy, open);
	}
	open->len--;
}

/* Make @to show what @from holds now, over whatever earlier builds copied there. */
static void link_folder(const char *from, const char *to, const char *except)
{
	struct vec names = list_dir(from);
	const char *name;

	vec_for_each(name, &names) {
		char *real = format("%s/%s", from, name), *link = format("%s/%s", to, name);

		if (is_product(from, name) || path_below(except, link))
			continue;
		if (is_dir(link) && !is_link(link)) {
			link_folder(real, link, except);
			continue;
		}
		if (is_link(link) || files_differ(real, link))
			unlink(link);
		link_for_now(real, link);
	}
}

/*
 * Make the folder below @root that stands for @source, and return its name.
 *
 * Makefiles say things like -I$(src)/../include, so its parent folders get
 * links to all that the real ones hold. The links last only until the tool
 * exits: whoever copies the work folder must not be led through the whole disk.
 */
static char *make_stand_in(const char *source, const char *root)
{
	char *folder = format("%s%s", root, source), *from, *to;

	for (char *c = folder + strlen(root); *c; c++) {
		if (!plain_byte(*c))
			*c = '_';
	}

	/* The way there must not cross a link. */
	for (char *end = folder + strlen(root); *end;) {
		end = strchrnul(end + 1, '/');
		to = format("%.*s", (int)(end - folder), folder);
		if (is_link(to))
			unlink(to);
	}
	make_dirs(folder);

	for (from = path_dir(source), to = path_dir(folder); strcmp(to, root);
	     from = path_dir(from), to = path_dir(to))
		link_folder(from, to, folder);
	return folder;
}

/* Copy the module folder @source to below @root, and return the copy's name. */
char *mirror_module(const char *source, const char *root)
{
	char *copy = make_stand_in(source, root);
	struct vec open = {};

	remove_tree(copy);
	copy_sources(source, copy, &open);
	return copy;
}

/* Give the build a folder of its own to write to in place of @source, a module's neighbour. */
void mirror_neighbour(const char *source, const char *root)
{
	char *folder = make_stand_in(source, root);

	link_folder(source, folder, folder);
}

static void install_part(const char *from, const char *dir, const char *to, struct vec *files)
{
	const char *name;
	struct vec names;

	if (is_file(from)) {
		struct blob blob = must_read(from);

		update_file(format("%s/%s", dir, to), blob.data, blob.size);
		vec_add(files, to);
		return;
	}
	names = list_dir(from);
	if (errno)
		err(1, "cannot read %s", escape(from));
	vec_for_each(name, &names)
		install_part(format("%s/%s", from, name), dir,
			     *to ? format("%s/%s", to, name) : name, files);
}

/* Bring the runtime's source in @dir up to date, and add its files' names to @files. */
void install_runtime(const char *dir, struct vec *files)
{
	static const char *const glue[] = {
		"Makefile.foreign", "Makefile.kerncov", "Makefile.profraw", "Makefile.tree",
		"descriptor.h", "foreign.h", "kerncov.lds", "profraw.lds", "raw-version.sh",
		"select.sh", "vmlinux.lds",
	};

	for (size_t i = 0; i < ARRAY_SIZE(glue); i++) {
		char *name = format("scripts/%s", glue[i]);

		install_part(data_file(name), dir, name, files);
	}
	install_part(data_file("kernel"), dir, "", files);
	install_part(data_file("include"), dir, "include", files);
	install_part(data_file("Kconfig"), dir, "Kconfig", files);
}
