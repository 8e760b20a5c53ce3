// SPDX-License-Identifier: GPL-2.0
/*
 * Find the captures in an input, which may be one itself, or a folder or archive
 * of any number of them. Whatever else it holds is named.
 */
#include <fnmatch.h>
#include <linux/kerncov_capture.h>
#include <sys/param.h>

#include "capture/ledger.h"
#include "capture/sum.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define MAX_DEPTH	8	/* of archives in archives */
#define MOST_NAMED	5
#define OLD_CAPTURE	".tar.old"
#define OLD_TESTS	"tests.old"

/* A file of such a name has to be coverage data. */
#define CAPTURE_NAMES	"*.@(tar|tar.@(gz|bz2|xz|zst)|tgz|tbz2|txz|tzst|profraw|profraw.gz)"

/* Where an input was found. */
struct setting {
	int depth;		/* 0 if the user named it */
	enum place_in_work place;
	const char *file;	/* as for struct capture */
	const char *within;
};

/* One that the user named. */
struct given_input {
	struct member file;
	struct input input;	/* open until the end if it cannot be opened again, as a pipe */
	const char *problem;
	bool open;
};

/* The members that count, of a folder that has one of the wrappers' markers. */
struct wrapped {
	const char *folder;
	const struct wrapper *wrapper;
	struct member *capture;
	struct vec tests;	/* struct member */
};

struct search {
	struct captures *all;
	struct input *input;
	struct setting setting;
	struct dict wrapped;	/* struct wrapped, by folder */
	struct vec folders;	/* the same */
	struct dict tops;	/* struct capture, by its top */
	struct vec captures;	/* the same */
	struct capture loose;	/* counts that are in no capture, as from the gather script */
	struct vec nested;	/* struct member: those that may be inputs of their own */
	struct vec others;	/* names of those that are none */
	struct vec old;		/* names of what earlier runs have left */
	bool found;
};

static bool add_input(struct captures *all, const char *name, const struct member *file,
		      struct setting setting);

/* A member's name for messages. */
static const char *whole_name(struct search *s, const char *name, size_t length)
{
	return arena_format(&s->input->arena, "%s%.*s", s->input->name, (int)length, name);
}

/* If @name ends in @last, the folders before that, with their final slash. */
static const char *folder_before(struct search *s, const char *name, const char *last)
{
	size_t length = strlen(name) - strlen(last);

	if (!ends_with(name, last) || !length || name[length - 1] != '/')
		return NULL;
	return arena_copy(&s->input->arena, name, length);
}

static struct capture new_capture(const struct search *s, const char *name, const char *top)
{
	const struct member *first = s->input->members.len ? s->input->members.at[0] : NULL;
	const bool loose = first && first->path;

	return (struct capture){
		name, s->input, top, .place = s->setting.place,
		.file = loose ? NULL : s->setting.file, .within = loose ? NULL : s->setting.within,
	};
}

