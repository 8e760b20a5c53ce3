// SPDX-License-Identifier: GPL-2.0
/* Read unified diffs, as diff -u, git diff and git format-patch write them. */
#include <strings.h>

#include "format/patch.h"
#include "lib/dict.h"
#include "lib/error.h"
#include "lib/path.h"
#include "lib/text.h"

#define MAX_LINE	100000000UL
#define NO_FILE		"/dev/null"

struct parser {
	char *rest;		/* of the text; NULL at the end */
	size_t number;		/* of the line last taken */
	struct patch *patch;
	struct dict index;	/* by the path that a file has so far */
	const char *git_names;	/* what follows "diff --git" */
	const char *moved_from;	/* git's own lines, which have no prefix */
	const char *moved_to;
};

/* One file's part of one patch, being applied to the lines that earlier patches showed. */
struct change {
	struct patched_file *file;
	struct vec earlier;
	size_t next;		/* in @earlier */
	unsigned long old;	/* the next line, before and after */
	unsigned long new;
};

static char *next_line(struct parser *ps)
{
	char *line = strsep(&ps->rest, "\n");

	if (!line || (!*line && !ps->rest))
		return NULL;
	ps->number++;
	for (size_t len = strlen(line); len && line[len - 1] == '\r';)
		line[--len] = '\0';
	return line;
}

/* A name is in C's quotes if it has odd bytes, and otherwise ends at a tab or the last word. */
static char *take_name(struct parser *ps, const char *text)
{
	static const char letters[] = "abtnvfr";
	char *name = arena_alloc(&ps->patch->arena, strlen(text) + 1, 1), *out = name;

	if (*text != '"') {
		size_t len = strcspn(text, "\t");

		while (len && text[len - 1] == ' ')
			len--;
		return memcpy(name, text, len);
	}
	for (text++; *text && *text != '"'; text++) {
		if (*text != '\\' || !text[1]) {
			*out++ = *text;
		} else if (strspn(++text, "01234567") >= 3) {
			*out++ = (char)strtol(path_of("%.3s", text), NULL, 8);
			text += 2;
		} else {
			const char *letter = strchr(letters, *text);

			*out++ = (char)(letter ? '\a' + (letter - letters) : *text);
		}
	}
	return name;
}

/* A file that is created or removed has one name, but git's header has both. */
static void take_git_names(struct parser *ps, const char **old, const char **new)
{
	const char *names = ps->git_names, *second = strstr(names, "\" \"");

	if (*names == '"' && second) {
		*old = take_name(ps, names);
		*new = take_name(ps, second + 2);
	} else if (!strcmp(*old, NO_FILE) && ends_with(names, *new)) {
		*old = take_name(ps, path_of("%.*s", (int)(strlen(names) - strlen(*new)), names));
	} else if (!strcmp(*new, NO_FILE) && after(names, *old) && names[strlen(*old)] == ' ') {
		*new = take_name(ps, names + strlen(*old) + 1);
	}
}

/* The file that "--- @old" and "+++ @new" mean. First parts that differ are prefixes. */
static const char *choose_path(const char *old, const char *new)
{
	const bool removed = !strcmp(new, NO_FILE), one = removed || !strcmp(old, NO_FILE);
	const char *name = removed ? old : new;
	const size_t first = strcspn(name, "/");

	if (!first || !name[first])
		return name;
	if (one)
		return first == 1 && strchr("abciwo", *name) ? name + 2 : name;
	for (const char *tail = name; *tail; tail += strcspn(tail, "/"), tail += !!*tail) {
		if (ends_with(old, tail) &&
		    (!strcmp(old, tail) || old[strlen(old) - strlen(tail) - 1] == '/'))
			return tail;
	}
	return strncmp(old, new, first + 1) ? name + first + 1 : name;
}

static struct patched_file *find_file(struct parser *ps, const char *path)
{
	struct patched_file *file = dict_get(&ps->index, path);

