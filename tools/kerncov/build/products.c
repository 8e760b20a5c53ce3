// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "build/dependencies.h"
#include "build/mirror.h"
#include "build/products.h"
#include "lib/file.h"
#include "lib/temp.h"
#include "lib/text.h"

/* Two folders called obj/, and which files go from one to the other. */
struct transfer {
	const char *from, *to;
	const struct work *work;
	const struct private_folder *folder;
	bool only_symbols;
};

static bool has_product_name(const char *name)
{
	return ends_with(name, ".o") || ends_with(name, ".gcno") || ends_with(name, ".ko") ||
	       !strcmp(name, SYMBOLS);
}

/* Kbuild makes other things too, such as keys. */
static bool is_wanted(const struct transfer *tr, const char *dir, const char *name)
{
	return !strcmp(name, SYMBOLS) ||
	       (!tr->only_symbols && has_product_name(name) && is_product(dir, name));
}

/* What lies behind a link to a neighbour stays where it is. */
static int copy_source(const struct transfer *tr, const char *path)
{
	char *real __scoped = path_below(path, tr->from) ? realpath(path, NULL) : NULL;
	char *clean __scoped = real ? path_clean(path) : NULL;
	const char *rest = real && path_below(real, tr->from) ? path_below(clean, tr->from) : NULL;
	const char *to = path_of("%s%s", tr->to, rest ?: "");

	return rest && same_file(clean, real) && !is_fresh_copy(real, to) ? copy_file(real, to) : 0;
}

/* Copy the files that the @record of an object in @dir lists. */
static int copy_sources(const struct transfer *tr, const char *dir, char *record)
{
	struct vec names __scoped_vec = {};
	char *base __scoped = NULL;
	const char *name;

	list_dependencies(record, &names);
	/* Since Linux 6.13, names start from the folder that Kbuild was called for. */
	if (names.len && *(char *)names.at[0] != '/') {
		base = xstrdup(dir);
		while (*base && !is_file(path_of("%s/%s", base, (char *)names.at[0])))
			*strrchr(base, '/') = '\0';
	}
	vec_for_each(name, &names) {
		if (copy_source(tr, *name == '/' || !base ? name : path_of("%s/%s", base, name)))
			return -1;
	}
	return 0;
}

/* Copy what Kbuild has noted of the product @name, in the folder @below, and its sources. */
static int copy_record(const struct transfer *tr, const char *below, const char *name)
{
	char *text __scoped = try_read_text(path_of("%s%s/.%s.cmd", tr->from, below, name));
	char *moved __scoped = text ? replace_all(text, tr->folder->dir, tr->work->dir) : NULL;

	if (!text)
		return 0;
	return write_file(path_of("%s%s/.%s.cmd", tr->to, below, name), moved, strlen(moved)) ?:
	       copy_sources(tr, path_of("%s%s", tr->from, below), text);
}

/* Bring the products in the folder @below up to date. */
static int copy_newer(const struct transfer *tr, const char *below)
{
	char *dir __scoped = format("%s%s", tr->from, below);
	struct vec names __scoped_items = {};
	const char *name;

	try_list_dir(dir, &names);
	vec_for_each(name, &names) {
		char *old __scoped = format("%s/%s", dir, name);
		char *new __scoped = format("%s%s/%s", tr->to, below, name);
		struct stat st;

		if (lstat(old, &st))
			continue;
		if (S_ISDIR(st.st_mode) && copy_newer(tr, path_below(old, tr->from)))
			return -1;
		if (!S_ISREG(st.st_mode) || !is_wanted(tr, dir, name) || is_fresh_copy(old, new))
			continue;
		/* The product comes last, so that a build finishes what a killed one began. */
		if ((!tr->only_symbols && copy_record(tr, below, name)) || copy_file(old, new))
			return -1;
	}
	return 0;
}

/* Remove @path or what is below it, except files that @model has too, or with none, products. */
static int sweep(const char *path, const char *model)
{
	const bool is_compiled = has_product_name(path_base(path)) || ends_with(path, ".o.cmd");
	struct vec names __scoped_items = {};
	const char *name;
	struct stat st;

	if (lstat(path, &st))
		return 0;
	if (S_ISREG(st.st_mode) && (model ? is_file(model) : is_compiled))
		return 0;
	if (!S_ISDIR(st.st_mode))
		return remove_tree(path);

	try_list_dir(path, &names);
	vec_for_each(name, &names) {
		char *inner __scoped = format("%s/%s", path, name);
		char *inner_model __scoped = model ? format("%s/%s", model, name) : NULL;

		if (sweep(inner, inner_model))
			return -1;
	}
	rmdir(path);
	return 0;
}

/* Call this before a build. */
int products_prepare(const struct work *work, const struct private_folder *folder)
{
	const struct transfer back = {
		work_path(work, "obj"), private_path(folder, "obj"), .only_symbols = true,
	};

	/* A stored work folder with the glue was compiled in, and has whole copies and links. */
	if (is_dir(work_path(work, "runtime/scripts")) &&
	    (remove_tree(work_path(work, "aside")) || sweep(back.from, NULL) ||
	     remove_tree(work_path(work, "runtime"))))
		return -1;
	/* A module may need the symbols of one that was built before this private folder was. */
	return is_dir(back.to) ? 0 : copy_newer(&back, "");
}

/* Call this once @copy has been built. */
int products_publish(const struct work *work, const struct private_folder *folder, const char *copy)
{
	const struct transfer out = {
		private_path(folder, "obj"), work_path(work, "obj"), work, folder,
	};
	const char *symbols = private_path(folder, "runtime/" SYMBOLS);

	if (is_file(symbols) && copy_file(symbols, work_path(work, "runtime/" SYMBOLS)))
		return -1;
	return sweep(path_of("%s%s", out.to, path_below(copy, out.from)), copy) ?:
	       copy_newer(&out, "");
}
