// SPDX-License-Identifier: GPL-2.0
/*
 * The guest's /lib/modules/RELEASE, in which the user's modules take the place of
 * the kernel's of the same name. It has an index of its own, and links to the rest.
 * depmod would take seconds to make that index, as it reads every module.
 */
#include "format/kmod-index.h"
#include "guest/guest.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/record.h"
#include "lib/text.h"
#include "machine/modprobe.h"
#include "work/binary.h"
#include "work/section.h"

#define OURS		"kerncov"	/* the link to the user's modules */
#define TEXT_INDEX	"modules.dep"
#define BINARY_INDEX	"modules.dep.bin"

struct module {
	struct kmod_item item;		/* its name, and its line of the index */
	const char *file;		/* below /lib/modules/RELEASE */
	struct vec depends;		/* names */
	const struct module *listed;	/* in whose line it last was */
};

struct catalog {
	struct vec modules;
	struct dict by_name;
	struct arena arena;
};

static void catalog_free(struct catalog *catalog)
{
	struct module *module;

	vec_for_each(module, &catalog->modules)
		vec_release(&module->depends);
	vec_release(&catalog->modules);
	dict_free(&catalog->by_name);
	arena_free(&catalog->arena);
}

static const char *name_of(struct catalog *catalog, const char *file)
{
	return arena_keep(&catalog->arena, module_name(path_base(file)));
}

/* NULL if an earlier one has its name. */
static struct module *add_module(struct catalog *catalog, const char *name, const char *file)
{
	struct module *module;

	if (dict_get(&catalog->by_name, name))
		return NULL;
	module = arena_alloc(&catalog->arena, 1, sizeof(*module));
	*module = (struct module){ { name }, file };
	dict_put(&catalog->by_name, name, module);
	vec_add(&catalog->modules, module);
	return module;
}

static void add_ours(struct catalog *catalog, const struct binary *binary)
{
	struct module *module = add_module(catalog, binary->name,
					   arena_format(&catalog->arena, OURS "/%s",
							path_base(binary->path)));
	const char *name;

	/* The runtime is always loaded. "modprobe -r" must not take it, and the counts, along. */
	vec_for_each(name, &binary->depends) {
		if (module && strcmp(name, GUEST_RUNTIME))
			vec_add(&module->depends, name);
	}
}

/* Each line is "FILE: FILE...". */
static void add_kernels(struct catalog *catalog, const char *dir)
{
	char *text = arena_keep(&catalog->arena, try_read_text(path_of("%s/" TEXT_INDEX, dir)));
	char *line;

	while ((line = strsep(&text, "\n"))) {
		const char *file = strsep(&line, ":");
		struct module *module = line ? add_module(catalog, name_of(catalog, file), file) :
					       NULL;

		while (module && (file = strsep(&line, " "))) {
			if (*file && strcmp(name_of(catalog, file), GUEST_RUNTIME))
				vec_add(&module->depends, name_of(catalog, file));
		}
	}
}

/* Add what @module needs to the @files of @top, in the order of loading. */
static void list_needs(const struct catalog *catalog, const struct module *top,
		       const struct module *module, struct vec *files)
{
	for (size_t i = module->depends.len; i--;) {
		struct module *needed = dict_get(&catalog->by_name, module->depends.at[i]);

		if (!needed || needed == top || needed->listed == top)
			continue;
		needed->listed = top;
		list_needs(catalog, top, needed, files);
		vec_add(files, needed->file);
	}
}

/* modprobe loads a line's files from the last to the first, and looks at no other line. */
static const char *make_line(struct catalog *catalog, const struct module *module)
{
	struct vec files __scoped_vec = {};
	size_t size = strlen(module->file) + sizeof(":");
	const char *file;
	char *line, *end;

	list_needs(catalog, module, module, &files);
	vec_for_each(file, &files)
		size += 1 + strlen(file);
	line = arena_alloc(&catalog->arena, size, 1);
	end = stpcpy(stpcpy(line, module->file), ":");
	for (size_t i = files.len; i--;)
		end = stpcpy(stpcpy(end, " "), files.at[i]);
	return line;
}

/* busybox reads the text, and kmod the other. */
static int pack_indexes(struct archive *cpio, struct catalog *catalog)
{
	struct vec items __scoped_vec = {};
	struct module *module;
	struct blob text;
	FILE *out = blob_open(&text);

	vec_for_each(module, &catalog->modules) {
		module->item.value = make_line(catalog, module);
		fprintf(out, "%s\n", module->item.value);
		vec_add(&items, &module->item);
	}
	blob_close(out);
	return cpio_add(cpio, GUEST_INDEX "/" TEXT_INDEX, 0644, text) ?:
	       cpio_add(cpio, GUEST_INDEX "/" BINARY_INDEX, 0644, kmod_index_encode(&items));
}

/* A link in @dir, such as "build", may be relative to where that is on the host. */
static int pack_links(struct archive *cpio, const char *dir)
{
	struct vec names __scoped_items = {};
	const char *name;

	if (try_list_dir(dir, &names))
		return fail_errno("cannot read %s", dir);
	vec_for_each(name, &names) {
		const char *path = path_of("%s/%s", dir, name);
		char *target __scoped = is_link(path) ? realpath(path, NULL) :
							format(GUEST_KERNEL_MODULES "/%s", name);

		if (target && strcmp(name, TEXT_INDEX) && strcmp(name, BINARY_INDEX) &&
		    strcmp(name, OURS) &&
		    cpio_add_link(cpio, path_of(GUEST_INDEX "/%s", name), target))
			return -1;
	}
	return 0;
}

/* The rest of what depmod would take from a module, as lines of modprobe.d(5). */
static int put_settings(FILE *plan, const struct binary *module)
{
	char *data __scoped = NULL;
	struct blob info;

	if (read_section(module->path, ".modinfo", &info))
		return -1;
	data = info.data;
	for (size_t at = 0; at < info.size; at += strlen(data + at) + 1) {
		const char *alias = after(data + at, "alias="), *soft = after(data + at, "softdep=");

		if (alias && !strpbrk(alias, " \t\n"))
			put_record(plan, "modprobe", path_of("alias %s %s", alias, module->name));
		if (soft)
			put_record(plan, "modprobe", path_of("softdep %s %s", module->name, soft));
	}
	return 0;
}

/* @ours has a struct binary for each of the user's modules. */
int pack_for_modprobe(struct archive *cpio, FILE *plan, const struct job *job,
		      const struct vec *ours)
{
	struct catalog catalog __cleanup(catalog_free) = {};
	char *dir __scoped = NULL;
	const struct binary *binary;

	vec_for_each(binary, ours) {
		add_ours(&catalog, binary);
		if (put_settings(plan, binary))
			return -1;
	}
	if (job->module_root)
		dir = realpath(path_of("%s/lib/modules/%s", job->module_root, job->release), NULL);
	if (dir)
		add_kernels(&catalog, dir);
	if (!catalog.modules.len)
		return 0;

	put_record(plan, "index", path_of("/lib/modules/%s", job->release));
	put_record(plan, "kernel-modules", dir);
	if (cpio_add_folder(cpio, GUEST_INDEX) || (dir && pack_links(cpio, dir)) ||
	    (ours->len && cpio_add_link(cpio, GUEST_INDEX "/" OURS, job->module_dir)))
		return -1;
	return pack_indexes(cpio, &catalog);
}
