// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "build/aside.h"
#include "build/reuse.h"
#include "build/stamp.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/hash.h"
#include "lib/record.h"
#include "lib/text.h"

/* In a copy, and so put aside and restored with what they describe. */
#define STATE		"/.kerncov-last"
#define INPUTS		STATE "/inputs"		/* the settings and the sources; written last */
#define TOOLCHAIN	STATE "/toolchain"	/* a stamp */
#define INCLUDED	STATE "/included"	/* a stamp of the sources outside the copy */

/* The last build of a folder, and the new one. */
struct handover {
	struct reuse *reuse;
	const char *old, *new;
	struct dict old_sources;	/* by name: "HASH", and ",TIME" unless it was removed */
	struct timespec ended;	/* when the last one did */
	bool own_build;
};

/* What the link @path says, in @target. */
static const char *read_link(const char *path, char target[PATH_MAX + 1])
{
	const ssize_t len = readlink(path, target, PATH_MAX);

	target[len < 0 ? 0 : len] = '\0';
	return target;
}

static void list_files(struct reuse *reuse, const char *top, const char *below)
{
	struct vec names __scoped_items = {};
	const char *name;

	try_list_dir(path_of("%s%s", top, below), &names);
	vec_for_each(name, &names) {
		char *file __scoped = format("%s/%s", below, name);
		char *path __scoped = format("%s%s", top, file);
		char target[PATH_MAX + 1];
		struct stat st;

		if (lstat(path, &st))
			continue;
		if (S_ISDIR(st.st_mode))
			list_files(reuse, top, file);
		else if (S_ISREG(st.st_mode))
			vec_add(&reuse->sources, steal(file));
		else if (S_ISLNK(st.st_mode))
			vec_add(&reuse->links, format("%s %s", file, read_link(path, target)));
	}
}

static void describe(FILE *out, const struct builder *builder, const struct reuse *reuse)
{
	const struct kbuild *kb = &builder->kb;
	char *profile __scoped = builder->req->profile ? file_sha256(builder->req->profile) : NULL;
	const char *text;

	kbuild_describe(kb, out);
	put_record(out, "source", builder->req->source);
	put_record(out, "profile", profile);
	put_environment(out, (const char *const[]){ "KERNCOV_", NULL });
	vec_for_each(text, &kb->user_args) {
		if (!after(text, "-j"))
			put_record(out, "argument", text);
	}
	/* A new header may hide another from a file that has not changed. */
	vec_for_each(text, &reuse->sources) {
		if (ends_with(text, ".h"))
			put_record(out, "header", text);
	}
	/* make does not notice that one leads to another old file. */
	vec_for_each(text, &reuse->links)
		put_record(out, "link", text);
}

/* Take note of the fresh @copy, which is to be built by @command, or by Kbuild if that is NULL. */
void reuse_look(struct reuse *reuse, const struct builder *builder, const char *copy,
		const char *command)
{
	struct blob text;
	FILE *out = blob_open(&text);
	const char *file;

	list_files(reuse, copy, "");
	vec_for_each(file, &reuse->sources)
		vec_add(&reuse->hashes, file_sha256(path_of("%s%s", copy, file)) ?: xstrdup("-"));
	describe(out, builder, reuse);
	put_record(out, "command", command);
	blob_close(out);
	reuse->settings = data_sha256(text.data, text.size);
	free(text.data);
}

/* Whether the last build can be built upon. The handover then points into @text. */
static bool read_last(struct handover *ho, char *text)
{
	char *hash, *file;
	struct stat st;

	if (!next_record(&text, &hash, &file) || strcmp(hash, ho->reuse->settings) ||
	    stat(path_of("%s" INPUTS, ho->old), &st))
		return false;
	ho->ended = st.st_mtim;
	while (next_record(&text, &hash, &file)) {
		/* make would go on linking the object of a source that has gone. */
		if (!fnmatch("*.[cS]", file, 0) && !is_file(path_of("%s%s", ho->new, file)))
			return false;
		dict_put(&ho->old_sources, file, hash);
	}
	return stamp_holds(path_of("%s" TOOLCHAIN, ho->old)) &&
	       stamp_holds_for_make(path_of("%s" INCLUDED, ho->old));
}

/*
 * A source that has not changed stays as the last build left it. Unless that build
 * wrote to it, only its time has been kept. Another source must look new to make.
 */
static int take_source(const struct handover *ho, const char *file, const char *hash)
{
	const char *old = path_of("%s%s", ho->old, file), *new = path_of("%s%s", ho->new, file);
	const char *left = after(dict_get(&ho->old_sources, file) ?: "", path_of("%s,", hash));
	struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { .tv_nsec = UTIME_NOW } };
	const bool same = left && strcmp(hash, "-");
	struct stat was, is;
	char *dot;

	if (stat(new, &is))
		return fail_errno("cannot read %s", new);
	if (same && lstat(old, &was)) {
		times[1].tv_sec = strtoll(left, &dot, 10);
		times[1].tv_nsec = strtol(dot + !!*dot, NULL, 10);
	} else if (same && S_ISREG(was.st_mode) && was.st_mode == is.st_mode) {
		return copy_file(old, new);
	} else if (is_later(is.st_mtim, ho->ended)) {
		return 0;
	}
	return utimensat(AT_FDCWD, new, times, 0) ? fail_errno("cannot write %s", new) : 0;
}

