// SPDX-License-Identifier: GPL-2.0
/* What a binary was compiled from and what it measures, which its notes or profile cannot say. */
#include "build/dependencies.h"
#include "build/survey.h"
#include "lib/dict.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/hash.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"

#define SKIPPED	"unsupported MC/DC boolean expression; "

struct surveyor {
	struct binary *binary;
	const char *dir;	/* where make compiled it */
	const char *shown;	/* the user's name for that */
	const char *copies;	/* what stands for "/" around a module's copy */
	bool only_copied;	/* list no source of the kernel's */
	struct dict seen;	/* the names in the binary's sources */
	struct arena arena;	/* for one object at a time */
};

static const char *absolute(struct surveyor *sv, const char *name)
{
	return *name == '/' ? name :
	       arena_format(&sv->arena, "%s/%s", sv->binary->make_dir ?: sv->dir, name);
}

/* It is not clean, since ".." may follow a link. */
static const char *users_name(struct surveyor *sv, const char *path)
{
	const char *whole = absolute(sv, path), *rest = path_below(whole, sv->dir);

	return rest ? arena_format(&sv->arena, "%s%s", sv->shown, rest) :
		      path_below(whole, sv->copies) ?: whole;
}

static const char *users_path(struct surveyor *sv, const char *path)
{
	return arena_keep(&sv->arena, path_clean(users_name(sv, path)));
}

/* A file's text, or NULL if there is none. */
static char *text_of(struct surveyor *sv, const char *path)
{
	return arena_keep(&sv->arena, try_read_text(path));
}

/* The text of the element that follows "<key>@key</key>" in clang's log. */
static const char *logged(struct surveyor *sv, const char *entry, const char *key)
{
	const char *at = strstr(entry, path_of("<key>%s</key>", key));

	at = at ? strchr(at + strlen(key) + strlen("<key></key>"), '>') : NULL;
	return at ? arena_copy(&sv->arena, at + 1, strcspn(at + 1, "<")) : "";
}

/* Each warning is a list of keys, which starts with its level. */
static void read_log(struct surveyor *sv, const char *path)
{
	for (const char *entry = text_of(sv, path) ?: "";
	     (entry = strstr(entry, "<key>level</key>")); entry++) {
		const char *reason = after(logged(sv, entry, "message"), SKIPPED);

		if (reason)
			vec_add_new(&sv->binary->skipped,
				    arena_format(&sv->arena, "%s:%s:%s: %.*s",
						 users_path(sv, logged(sv, entry, "filename")),
						 logged(sv, entry, "line"),
						 logged(sv, entry, "column"),
						 (int)strcspn(reason, "."), reason));
	}
}

static void add_sources(struct surveyor *sv, const struct vec *names)
{
	const char *name;

	vec_for_each(name, names) {
		if (dict_get(&sv->seen, name))
			continue;
		dict_put(&sv->seen, name, sv);
		if (!sv->only_copied || path_below(absolute(sv, name), sv->copies))
			vec_add(&sv->binary->sources, xstrdup(users_name(sv, name)));
	}
}

/* Kbuild keeps each object's command, and then what it was compiled from. */
static char *record_of(struct surveyor *sv, const char *object)
{
	const char *base = path_base(object);

	return text_of(sv, path_of("%.*s.%s.cmd", (int)(base - object), object, base));
}

static void survey_object(struct surveyor *sv, const char *name)
{
	const char *object = absolute(sv, name), *source, *reason = NULL;
	char *command = record_of(sv, object);
	struct vec sources __scoped_vec = {};

	list_dependencies(command, &sources);
	add_sources(sv, &sources);
	source = sources.len ? sources.at[0] : object;

	if (!command || !ends_with(source, ".c"))
		reason = "not compiled from C";
	else if (!strstr(command, " -fprofile-instr-generate") &&
		 !strstr(command, " -fprofile-generate"))
		reason = "left out by --only, --skip, LLVM_COV_PROFILE or GCOV_PROFILE";

	if (reason) {
		vec_add(&sv->binary->unmeasured, format("%s: %s", users_path(sv, source), reason));
	} else {
		sv->binary->nr_measured++;
		read_log(sv, path_of("%s.log", object));
	}
	arena_free(&sv->arena);
}