	if (!file) {
		file = arena_alloc(&ps->patch->arena, 1, sizeof(*file));
		file->path[BEFORE] = path;
		file->path[AFTER] = path;
		dict_put(&ps->index, path, file);
		vec_add(&ps->patch->files, file);
	}
	return file;
}

static void rename_file(struct parser *ps)
{
	struct patched_file *file = find_file(ps, ps->moved_from);

	file->path[AFTER] = ps->moved_to;
	dict_put(&ps->index, ps->moved_from, NULL);
	dict_put(&ps->index, ps->moved_to, file);
}

/* Keep what earlier patches showed before the old line @end, and what they removed just there. */
static void advance(struct change *ch, unsigned long end)
{
	for (; ch->next < ch->earlier.len; ch->next++) {
		struct patch_line *line = ch->earlier.at[ch->next];

		if (line->number[AFTER] >= end + (line->sign == '-'))
			break;
		line->number[AFTER] += ch->new - ch->old;
		vec_add(&ch->file->lines, line);
	}
	ch->new += end - ch->old;
	ch->old = end;
}

/* A line that one patch adds and a later one removes is in neither side. */
static void take_line(struct parser *ps, struct change *ch, char sign, const char *text)
{
	struct patch_line line = { text, { ch->old, ch->new }, sign };
	const struct patch_line *earlier;

	advance(ch, ch->old);
	earlier = ch->next < ch->earlier.len ? ch->earlier.at[ch->next] : NULL;
	if (sign != '+' && earlier && earlier->number[AFTER] == ch->old) {
		ch->next++;
		if (earlier->sign == '+')
			line.sign = sign == '-' ? '\0' : '+';
	}
	if (line.sign)
		vec_add(&ch->file->lines, arena_copy(&ps->patch->arena, &line, sizeof(line)));
	ch->old += sign != '+';
	ch->new += sign != '-';
}

/* After a second patch to a file, number its lines as they were before the first. */
static void renumber(const struct patched_file *file)
{
	struct patch_line *line;
	__u32 growth = 0;

	vec_for_each(line, &file->lines) {
		line->number[BEFORE] = line->number[AFTER] - growth;
		growth += (line->sign == '+') - (line->sign == '-');
	}
}

/* "START" or "START,COUNT". With no lines, START is the line before. */
static bool take_range(char **text, const char *lead, unsigned long *start, unsigned long *count)
{
	const char *digits = after(*text, lead);

	if (!digits || !strspn(digits, "0123456789"))
		return false;
	*start = strtoul(digits, text, 10);
	*count = **text == ',' ? strtoul(*text + 1, text, 10) : 1;
	if (*start > MAX_LINE || *count > MAX_LINE)
		return false;
	*start += !*count;
	return *start;
}

static const char *read_hunk(struct parser *ps, struct change *ch)
{
	unsigned long old, new, old_left, new_left;
	char *line = next_line(ps);

	if (!take_range(&line, "@@ -", &old, &old_left) ||
	    !take_range(&line, " +", &new, &new_left) || old < ch->old || new < ch->new)
		return problem_text("has a damaged hunk header on line %zu", ps->number);
	advance(ch, old);
	/* After hunks were cut out by hand, the header no longer knows where this one lands. */
	if (new != ch->new && ch->earlier.len)
		return problem_text("has a hunk on line %zu that does not follow from those before",
				    ps->number);
	ch->new = new;

	while (old_left || new_left) {
		char sign;

		line = next_line(ps);
		if (!line)
			return "is cut short";
		/* Mail and editors take the blank from an empty line of context. */
		sign = (char)(*line ?: ' ');
		if (sign == '\\')
			continue;
		if (!strchr("+- ", sign) || (sign != '+' && !old_left--) ||
		    (sign != '-' && !new_left--))
			return problem_text("has a hunk that line %zu does not fit; did a mail program wrap it?",
					    ps->number);
		take_line(ps, ch, sign, line + !!*line);
	}
	return NULL;
}

