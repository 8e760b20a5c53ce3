// SPDX-License-Identifier: GPL-2.0
/* The copies that Kbuild compiles: of a user's module, and of the runtime. */
#include <ctype.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "mirror.h"
#include "work.h"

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
		if (link_only) {
			make_link(real, copy);
			remove_at_exit(copy);
		} else {
			copy_sources(real, copy, open);
		}
	}
	open->len--;
}

/*
 * Copy the module folder @source to below @root, and return the copy's name.
 *
 * Makefiles say things like -I$(src)/../include, so the copy's parent folders
 * get links to all that the real ones hold. The links last only until the tool
 * exits: whoever copies the work folder must not be led through the whole disk.
 */
char *mirror_module(const char *source, const char *root)
{
	char *copy = format("%s%s", root, source), *from, *to;
	struct vec open = {};

	for (char *c = copy + strlen(root); *c; c++) {
		if (!plain_byte(*c))
			*c = '_';
	}

	/* A killed build leaves its links, and the path to the copy must not cross one. */
	for (to = copy; strcmp(to, root); to = path_dir(to))
		vec_add(&open, to);
	while (open.len) {
		struct stat st;

		to = open.at[--open.len];
		if (!lstat(to, &st) && S_ISLNK(st.st_mode))
			unlink(to);
	}
	remove_tree(copy);
	copy_sources(source, copy, &open);

	for (from = path_dir(source), to = path_dir(copy); strcmp(to, root);
	     from = path_dir(from), to = path_dir(to)) {
		struct vec names = list_dir(from);
		const char *name;

		vec_for_each(name, &names) {
			char *link = format("%s/%s", to, name);

			if (!symlink(format("%s/%s", from, name), link))
				remove_at_exit(link);
		}
	}
	return copy;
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
	install_part(data_file("kernel"), dir, "", files);
	install_part(data_file("include"), dir, "include", files);
	install_part(data_file("Kconfig"), dir, "Kconfig", files);
}
