// SPDX-License-Identifier: GPL-2.0
/* The copy of a user's module that Kbuild compiles, below a root in the work folder. */
#include <fnmatch.h>

#include "build/kbuild.h"
#include "build/mirror.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"
#include "work/work.h"

/* Whether a build made it. An object with no .cmd file was shipped, and is source. */
bool is_product(const char *dir, const char *name)
{
	static const char *const products[] = {
		".*.cmd", "*.ko", "*.mod", "*.mod.c", "*.gcno", "*.gcda", "modules.order", ".git",
	};

	for (size_t i = 0; i < ARRAY_SIZE(products); i++) {
		if (!fnmatch(products[i], name, 0))
			return true;
	}
	return is_file(path_of("%s/.%s.cmd", dir, name));
}

/* Make a link that lasts until mirror_remove_links(), unless the name is taken. */
static int link_for_now(const char *target, const char *path)
{
	if (symlink(target, path) && errno != EEXIST)
		return fail_errno("cannot create the link %s", path);
	return 0;
}

/* Whoever copies the work folder must not be led through the whole disk. */
void mirror_remove_links(const char *root)
{
	struct vec names __scoped_items = {};
	const char *name;

	try_list_dir(root, &names);
	vec_for_each(name, &names) {
		char *path __scoped = format("%s/%s", root, name);
		char first;

		if (readlink(path, &first, 1) < 0)
			mirror_remove_links(path);
		else if (first == '/')
			unlink(path);
	}
}

/* A link to a kernel is common, and too large to copy. Another may lead back to an @open folder. */
static bool stays_link(const char *dir, const struct vec *open)
{
	const char *above;

	vec_for_each(above, open) {
		if (path_below(above, dir))
			return true;
	}
	return is_file(path_of("%s/include/linux/kconfig.h", dir));
}

/*
 * Links are copied as what they lead to, so that the build cannot write through
 * one. @open holds the folders being copied.
 */
static int copy_sources(const char *from, const char *to, struct vec *open)
{
	struct vec names __scoped_items = {};
	const char *name;
	int result;

	if (try_list_dir(from, &names))
		return fail_errno("cannot read %s", from);
	result = make_dirs(to);
	vec_add(open, from);
	vec_for_each(name, &names) {
		char *real __scoped = realpath(path_of("%s/%s", from, name), NULL);
		const char *copy = path_of("%s/%s", to, name);

		if (result || !real || is_product(from, name) ||
		    is_file(path_of("%s/" WORK_INDEX, real)))
			continue;
		if (is_file(real))
			result = copy_file(real, copy);
		else if (is_dir(real))
			result = stays_link(real, open) ? link_for_now(real, copy) :
							  copy_sources(real, copy, open);
	}
	open->at[--open->len] = NULL;
	return result;
}

/* Make @to show what @from holds now, over whatever earlier builds copied there. */
static int link_folder(const char *from, const char *to, const char *except)
{
	struct vec names __scoped_items = {};
	const char *name;
	int result = 0;

	/* A folder on the way to the user's need not be readable. */
	try_list_dir(from, &names);
	vec_for_each(name, &names) {
		const char *real = path_of("%s/%s", from, name), *link = path_of("%s/%s", to, name);

		if (result || is_product(from, name) || path_below(except, link))
			continue;
		if (is_dir(link) && !is_link(link)) {
			result = link_folder(real, link, except);
			continue;
		}
		if (is_link(link) || files_differ(real, link))
			unlink(link);
		result = link_for_now(real, link);
	}
	return result;
}

/* The folder below @root that stands for @source. The caller frees it. */
char *mirror_path(const char *source, const char *root)
{
	char *folder = format("%s%s", root, source);

	for (char *c = folder + strlen(root); *c; c++) {
		if (!kbuild_accepts(*c))
			*c = '_';
	}
	return folder;
}

/*
 * Make @folder, which stands for @source. Makefiles say things like
 * -I$(src)/../include, so its parents get links to all that the real ones hold.
 */
static int make_stand_in(const char *source, const char *root, const char *folder)
{
	const int start = (int)strlen(root);

	/* The way there must not cross a link. */
	for (const char *end = folder + start; *end;) {
		const char *step;

		end = strchrnul(end + 1, '/');
		step = path_of("%.*s", (int)(end - folder), folder);
		if (is_link(step))
			unlink(step);
	}
	if (make_dirs(folder))
		return -1;

	for (int len = 1; source[len]; len++) {
		if (source[len] == '/' && link_folder(path_of("%.*s", len, source),
						      path_of("%.*s", start + len, folder), folder))
			return -1;
	}
	return 0;
}

/* Copy the module folder @source to its mirror_path(), which is not there yet. */
int mirror_module(const char *source, const char *root)
{
	char *copy __scoped = mirror_path(source, root);
	struct vec open __scoped_vec = {};

	return make_stand_in(source, root, copy) ?: copy_sources(source, copy, &open);
}

/* Give the build a folder of its own to write to in place of @source, a module's neighbour. */
int mirror_neighbour(const char *source, const char *root)
{
	char *folder __scoped = mirror_path(source, root);

	return make_stand_in(source, root, folder) ?: link_folder(source, folder, folder);
}