/* One name a line, for the caller to free. NULL on an error. */
static char *list_objects(const char *binary)
{
	struct vec argv __scoped_items = {};
	struct blob list;

	if (ends_with(binary, ".ko")) {
		char *path __scoped = path_suffix(binary, ".mod");

		return read_file(path, &list) ? NULL : list.data;
	}
	vec_add_all(&argv, need_program("ar", "binutils"));
	if (!argv.len)
		return NULL;
	vec_add_all(&argv, xstrdup("t"), format("%s.a", binary));
	list.data = output_of(&argv);
	if (!list.data)
		notice("cannot list the objects of %s", binary);
	return list.data;
}

/* Fill in @binary, which has a raw profile and was built in @dir. The user calls that @shown. */
int survey(struct binary *binary, const char *dir, const char *shown, const char *copies)
{
	char *objects __scoped = list_objects(binary->path);
	struct surveyor sv = { binary, dir, shown, copies };
	char *rest = objects, *object;

	/* Each may be a unit with arcs too. */
	binary->nr_measured = 0;
	while ((object = strsep(&rest, "\n")) && *object)
		survey_object(&sv, object);
	dict_free(&sv.seen);
	return objects ? 0 : -1;
}

/* List the sources of a module that has only notes, which omit headers without code. */
void survey_units(struct binary *binary, const char *dir, const char *shown, const char *copies,
		  const char *objects)
{
	struct surveyor sv = { binary, dir, shown, copies, .only_copied = true };
	const char *unit;

	vec_for_each(unit, &binary->units) {
		const char *rest = path_below(unit, objects) ?: "";
		char *object __scoped = path_suffix(path_of("%s%s", copies, rest), ".o");
		struct vec sources __scoped_vec = {};

		list_dependencies(record_of(&sv, object), &sources);
		add_sources(&sv, &sources);
		arena_free(&sv.arena);
	}
	dict_free(&sv.seen);
}

static bool is_unit(const struct binary *module, const char *object, const char *copies)
{
	char *clean __scoped = path_clean(object);
	char *data __scoped = path_suffix(path_below(clean, copies) ?: clean, ".gcda");
	const char *unit;

	vec_for_each(unit, &module->units) {
		char *name __scoped = path_clean(unit);

		if (ends_with(name, data))
			return true;
	}
	return false;
}

/* Hash what @module is linked from besides its units, unless the build has removed that. */
void survey_rest(struct binary *module, const char *dir, const char *copies)
{
	struct surveyor sv = { module, dir };
	char *list __scoped = path_suffix(module->path, ".mod"), *all __scoped = NULL;
	char *objects = text_of(&sv, list), *name;
	struct vec hashes __scoped_items = {};
	bool whole = objects;

	while (whole && (name = strsep(&objects, "\n")) && *name) {
		const char *object = absolute(&sv, name);

		if (is_unit(module, object, copies))
			continue;
		whole = !access(object, R_OK);
		vec_add(&hashes, whole ? file_sha256(object) : xstrdup(""));
	}
	all = vec_join(&hashes, "");
	module->rest = whole ? data_sha256(all, strlen(all)) : NULL;
	arena_free(&sv.arena);
}

/* Add to @shared what @object includes from its source's folder. */
static void add_neighbours(struct surveyor *sv, const char *object, struct vec *shared)
{
	struct vec sources __scoped_vec = {};
	char *folder __scoped = NULL;
	const char *name;

	list_dependencies(record_of(sv, object), &sources);
	vec_for_each(name, &sources) {
		const char *path = arena_keep(&sv->arena, path_clean(absolute(sv, name)));

		if (!folder)
			folder = path_dir(path);
		else if (path_below(path, folder))
			vec_add_new(shared, path);
	}
	arena_free(&sv->arena);
}

/* List the headers that the units of a tree, built in @dir, share with unmeasured neighbours. */
void survey_shared(struct vec *shared, const struct vec *binaries, const char *dir)
{
	struct surveyor sv = { binaries->at[0], dir };
	struct dict measured __scoped_dict = {};
	struct vec folders __scoped_items = {};
	const struct binary *binary;
	const char *unit, *folder;

	vec_for_each(binary, binaries) {
		vec_for_each(unit, &binary->units) {
			char *clean __scoped = path_clean(unit);
			char *object __scoped = path_suffix(clean, ".o");

			dict_put(&measured, object, &sv);
			vec_add_new(&folders, arena_keep(&sv.arena, path_dir(clean)));
		}
	}
	arena_free(&sv.arena);
	vec_for_each(folder, &folders) {
		struct vec names __scoped_items = {};
		const char *name;

		try_list_dir(folder, &names);
		vec_for_each(name, &names) {
			const char *object = path_of("%s/%s", folder, name);

			if (ends_with(name, ".o") && !dict_get(&measured, object))
				add_neighbours(&sv, object, shared);
		}
	}
}
