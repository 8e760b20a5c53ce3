// SPDX-License-Identifier: GPL-2.0
/* Read unified diffs, as diff -u, git diff and git format-patch write them. */
#include <strings.h>

#include "format/patch.h"
#include "lib/legacy.h"

#define MAX_LINE	100000000UL

struct parser {
	char *rest;		/* of the text; NULL at the end */
	size_t number;		/* of the line last taken */
	struct vec *files;
	struct dict index;	/* by path */
	const char *moved_from;	/* git's own lines, which have no prefix */
	const char *moved_to;
};

/* One file's part of one patch, being applied to the lines that earlier patches added. */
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
static char *take_name(const char *text)
{
	static const char letters[] = "abtnvfr";
	char *name = xcalloc(strlen(text) + 1, 1), *out = name;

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
			*out++ = (char)strtol(format("%.3s", text), NULL, 8);
			text += 2;
		} else {
			const char *letter = strchr(letters, *text);

			*out++ = (char)(letter ? '\a' + (letter - letters) : *text);
		}
	}
	return name;
}

/* The file that "--- @old" and "+++ @new" mean. First parts that differ are prefixes. */
static const char *choose_path(const char *old, const char *new)
{
	const bool removed = !strcmp(new, "/dev/null"), one = removed || !strcmp(old, "/dev/null");
	const char *name = removed ? old : new;
	const size_t first = strcspn(name, "/");

	if (!first || !name[first])
		return name;
	if (one ? first == 1 && strchr("abciwo", *name) : strncmp(old, new, first + 1))
		return name + first + 1;
	return name;
}

static struct patched_file *find_file(struct parser *ps, const char *path)
{
	struct patched_file *file = dict_get(&ps->index, path);

	if (!file) {
		file = xcalloc(1, sizeof(*file));
		file->path = path;
		dict_put(&ps->index, path, file);
		vec_add(ps->files, file);
	}
	return file;
}

static void rename_file(struct parser *ps)
{
	struct patched_file *from = find_file(ps, ps->moved_from);
	struct vec added = from->added;

	from->added = (struct vec){};
	find_file(ps, ps->moved_to)->added = added;
}

/* Pass over the old lines before @end, which stay if they are @kept. */
static void advance(struct change *ch, unsigned long end, bool kept)
{
	for (; ch->next < ch->earlier.len; ch->next++) {
		struct added_line *line = ch->earlier.at[ch->next];

		if (line->number >= end)
			break;
		line->number += ch->new - ch->old;
		if (kept)
			vec_add(&ch->file->added, line);
	}
	ch->new += kept ? end - ch->old : 0;
	ch->old = end;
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
	return true;
}

static const char *read_hunk(struct parser *ps, struct change *ch)
{
	unsigned long old, new, old_left, new_left;
	char *line = next_line(ps);

	if (!take_range(&line, "@@ -", &old, &old_left) ||
	    !take_range(&line, " +", &new, &new_left) || old < ch->old)
		return format("has a damaged hunk header on line %zu", ps->number);
	advance(ch, old, true);
	/* After hunks were cut out by hand, the header no longer knows where this one lands. */
	if (new != ch->new && ch->earlier.len)
		return format("has a hunk on line %zu that does not follow from those before",
			      ps->number);
	ch->new = new;

	while (old_left || new_left) {
		line = next_line(ps);
		if (!line)
			return "is cut short";
		if (*line == '+' && new_left) {
			struct added_line *added = xcalloc(1, sizeof(*added));

			*added = (struct added_line){ ch->new++, line + 1 };
			vec_add(&ch->file->added, added);
			new_left--;
		} else if (*line == '-' && old_left) {
			advance(ch, ch->old + 1, false);
			old_left--;
		} else if ((*line == ' ' || !*line) && old_left && new_left) {
			advance(ch, ch->old + 1, true);
			old_left--;
			new_left--;
		} else if (*line != '\\') {
			return format("has a hunk that line %zu does not fit; did a mail program wrap it?",
				      ps->number);
		}
	}
	return NULL;
}

static const char *read_change(struct parser *ps, const char *old)
{
	const char *new = take_name(after(next_line(ps), "+++ ")), *problem = NULL;
	struct change ch = { .old = 1, .new = 1 };

	ch.file = find_file(ps, ps->moved_to ?: choose_path(old, new));
	ch.earlier = ch.file->added;
	ch.file->added = (struct vec){};
	if (after(ps->rest ?: "", "@@@"))
		return "is a combined diff of a merge; give a diff against one parent";
	if (!after(ps->rest ?: "", "@@ "))
		return "is cut short";
	while (!problem && after(ps->rest ?: "", "@@ "))
		problem = read_hunk(ps, &ch);
	advance(&ch, ULONG_MAX, true);
	ps->moved_to = NULL;
	return problem;
}

static bool is_mail_encoding(const char *line)
{
	static const char header[] = "Content-Transfer-Encoding:";

	return !strncasecmp(line, header, strlen(header)) &&
	       (strcasestr(line, "quoted-printable") || strcasestr(line, "base64"));
}

/* Add a struct patched_file for each file of @blob, which is used up. Return NULL, or why not. */
const char *patch_parse(struct vec *files, struct blob blob)
{
	struct parser ps = { without_bom(blob.data), .files = files };
	bool found = !ps.rest[strspn(ps.rest, " \t\r\n")];
	const char *problem = NULL;
	char *line;

	if (strlen(blob.data) != blob.size)
		return "has NUL bytes, as UTF-16 does; save it as UTF-8";
	if (!found && strchr(blob.data, '\r') && !strchr(blob.data, '\n'))
		return "has only CR at its line ends; save it with LF or CRLF";
	while (!problem && (line = next_line(&ps))) {
		if (after(line, "diff --git ")) {
			ps.moved_from = NULL;
			ps.moved_to = NULL;
			found = true;
		} else if (after(line, "rename from ")) {
			ps.moved_from = take_name(after(line, "rename from "));
		} else if (after(line, "rename to ") && ps.moved_from) {
			ps.moved_to = take_name(after(line, "rename to "));
			rename_file(&ps);
		} else if (after(line, "--- ") && after(ps.rest ?: "", "+++ ")) {
			problem = read_change(&ps, take_name(after(line, "--- ")));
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