/*
 * Without Module.symvers, modpost runs again and sees new symbols of other modules.
 * Without its modules, a driver's Makefile calls Kbuild, which knows the headers.
 */
static bool must_be_remade(const struct handover *ho, const char *file)
{
	if (ho->own_build && ends_with(file, ".ko")) {
		vec_add(&ho->reuse->modules, xstrdup(file));
		return true;
	}
	return ends_with(file, "/Module.symvers") || ends_with(file, STATE);
}

/* Copy what the last build made in its folder @below. */
static int copy_products(const struct handover *ho, const char *below)
{
	struct vec names __scoped_items = {};
	const char *name;
	int result = 0;

	try_list_dir(path_of("%s%s", ho->old, below), &names);
	vec_for_each(name, &names) {
		char *file __scoped = format("%s/%s", below, name);
		char *old __scoped = format("%s%s", ho->old, file);
		char *new __scoped = format("%s%s", ho->new, file);
		char target[PATH_MAX + 1];
		struct stat was, is;
		bool taken = !lstat(new, &is);

		if (result || dict_get(&ho->old_sources, file) || lstat(old, &was) ||
		    must_be_remade(ho, file))
			continue;
		if (S_ISDIR(was.st_mode) && (!taken || S_ISDIR(is.st_mode)))
			result = make_dirs(new) ?: copy_products(ho, file);
		else if (S_ISLNK(was.st_mode) && !taken)
			result = make_link(read_link(old, target), new);
		else if (S_ISREG(was.st_mode) && !taken)
			result = copy_file(old, new);
	}
	return result;
}

/* After reuse_look(), add the last build's products to @copy if they can serve. */
int reuse_products(struct reuse *reuse, const struct builder *builder, const char *copy,
		   bool own_build)
{
	const char *old = private_path(&builder->private, ASIDE_FILES);
	char *inputs __scoped = try_read_text(path_of("%s" INPUTS, old));
	struct handover ho = { reuse, old, copy, .own_build = own_build };
	int result = 0;

	reuse->reused = read_last(&ho, inputs);
	if (reuse->reused) {
		for (size_t i = 0; !result && i < reuse->sources.len; i++)
			result = take_source(&ho, reuse->sources.at[i], reuse->hashes.at[i]);
		result = result ?: copy_products(&ho, "");
	}
	dict_free(&ho.old_sources);
	return result;
}

/* The copy of a folder that holds this one is no longer as its own build left it. */
static void forget_parents(const char *copy, const char *root)
{
	char *dir __scoped = path_dir(copy);

	for (; path_below(dir, root); *strrchr(dir, '/') = '\0')
		unlink(path_of("%s" INPUTS, dir));
}

static int save_stamps(const struct kbuild *kb, const char *copy)
{
	struct stamp toolchain __scoped_stamp = {}, included __scoped_stamp = {};
	const char *name;

	stamp_add_toolchain(&toolchain, kb);
	vec_for_each(name, &kb->runtime_files)
		stamp_add(&toolchain, path_of("%s/%s", kb->runtime, name));
	stamp_add_dependencies(&included, copy, kb->kernel.dir);
	return stamp_write(&toolchain, path_of("%s" TOOLCHAIN, copy)) ?:
	       stamp_write(&included, path_of("%s" INCLUDED, copy));
}

static void put_source(FILE *out, const char *copy, const char *file, const char *hash)
{
	struct stat st;

	if (lstat(path_of("%s%s", copy, file), &st) || !S_ISREG(st.st_mode))
		put_record(out, hash, file);
	else
		put_record(out, path_of("%s,%lld.%09ld", hash, (long long)st.st_mtim.tv_sec,
					st.st_mtim.tv_nsec), file);
}

/* After make, leave in @copy what the next build needs to know. */
int reuse_save(const struct reuse *reuse, const struct builder *builder, const char *copy)
{
	struct blob text;
	FILE *out;
	int result;

	forget_parents(copy, private_path(&builder->private, "obj"));
	if (make_dirs(path_of("%s" STATE, copy)) || save_stamps(&builder->kb, copy))
		return -1;
	out = blob_open(&text);
	put_record(out, reuse->settings, "settings");
	for (size_t i = 0; i < reuse->sources.len; i++)
		put_source(out, copy, reuse->sources.at[i], reuse->hashes.at[i]);
	blob_close(out);
	result = write_file(path_of("%s" INPUTS, copy), text.data, text.size);
	free(text.data);
	return result;
}

void reuse_free(struct reuse *reuse)
{
	vec_free(&reuse->sources);
	vec_free(&reuse->hashes);
	vec_free(&reuse->links);
	vec_free(&reuse->modules);
	free(steal(reuse->settings));
	reuse->reused = false;
}
