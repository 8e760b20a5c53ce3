// SPDX-License-Identifier: GPL-2.0
/* The copy of a user's module that Kbuild compiles, below a root in the private folder. */
#include <fnmatch.h>
#include <sys/stat.h>

#include "build/kbuild.h"
#include "build/mirror.h"
#include "build/private.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"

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

/* Whether @copy has the size and the time of the file @path, as copy_file() leaves it. */
bool is_fresh_copy(const char *path, const char *copy)
{
	struct stat a, b;

	return !stat(path, &a) && !stat(copy, &b) && a.st_size == b.st_size &&
	       same_bytes(&a.st_mtim, &b.st_mtim, sizeof(a.st_mtim));
}

/* Make a link that lasts until mirror_remove_links(), unless the name is taken. */
static int link_for_now(const char *target, const char *path)
{
	if (symlink(target, path) && errno != EEXIST)
		return fail_errno("cannot create the link %s", path);
	return 0;
}

/* The next build must find only the neighbours that exist then. */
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

static bool is_kerncovs(const char *dir)
{
	return is_file(path_of("%s/" WORK_INDEX, dir)) ||
	       is_file(path_of("%s/" PRIVATE_INDEX, dir));
}

/* Whether the copy of the folder @top will have its file or folder @real. */
static bool is_copied(const char *real, const char *top)
{
	char *dir __scoped = path_dir(real);

	if (!strcmp(real, top) || !path_below(real, top))
		return !strcmp(real, top);
	return !is_product(dir, path_base(real)) && !is_kerncovs(real) &&
	       !is_file(path_of("%s/include/linux/kconfig.h", real)) && is_copied(dir, top);
}

/* The module's folder, its copy, and the folders that are being copied. */
struct copying {
	const char *source, *copy;
	struct vec open;
};

/* Make @path, in the copy, a link to what stands for @real there. */
static int link_within(const struct copying *cp, const char *real, const char *path)
{
	char *target __scoped = format(".%s", path_below(real, cp->source));

	for (const char *at = path_below(path, cp->copy); (at = strchr(at + 1, '/'));) {
		char *shorter __scoped = target;

		target = format("../%s", shorter);
	}
	return make_link(target, path);
}

/*
 * A link within the module's folder is one within the copy, so that the compiler
 * sees one file. Another is copied as what it leads to, so that the build cannot
 * write through it.
 */
static int copy_sources(struct copying *cp, const char *from, const char *to)
{
	struct vec names __scoped_items = {};
	const char *name;
	int result;

	if (try_list_dir(from, &names))
		return fail_errno("cannot read %s", from);
	result = make_dirs(to);
	vec_add(&cp->open, from);
	vec_for_each(name, &names) {
		const char *path = path_of("%s/%s", from, name), *copy = path_of("%s/%s", to, name);
		char *real __scoped = realpath(path, NULL);

		if (result || !real || is_product(from, name) || is_kerncovs(real))
			continue;
		if (strcmp(real, path) && is_copied(real, cp->source))
			result = link_within(cp, real, copy);
		else if (is_file(real))
			result = copy_file(real, copy);
		else if (is_dir(real))
			result = stays_link(real, &cp->open) ? link_for_now(real, copy) :
							       copy_sources(cp, real, copy);
	}
	cp->open.at[--cp->open.len] = NULL;
	return result;
}

/* After a build, remove from @copy each file that is as in @source. It may be a secret. */
void mirror_drop_sources(const char *source, const char *copy)
{
	struct vec names __scoped_items = {};
	const char *name;

	try_list_dir(copy, &names);
	vec_for_each(name, &names) {
		char *from __scoped = format("%s/%s", source, name);
		char *to __scoped = format("%s/%s", copy, name);
		struct stat was, is;

		if (stat(from, &was) || lstat(to, &is) || is_product(source, name))
			continue;
		if (S_ISDIR(is.st_mode))
			mirror_drop_sources(from, to);
		else if (S_ISREG(is.st_mode) && S_ISREG(was.st_mode) && is.st_size == was.st_size &&
			 (is_fresh_copy(from, to) || !files_differ(from, to)))
			unlink(to);
	}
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
	struct copying cp = { source, copy };
	const int result = make_stand_in(source, root, copy) ?: copy_sources(&cp, source, copy);

	vec_release(&cp.open);
	return result;
}

/* Give the build a folder of its own to write to in place of @source, a module's neighbour. */
int mirror_neighbour(const char *source, const char *root)
{
	char *folder __scoped = mirror_path(source, root);

	return make_stand_in(source, root, folder) ?: link_folder(source, folder, folder);
}
