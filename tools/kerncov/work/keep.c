// SPDX-License-Identifier: GPL-2.0
/*
 * What a work folder keeps of one binary: its notes or its mapping, the sources
 * that the compiler read, and which of their names are links.
 */
#include "format/gcno.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/record.h"
#include "lib/text.h"
#include "work/keep.h"

struct keeper {
	const char *dir;	/* the build's, in builds/ */
	const struct origin *origin;
	const char *base;	/* what relative names start from */
	FILE *info;
	struct dict seen;	/* the names that have been dealt with */
	bool only_links;	/* no report shows the sources that are still to come */
};

/* Where in the module's folder Kbuild was called for @binary, if that matters; otherwise "". */
const char *make_dir_of(const struct origin *origin, const struct binary *binary)
{
	return binary->make_dir ? path_below(binary->make_dir, origin->copy) : "";
}

/* The file that the compiler opened for the user's @name. The caller frees it. */
static char *compiled_file(const struct origin *origin, const char *name)
{
	const char *rest = origin->copy ? path_below(name, origin->source) : NULL;

	return rest ? format("%s%s", origin->copy, rest) : xstrdup(name);
}

/* What the user's @name is without links, which the build may have made too. To be freed. */
static char *real_name(const struct origin *origin, const char *name)
{
	char *compiled __scoped = compiled_file(origin, name);
	char *real __scoped = realpath(compiled, NULL), *users __scoped = NULL;
	const char *rest = real && origin->copy ? path_below(real, origin->copy) : NULL;

	if (rest)
		users = format("%s%s", origin->source, rest);
	else if (!real || (origin->copy && path_below(real, origin->copies)))
		users = path_clean(name);
	else
		return steal(real);
	/* A link that leads out of the folder was copied as what it leads to. */
	return realpath(users, NULL) ?: steal(users);
}

static int keep_text(const struct keeper *keeper, const char *compiled, const char *path)
{
	char *kept __scoped = kept_source(keeper->dir, keeper->origin->source, path);

	return is_file(kept) ? 0 : copy_file(compiled, kept);
}

/* Record where @given leads. If it is the module's, keep the text, so that reports can show it. */
static int keep_source(struct keeper *keeper, const char *given)
{
	const char *name = *given == '/' ? given : path_of("%s/%s", keeper->base, given);
	char *compiled __scoped = NULL, *clean __scoped = NULL, *real __scoped = NULL;
	const struct origin *origin = keeper->origin;
	char *plain __scoped = NULL;
	bool is_other;

	if (dict_get(&keeper->seen, name))
		return 0;
	dict_put(&keeper->seen, name, keeper);
	compiled = compiled_file(origin, name);
	if (!is_file(compiled))
		return 0;

	clean = path_clean(name);
	real = real_name(origin, name);
	/* "link/../a.h" and "a.h" may be two files. */
	plain = strstr(name, "/../") && is_file(clean) ? real_name(origin, clean) : NULL;
	is_other = plain && strcmp(plain, real);
	if (strcmp(real, clean)) {
		put_record(keeper->info, "link", is_other ? name : clean);
		put_record(keeper->info, "target", real);
	}

	if (!origin->copy || (keeper->only_links && !strcmp(real, clean)))
		return 0;
	/* Under the link's name too, so that "run" notices when that leads to another text. */
	if (!is_other && path_below(clean, origin->source))
		return keep_text(keeper, compiled, clean) ?: keep_text(keeper, compiled, real);
	return path_below(real, origin->source) ? keep_text(keeper, compiled, real) : 0;
}

static int keep_unit(struct keeper *keeper, const char *unit)
{
	const struct origin *origin = keeper->origin;
	char *notes __scoped = path_suffix(unit, ".gcno"), *clean __scoped = path_clean(notes);
	const char *rest = origin->copy ? path_below(notes, origin->objects) : NULL, *name;
	const char *compiled = rest ? path_of("%s%s", origin->copies, rest) : notes;
	struct gcno gcno;
	struct blob blob;
	int result = 0;

	if (copy_file(compiled, path_of("%s/gcov%s", keeper->dir, clean)) ||
	    read_file(compiled, &blob))
		return -1;
	if (gcno_parse(&gcno, blob) && origin->copy)
		result = fail("%s is not in a format that kerncov knows", compiled);
	vec_for_each(name, &gcno.files)
		result = result ?: keep_source(keeper, name);
	gcno_free(&gcno);
	free(blob.data);
	return result;
}

/* Copy to @dir what a report on @binary needs, and write its links to @info. */
int keep_files(const char *dir, const struct origin *origin, const struct binary *binary,
	       FILE *info)
{
	const char *base = path_of("%s%s", origin->source, make_dir_of(origin, binary)), *name;
	struct keeper keeper = { dir, origin, origin->copy ? base : origin->kernel->dir, info };
	int result = 0;

	put_record(info, "links", "listed");
	vec_for_each(name, &binary->units)
		result = result ?: keep_unit(&keeper, name);
	keeper.only_links = !origin->mode->mapped;
	vec_for_each(name, &binary->sources)
		result = result ?: keep_source(&keeper, name);
	if (origin->mode->mapped)
		result = result ?: copy_file(binary->path, path_of("%s/binary", dir));
	dict_free(&keeper.seen);
	return result;
}
