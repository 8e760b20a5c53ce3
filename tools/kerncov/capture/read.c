// SPDX-License-Identifier: GPL-2.0
/*
 * Find the captures in an input, which may be one itself, or a folder or archive
 * of any number of them. Whatever else it holds is named.
 */
#include <fnmatch.h>
#include <linux/kerncov_capture.h>

#include "capture/sum.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define MAX_DEPTH	8	/* of archives in archives */
#define MOST_NAMED	5

/* A file of such a name has to be coverage data. */
#define CAPTURE_NAMES	"*.@(tar|tar.@(gz|bz2|xz|zst)|tgz|tbz2|txz|tzst|profraw|profraw.gz)"

struct search {
	struct captures *all;
	struct input input;
	int depth;
	struct dict wrapped;	/* the name of the one member that counts, by folder */
	struct dict tops;	/* struct capture, by its top */
	struct vec captures;	/* the same */
	struct capture loose;	/* counts that are in no capture, as from the gather script */
	struct vec nested;	/* struct member: those that may be inputs of their own */
	struct vec others;	/* names of those that are none */
	bool found;
};

static bool add_input(struct captures *all, const char *name, const struct member *file, int depth);

/* A member's name for messages. */
static const char *whole_name(struct search *s, const char *name, size_t length)
{
	return arena_format(&s->input.arena, "%s%.*s", s->input.name, (int)length, name);
}

/* If @name ends in @last, the folders before that, with their final slash. */
static const char *folder_before(struct search *s, const char *name, const char *last)
{
	size_t length = strlen(name) - strlen(last);

	if (!ends_with(name, last) || !length || name[length - 1] != '/')
		return NULL;
	return arena_copy(&s->input.arena, name, length);
}

static void find_tops(struct search *s, const char *name)
{
	const char *top = folder_before(s, name, CAPTURE_MARK) ?:
			  folder_before(s, name, CAPTURE_MANIFEST);
	struct arena *arena = &s->input.arena;

	if (top && !dict_get(&s->tops, top)) {
		struct capture *capture = arena_alloc(arena, 1, sizeof(*capture));

		*capture = (struct capture){ whole_name(s, top, strlen(top) - 1), &s->input, top };
		dict_put(&s->tops, top, capture);
		vec_add(&s->captures, capture);
	}
	for (size_t i = 0; i < ARRAY_SIZE(wrappers); i++) {
		top = folder_before(s, name, wrappers[i].marker);
		if (top)
			dict_put(&s->wrapped, top,
				 arena_format(arena, "%s%s", top, wrappers[i].capture));
	}
}

/* What @dict has for the outermost of the folders that @name is in, or NULL. */
static void *find_folder(const struct dict *dict, const char *name)
{
	void *found = NULL;

	for (const char *end = name; dict->len && !found && (end = strchr(end, '/')); end++) {
		char *folder __scoped = xcopy(name, end + 1 - name);

		found = dict_get(dict, folder);
	}
	return found;
}

static struct capture *capture_of(const struct search *s, const char *name)
{
	const char *root = strstr(name, "/" CAPTURE_ROOT);
	char *top __scoped = root ? xcopy(name, root + 1 - name) : NULL;

	return top ? dict_get(&s->tops, top) : NULL;
}

/* In a copy of debugfs's llvm-cov/, the file "profraw" joins those of all binaries. */
static bool repeats_profiles(const struct search *s, const char *name)
{
	const size_t folder = path_base(name) - name;
	const struct member *other;

	if (strcmp(name + folder, "profraw"))
		return false;
	vec_for_each(other, &s->input.members) {
		if (is_profraw_name(other->name) && !strncmp(other->name, name, folder) &&
		    path_base(other->name) == other->name + folder)
			return true;
	}
	return false;
}

/* A raw profile that is in no capture is an input of its own. */
static bool is_part(const struct search *s, const struct member *member)
{
	if (!is_profraw_name(member->name))
		return is_part_name(member->name);
	return strstr(member->name, "/" CAPTURE_ROOT) ||
	       (!member->path && s->input.members.len == 1);
}