static void find_tops(struct search *s, const char *name)
{
	const char *top = folder_before(s, name, CAPTURE_MARK) ?:
			  folder_before(s, name, CAPTURE_MANIFEST);
	struct arena *arena = &s->input->arena;

	if (top && !dict_get(&s->tops, top)) {
		struct capture *capture = arena_alloc(arena, 1, sizeof(*capture));

		*capture = new_capture(s, whole_name(s, top, strlen(top) - 1), top);
		dict_put(&s->tops, top, capture);
		vec_add(&s->captures, capture);
	}
	for (size_t i = 0; i < ARRAY_SIZE(wrappers); i++) {
		struct wrapped *wrapped;

		top = folder_before(s, name, wrappers[i].marker);
		if (!top)
			continue;
		wrapped =
			arena_copy(arena, &(struct wrapped){ top, &wrappers[i] }, sizeof(*wrapped));
		dict_put(&s->wrapped, top, wrapped);
		vec_add(&s->folders, wrapped);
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
	vec_for_each(other, &s->input->members) {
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
	       (!member->path && s->input->members.len == 1);
}

static void sort_wrapped(struct wrapped *wrapped, struct member *member)
{
	const char *rest = member->name + strlen(wrapped->folder);
	const char *test = wrapped->wrapper->tests ? after(rest, wrapped->wrapper->tests) : NULL;

	if (!strcmp(rest, wrapped->wrapper->capture))
		wrapped->capture = member;
	else if (test && *test == '/' && !strchr(test + 1, '/'))
		vec_add(&wrapped->tests, member);
}

/* Return whether a run has renamed the member @name, or its folder, to make room for its own. */
static bool note_if_old(struct search *s, const char *name)
{
	const char *folder = strstr(name, "/" OLD_TESTS "/");
	const size_t len = folder ? (size_t)(folder - name) + strlen("/" OLD_TESTS) : strlen(name);
	const char *last = s->old.len ? s->old.at[s->old.len - 1] : "";

	if (!folder && !ends_with(name, OLD_CAPTURE))
		return false;
	if (strlen(last) != len - 1 || strncmp(last, name + 1, len - 1))
		vec_add(&s->old, arena_copy(&s->input->arena, name + 1, len - 1));
	return true;
}

static void sort_member(struct search *s, struct member *member)
{
	struct wrapped *wrapped = find_folder(&s->wrapped, member->name);

	if (wrapped) {
		sort_wrapped(wrapped, member);
	} else if (note_if_old(s, member->name)) {
		return;
	} else if (is_part(s, member)) {
		vec_add(&(capture_of(s, member->name) ?: &s->loose)->members, member);
		s->found |= !ends_with(member->name, ".gcno");
	} else if (!repeats_profiles(s, member->name)) {
		vec_add(&s->nested, member);
	}
}

static bool has_capture_name(const char *name)
{
	return !fnmatch(CAPTURE_NAMES, name, FNM_EXTMATCH | FNM_CASEFOLD);
}

static void add_nested(struct search *s, struct member *member, enum place_in_work place)
{
	const char *name = member->path ?: whole_name(s, member->name, strlen(member->name));
	/* Opening a pipe could wait for good. A link that leads nowhere is to be named as such. */
	const bool plain = member->path ? !is_special(name) : !!member->blob.data;
	const struct setting setting = {
		s->setting.depth + 1, place, member->path ?: s->setting.file,
		member->path ? "" : path_of("%s%s", s->setting.within, member->name),
	};

	if (member->path && s->all->output && same_file(name, s->all->output))
		captures_omit(s->all, false,
			      "%s is the output, so it is not read as part of its folder", name);
	else if (plain && add_input(s->all, name, member, setting))
		s->found = true;
	else
		vec_add(&s->others, member->name + 1);
}

/* Of a capture and tests that are from different runs, a question about tests is for the tests. */
static void add_wrapped(struct search *s, const struct wrapped *wrapped)
{
	const bool both = wrapped->capture && tests_go_with(wrapped->capture, &wrapped->tests);
	const bool tests = both || (s->all->keep == KEEP_BY_INPUT && wrapped->tests.len);
	struct member *test;

	if (wrapped->capture && (both || !tests))
		add_nested(s, wrapped->capture, both ? WHOLE_RUN : NOT_IN_WORK);
	vec_for_each(test, &wrapped->tests) {
		if (tests)
			add_nested(s, test, TEST_OF_RUN);
	}
	if (!tests && wrapped->tests.len)
		captures_omit(s->all, false,
			      "%s%s is passed over, as it is not of the last run; name it to count it",
			      whole_name(s, wrapped->folder, strlen(wrapped->folder)),
			      wrapped->wrapper->tests);
}

/* The first few of @names. The caller frees it. */
static char *some_of(const struct vec *names)
{
	const struct vec first = { names->at, MIN(names->len, MOST_NAMED) };
	char *text __scoped = vec_join(&first, ", ");

	return first.len < names->len ? format("%s, and %zu more", text, names->len - first.len) :
					steal(text);
}

static void name_rest(struct search *s)
{
	char *others __scoped = some_of(&s->others), *old __scoped = some_of(&s->old);

	if (s->found && s->others.len)
		captures_omit(s->all, false, "%s has %zu file%s with no coverage data: %s",
			      s->input->name, s->others.len, s->others.len == 1 ? "" : "s", others);
	if (s->old.len)
		captures_omit(s->all, false,
			      "in %s, %s %s passed over, as left by an earlier run; name it to count it",
			      s->input->name, old, s->old.len == 1 ? "is" : "are");
}

static void search(struct search *s)
{
	struct wrapped *wrapped;
	struct capture *capture;
	struct member *member;

	s->loose = new_capture(s, s->input->name, NULL);
	vec_for_each(member, &s->input->members)
		find_tops(s, member->name);
	vec_for_each(member, &s->input->members)
		sort_member(s, member);

	vec_for_each(capture, &s->captures) {
		if (capture->members.len)
			add_capture(s->all, capture);
		vec_release(&capture->members);
	}
	add_capture(s->all, &s->loose);
	vec_for_each(wrapped, &s->folders) {
		add_wrapped(s, wrapped);
		vec_release(&wrapped->tests);
	}
	vec_for_each(member, &s->nested)
		add_nested(s, member, s->setting.place);
	name_rest(s);

	vec_release(&s->captures);
	vec_release(&s->folders);
	vec_release(&s->loose.members);
	vec_release(&s->nested);
	vec_release(&s->others);
	vec_release(&s->old);
	dict_free(&s->wrapped);
	dict_free(&s->tops);
}

/*
 * Add @input, unless opening it gave a @problem. If the user has not named it,
 * it may be something else; then return false.
 */
static bool add_opened(struct captures *all, struct input *input, const char *problem,
		       struct setting setting)
{
	const bool expected = !setting.depth || has_capture_name(input->name);
	struct search s = { all, input, setting };

	if (!problem)
		search(&s);
	if (!problem && !s.found && expected)
		problem = "holds no coverage data";
	if (problem && (expected || !input->foreign)) {
		refuse(all, "%s %s", input->name, problem);
		s.found = true;
	}
	return s.found;
}

/* Likewise for @file, which is on disk or in memory. */
static bool add_input(struct captures *all, const char *name, const struct member *file,
		      struct setting setting)
{
	struct input input __cleanup(input_free) = { name };

	return add_opened(all, &input, setting.depth > MAX_DEPTH ?
			  "is inside too many other archives" : input_open(&input, file), setting);
}

static void add_given(struct captures *all, struct given_input *given)
{
	const char *path = given->file.path;
	const struct setting setting = {
		.place = path && is_tests_of_work(path) ? TEST_OF_RUN : NOT_IN_WORK,
		.file = path, .within = "",
	};

	if (!given->open && path && (!strcmp(path, "-") || (is_special(path) && !is_dir(path)))) {
		given->problem = arena_text(&all->ledger->arena,
					    input_open(&given->input, &given->file));
		given->open = true;
	}
	if (given->open)
		add_opened(all, &given->input, given->problem, setting);
	else
		add_input(all, given->input.name, &given->file, setting);
}

static void give(struct captures *all, const char *name, bool is_path, struct blob blob)
{
	struct given_input *given = xcalloc(1, sizeof(*given));

	all->ledger = all->ledger ?: xcalloc(1, sizeof(*all->ledger));
	given->input.name = arena_text(&all->ledger->arena, name);
	given->file = (struct member){ .path = is_path ? given->input.name : NULL, .blob = blob };
	vec_add(&all->ledger->inputs, given);
	add_given(all, given);
}

/* Add an archive, a folder or a single file. */
void captures_add(struct captures *all, const char *path)
{
	give(all, path, true, (struct blob){});
}

/* Likewise for an archive in memory, which must last until captures_finish(). */
void captures_add_blob(struct captures *all, const char *name, struct blob blob)
{
	give(all, name, false, blob);
}

/* Call this once, after the last input. */
void captures_finish(struct captures *all)
{
	struct given_input *given;

	if (!all->ledger)
		return;
	if (ledger_choose(all->ledger)) {
		captures_clear(all);
		vec_for_each(given, &all->ledger->inputs)
			add_given(all, given);
	}
	ledger_close(all);
}

void free_given_inputs(struct vec *inputs)
{
	struct given_input *given;

	vec_for_each(given, inputs)
		input_free(&given->input);
	vec_free(inputs);
}
