// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "build/dependencies.h"
#include "build/stamp.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/output.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/record.h"
#include "lib/text.h"

/* The file need not exist. The stamp then holds until it does. */
void stamp_add(struct stamp *stamp, const char *path)
{
	if (!dict_get(&stamp->seen, path))
		vec_add(&stamp->paths, dict_put(&stamp->seen, path, stamp));
}

static void add_programs(struct stamp *stamp, const char *command)
{
	struct vec words __scoped_items = {};
	const char *word;

	add_words(&words, command);
	vec_for_each(word, &words) {
		char *path __scoped = find_program(word);

		if (path)
			stamp_add(stamp, path);
	}
}

/* Add what shapes a module, though no object names it as a dependency. */
void stamp_add_toolchain(struct stamp *stamp, const struct kbuild *kb)
{
	static const char *const built[] = {
		".config", "Module.symvers", "include/generated/autoconf.h",
		"include/generated/utsrelease.h", "scripts/mod/modpost", "scripts/module.lds",
		"tools/objtool/objtool",
	};
	static const char *const sources[] = {
		"Makefile", "arch/arm64/Makefile", "arch/x86/Makefile", "scripts/Makefile.lib",
	};

	for (size_t i = 0; i < ARRAY_SIZE(built); i++)
		stamp_add(stamp, path_of("%s/%s", kb->kernel.dir, built[i]));
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		stamp_add(stamp, path_of("%s/%s", kb->kernel.source, sources[i]));
	add_programs(stamp, kb->clang.command);
	add_programs(stamp, kb->linker);
}

static void add_outside(struct stamp *stamp, const char *path, const char *dir)
{
	char *clean __scoped = path_below(path, dir) ? path_clean(path) : NULL;

	if (!clean || !path_below(clean, dir))
		stamp_add(stamp, path);
}

static void add_listed(struct stamp *stamp, const char *record, const char *objects,
		       const char *make_dir)
{
	char *text __scoped = try_read_text(record);
	struct vec names __scoped_vec = {};
	const char *name;

	list_dependencies(text, &names);
	vec_for_each(name, &names) {
		/* Since Linux 6.13, make runs in the module's folder. */
		if (*name != '/' && strstr(name, "../"))
			add_outside(stamp, path_of("%s/%s", objects, name), objects);
		add_outside(stamp, *name == '/' ? name : path_of("%s/%s", make_dir, name), objects);
	}
}

static void add_folder(struct stamp *stamp, const char *dir, const char *objects,
		       const char *make_dir)
{
	struct vec names __scoped_items = {};
	const char *name;

	try_list_dir(dir, &names);
	vec_for_each(name, &names) {
		char *path __scoped = format("%s/%s", dir, name);

		if (*name == '.' && ends_with(name, ".o.cmd"))
			add_listed(stamp, path, objects, make_dir);
		else if (is_dir(path) && !is_link(path))
			add_folder(stamp, path, objects, make_dir);
	}
}

/* Add what the objects below @objects were compiled from, apart from files in that folder. */
void stamp_add_dependencies(struct stamp *stamp, const char *objects, const char *make_dir)
{
	add_folder(stamp, objects, objects, make_dir);
}

/* One word, which changes when the file does. */
static const char *state_of(const char *path, char *buffer)
{
	struct stat st;

	if (stat(path, &st))
		return "absent";
	return path_print(buffer, "%lld,%lld.%09ld", (long long)st.st_size,
			  (long long)st.st_mtim.tv_sec, st.st_mtim.tv_nsec);
}

int stamp_write(const struct stamp *stamp, const char *path)
{
	char buffer[PATH_MAX + 1];
	struct output out;
	const char *file;

	if (output_open(&out, path))
		return -1;
	out.renewable = true;
	vec_for_each(file, &stamp->paths)
		put_record(out.file, state_of(file, buffer), file);
	return output_close(&out);
}

/* With @newer_is_fine, a file may have changed if it is now newer than the stamp. */
static bool holds(const char *path, bool newer_is_fine)
{
	char *text __scoped = try_read_text(path);
	char *rest = text, *state, *file;
	char buffer[PATH_MAX + 1];
	struct stat stamp, st;

	if (!text || !*text || stat(path, &stamp))
		return false;
	while (next_record(&rest, &state, &file)) {
		if (!*state || !strcmp(state, state_of(file, buffer)))
			continue;
		if (!newer_is_fine || stat(file, &st) || !is_later(st.st_mtim, stamp.st_mtim))
			return false;
	}
	return true;
}

/* False too if there is no stamp at @path. */
bool stamp_holds(const char *path)
{
	return holds(path, false);
}

/* Whether make will notice each change by itself. */
bool stamp_holds_for_make(const char *path)
{
	return holds(path, true);
}

void stamp_free(struct stamp *stamp)
{
	vec_release(&stamp->paths);
	dict_free(&stamp->seen);
}
