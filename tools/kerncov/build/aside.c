// SPDX-License-Identifier: GPL-2.0
#include "build/aside.h"
#include "build/mirror.h"
#include "build/products.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/output.h"

/* These outlast a killed build, so that the next one can restore. */
#define ASIDE		"aside"
#define PLACE		ASIDE "/place"		/* where in obj/ they belong */

static int relocate(const char *from, const char *to)
{
	if (make_parent(to))
		return -1;
	return rename(from, to) ? fail_errno("cannot move %s to %s", from, to) : 0;
}

/* Move the folder @copy aside, if it is there. */
int aside_put(const struct private_folder *folder, const char *copy)
{
	const char *place = path_below(copy, private_path(folder, "obj"));
	char *real __scoped = realpath(copy, NULL);

	/* Behind a link, it is not the private folder's. */
	if (!real || strcmp(real, copy))
		return 0;
	return update_file(private_path(folder, PLACE), place, strlen(place)) ?:
	       relocate(copy, private_path(folder, ASIDE_FILES));
}

/* Put back what is aside, if anything is, in place of a build that did not succeed. */
int aside_restore(const struct private_folder *folder)
{
	const char *files = private_path(folder, ASIDE_FILES);
	struct blob text;

	if (is_dir(files) && !try_read_file(private_path(folder, PLACE), &text)) {
		char *place __scoped = path_clean(text.data);
		const char *copy = path_of("%s/obj%s", folder->dir, place);

		free(text.data);
		if (remove_tree(copy) || relocate(files, copy))
			return -1;
	}
	return remove_tree(private_path(folder, ASIDE));
}

/* The new @copy of @source may need the symbols of modules that were built from folders in it. */
int aside_lend_symbols(const struct private_folder *folder, const struct work *work,
		       const char *source, const char *copy)
{
	const struct build *build;

	vec_for_each(build, &work->latest) {
		const char *below = path_below(build->source, source);
		char *rest __scoped = mirror_path(below ?: "", "");
		const char *symbols = path_of("%s/" ASIDE_FILES "%s/" SYMBOLS, folder->dir, rest);

		if (*rest && is_file(symbols) &&
		    copy_file(symbols, path_of("%s%s/" SYMBOLS, copy, rest)))
			return -1;
	}
	return 0;
}

/* Move the products in @from that @to lacks. */
static int keep_products(const char *from, const char *to)
{
	struct vec names __scoped_items = {};
	const char *name;

	if (try_list_dir(from, &names))
		return fail_errno("cannot read %s", from);
	/* An object is known by its .cmd file, so those move last. */
	for (int hidden = 0; hidden < 2; hidden++) {
		vec_for_each(name, &names) {
			const char *old = path_of("%s/%s", from, name);
			const char *new = path_of("%s/%s", to, name);

			if ((*name == '.') != hidden || is_link(old) || is_link(new))
				continue;
			if (is_dir(old) && keep_products(old, new))
				return -1;
			if (is_file(old) && (is_product(from, name) || !strcmp(name, SYMBOLS)) &&
			    access(new, F_OK) && relocate(old, new))
				return -1;
		}
	}
	return 0;
}

/* After the build of @source in @copy has been recorded, keep only what other builds made. */
int aside_drop(const struct private_folder *folder, const struct work *work, const char *source,
	       const char *copy)
{
	const char *files = private_path(folder, ASIDE_FILES);
	const struct build *build;
	bool shared = false;

	vec_for_each(build, &work->latest) {
		if (strcmp(build->source, source))
			shared |= path_below(build->source, source) ||
				  path_below(source, build->source);
	}
	unlink(private_path(folder, PLACE));
	if (shared && is_dir(files) && keep_products(files, copy))
		return -1;
	return remove_tree(private_path(folder, ASIDE));
}
