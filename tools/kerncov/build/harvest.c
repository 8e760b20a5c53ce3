// SPDX-License-Identifier: GPL-2.0
/* Finding the modules that a driver's own build has made, wherever it has put them. */
#include "build/command.h"
#include "build/harvest.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"

/* Add the modules below @dir to @modules, and Kbuild's lists of their objects to @lists. */
static void find_files(const char *dir, struct vec *modules, struct vec *lists)
{
	struct vec names __scoped_items = {};
	const char *name;

	try_list_dir(dir, &names);
	vec_for_each(name, &names) {
		char *path __scoped = format("%s/%s", dir, name);

		if (is_link(path))
			continue;
		if (is_dir(path))
			find_files(path, modules, lists);
		else if (ends_with(name, ".ko"))
			vec_add_new(modules, path);
		else if (ends_with(name, ".mod"))
			vec_add_new(lists, path);
	}
}

static const struct binary *find_binary(const struct vec *binaries, const char *name)
{
	const struct binary *binary;

	vec_for_each(binary, binaries) {
		if (!strcmp(binary->name, name))
			return binary;
	}
	return NULL;
}

/* Whether a module was found that Kbuild would call @file, with or without ".ko". */
bool harvest_has(const struct builder *builder, const char *file)
{
	char *name __scoped = module_name(path_base(file));

	return find_binary(&builder->binaries, name);
}

/* Put a module that was moved or renamed where Kbuild made it, unless one is there. */
static int put_back(const char *path, const struct vec *lists, struct vec *homes)
{
	char *beside __scoped = path_suffix(path, ".mod");
	struct vec read __scoped_binaries = {};
	const char *list;
	bool known = false;

	if (vec_has(lists, beside)) {
		vec_add_new(homes, path);
		return 0;
	}
	if (binary_read(&read, path, NULL))
		return -1;
	vec_for_each(list, lists) {
		char *name __scoped = module_name(path_base(list));
		char *home __scoped = path_suffix(list, ".ko");

		if (!find_binary(&read, name))
			continue;
		known = true;
		if (!is_file(home)) {
			vec_add_new(homes, home);
			return copy_file(path, home);
		}
	}
	/* The build has cleaned up after itself. */
	if (!known)
		vec_add_new(homes, path);
	return 0;
}

/* Since Linux 6.13, Kbuild names a module's files from the folder that it was called for. */
static char *find_make_dir(const char *module, const char *copy)
{
	char *list __scoped = path_suffix(module, ".mod"), *text __scoped = try_read_text(list);
	char *dir __scoped = path_dir(module);

	if (!text || *text == '/')
		return NULL;
	text[strcspn(text, "\n")] = '\0';
	for (; path_below(dir, copy); *strrchr(dir, '/') = '\0') {
		if (is_file(path_of("%s/%s", dir, text)))
			return steal(dir);
	}
	return NULL;
}

static int take_module(struct builder *builder, const char *path, const char *copy)
{
	struct vec read __scoped_binaries = {};
	const struct binary *conflict;
	struct binary *binary;

	if (binary_read(&read, path, work_path(&builder->work, "obj")))
		return -1;
	binary = read.at[0];
	conflict = find_binary(&builder->binaries, binary->name);
	if (conflict && strcmp(conflict->id, binary->id))
		notice("leaving out %s, as %s is a module of the same name", path, conflict->path);
	if (conflict)
		return 0;
	binary->make_dir = find_make_dir(path, copy);
	vec_add(&builder->binaries, binary);
	vec_release(&read);
	return 0;
}

/* Read each module in @copy, and in its neighbours that Kbuild was called for. */
int harvest(struct builder *builder, const char *copy)
{
	struct vec modules __scoped_items = {}, lists __scoped_items = {};
	char *dirs __scoped = command_kbuild_dirs(&builder->kb), *rest = dirs;
	struct vec homes __scoped_items = {};
	const char *path;

	find_files(copy, &modules, &lists);
	while ((path = strsep(&rest, "\n")) && *path) {
		if (!path_below(path, copy))
			find_files(path, &modules, &lists);
	}
	vec_for_each(path, &modules) {
		if (put_back(path, &lists, &homes))
			return -1;
	}
	vec_for_each(path, &homes) {
		if (take_module(builder, path, copy))
			return -1;
	}
	return 0;
}