static void sort_member(struct search *s, struct member *member)
{
	const char *only = find_folder(&s->wrapped, member->name);

	if (!only && is_part(s, member)) {
		vec_add(&(capture_of(s, member->name) ?: &s->loose)->members, member);
		s->found |= !ends_with(member->name, ".gcno");
	} else if (only ? !strcmp(only, member->name) : !repeats_profiles(s, member->name)) {
		vec_add(&s->nested, member);
	}
}

static bool has_capture_name(const char *name)
{
	return !fnmatch(CAPTURE_NAMES, name, FNM_EXTMATCH | FNM_CASEFOLD);
}

static void add_nested(struct search *s, struct member *member)
{
	const char *name = member->path ?: whole_name(s, member->name, strlen(member->name));
	/* Opening a pipe could wait for good. A link that leads nowhere is to be named as such. */
	const bool plain = member->path ? !is_special(name) : !!member->blob.data;

	if (member->path && s->all->output && same_file(name, s->all->output))
		captures_omit(s->all, false,
			      "%s is the output, so it is not read as part of its folder", name);
	else if (ends_with(name, ".tar.old"))
		captures_omit(s->all, false,
			      "%s is passed over, as the capture of an earlier run; name it to count it",
			      name);
	else if (plain && add_input(s->all, name, member, s->depth + 1))
		s->found = true;
	else
		vec_add(&s->others, member->name + 1);
	member_unload(member);
}

static void name_others(struct search *s)
{
	const size_t count = s->others.len, more = count > MOST_NAMED ? count - MOST_NAMED : 0;
	const struct vec first = { s->others.at, count - more };
	char *names __scoped = vec_join(&first, ", ");
	char *rest __scoped = format(", and %zu more", more);

	captures_omit(s->all, false, "%s has %zu file%s with no coverage data: %s%s", s->input.name,
		      count, count == 1 ? "" : "s", names, more ? rest : "");
}

static void search(struct search *s)
{
	struct capture *capture;
	struct member *member;

	vec_for_each(member, &s->input.members)
		find_tops(s, member->name);
	vec_for_each(member, &s->input.members)
		sort_member(s, member);

	vec_for_each(capture, &s->captures) {
		if (capture->members.len)
			add_capture(s->all, capture);
		vec_release(&capture->members);
	}
	add_capture(s->all, &s->loose);
	vec_for_each(member, &s->nested)
		add_nested(s, member);
	if (s->found && s->others.len)
		name_others(s);

	vec_release(&s->captures);
	vec_release(&s->loose.members);
	vec_release(&s->nested);
	vec_release(&s->others);
	dict_free(&s->wrapped);
	dict_free(&s->tops);
}

/*
 * Add @file, which is on disk or in memory. Unless the user named it (@depth 0),
 * it may be something else; then return false.
 */
static bool add_input(struct captures *all, const char *name, const struct member *file, int depth)
{
	const bool expected = !depth || has_capture_name(name);
	struct search s = { all, { name }, depth, .loose = { name, &s.input } };
	const char *problem;

	if (depth > MAX_DEPTH)
		problem = "is inside too many other archives";
	else if (file->path)
		problem = input_read(&s.input, file->path);
	else
		problem = input_read_blob(&s.input, file->blob);
	if (!problem)
		search(&s);
	if (!problem && !s.found && expected)
		problem = "holds no coverage data";
	if (problem && (expected || !s.input.foreign)) {
		refuse(all, "%s %s", name, problem);
		s.found = true;
	}
	input_free(&s.input);
	return s.found;
}

/* Add an archive, a folder or a single file. */
void captures_add(struct captures *all, const char *path)
{
	add_input(all, path, &(struct member){ .path = path }, 0);
}

/* Likewise for an archive in memory. */
void captures_add_blob(struct captures *all, const char *name, struct blob blob)
{
	add_input(all, name, &(struct member){ .blob = blob }, 0);
}