static const char *read_change(struct parser *ps, const char *old)
{
	const char *new = take_name(ps, after(next_line(ps), "+++ ")), *problem = NULL;
	const bool created = !strcmp(old, NO_FILE), removed = !strcmp(new, NO_FILE);
	struct change ch = { .old = 1, .new = 1 };

	if (after(ps->rest ?: "", "@@@"))
		return "is a combined diff of a merge; give a diff against one parent";
	if (!after(ps->rest ?: "", "@@ "))
		return "is cut short";
	if (ps->git_names)
		take_git_names(ps, &old, &new);
	ch.file = find_file(ps, ps->moved_to ?: choose_path(old, new));
	ch.earlier = ch.file->lines;
	ch.file->lines = (struct vec){};
	ch.file->created |= created && !ch.earlier.len;
	ch.file->removed = removed;

	while (!problem && after(ps->rest ?: "", "@@ "))
		problem = read_hunk(ps, &ch);
	advance(&ch, UINT_MAX);
	if (ch.earlier.len)
		renumber(ch.file);
	vec_release(&ch.earlier);
	ps->git_names = NULL;
	ps->moved_to = NULL;
	return problem;
}

static bool is_mail_encoding(const char *line)
{
	static const char header[] = "Content-Transfer-Encoding:";

	return !strncasecmp(line, header, strlen(header)) &&
	       (strcasestr(line, "quoted-printable") || strcasestr(line, "base64"));
}

static const char *read_files(struct parser *ps)
{
	bool found = !ps->rest[strspn(ps->rest, " \t\r\n")];
	const char *problem = NULL;
	char *line;

	if (!found && strchr(ps->rest, '\r') && !strchr(ps->rest, '\n'))
		return "has only CR at its line ends; save it with LF or CRLF";
	while (!problem && (line = next_line(ps))) {
		if (after(line, "diff --git ")) {
			ps->git_names = after(line, "diff --git ");
			ps->moved_from = NULL;
			ps->moved_to = NULL;
			found = true;
		} else if (after(line, "rename from ")) {
			ps->moved_from = take_name(ps, after(line, "rename from "));
		} else if (after(line, "rename to ") && ps->moved_from) {
			ps->moved_to = take_name(ps, after(line, "rename to "));
			rename_file(ps);
		} else if (after(line, "copy to ") && ps->git_names) {
			ps->moved_to = take_name(ps, after(line, "copy to "));
		} else if (after(line, "--- ") && after(ps->rest ?: "", "+++ ")) {
			problem = read_change(ps, take_name(ps, after(line, "--- ")));
			found = true;
		} else if (is_mail_encoding(line)) {
			problem = "is an encoded mail; apply it with 'git am', and use 'git diff'";
		} else if (*line == '\033') {
			problem = "has colours; use 'git diff --no-color'";
		}
	}
	if (!problem && !found)
		return "is not a unified diff; make it with 'git diff' or 'diff -u'";
	return problem;
}

static bool is_changed(const struct patched_file *file)
{
	const struct patch_line *line;

	vec_for_each(line, &file->lines) {
		if (line->sign != ' ')
			return true;
	}
	return false;
}

/* Fill the empty @patch from a copy of @blob. Return NULL, or why not. */
const char *patch_parse(struct patch *patch, struct blob blob)
{
	struct parser ps = { .patch = patch };
	struct vec all __scoped_vec = {};
	struct patched_file *file;
	const char *problem;

	if (strlen(blob.data) != blob.size)
		return "has NUL bytes, as UTF-16 does; save it as UTF-8";
	ps.rest = arena_text(&patch->arena, blob.data + bom_length(blob.data));
	problem = read_files(&ps);
	dict_free(&ps.index);

	all = patch->files;
	patch->files = (struct vec){};
	vec_for_each(file, &all) {
		if (is_changed(file))
			vec_add(&patch->files, file);
		else
			vec_release(&file->lines);
	}
	return problem;
}

void patch_free(struct patch *patch)
{
	struct patched_file *file;

	vec_for_each(file, &patch->files)
		vec_release(&file->lines);
	vec_release(&patch->files);
	arena_free(&patch->arena);
}
