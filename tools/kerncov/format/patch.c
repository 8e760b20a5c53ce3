// SPDX-License-Identifier: GPL-2.0
/*
 * Read unified diffs, as diff -u, git diff, git log -p and git format-patch write
 * them. Each file's part of each patch is read by itself, and series.c joins them.
 * Text between the parts is passed over, unless it is what is left of one.
 */
#include "format/hunk.h"
#include "format/mail.h"
#include "format/patch-names.h"
#include "lib/error.h"
#include "lib/path.h"
#include "lib/text.h"

#define LINK_MODE	"120000"
#define HEX		"0123456789abcdef"
#define CUT_SHORT	"is cut short"
#define COMBINED	"is a combined diff of a merge; give a diff against one parent"
#define IS_ENCODED	"is an encoded mail; apply it with 'git am', and use 'git diff'"

struct parser {
	struct patch *patch;
	struct arena *arena;
	struct vec lines;	/* of the text, without their ends */
	size_t next;		/* in @lines, and so the number of the line last taken */
	size_t nr_changed;	/* lines that were added or removed so far */
	bool is_log;
	size_t commit;		/* the line that starts a log's commit, until it has a diff */
	bool is_merge;		/* that commit is */
};

/* "" after the last line. */
static const char *peek(const struct parser *ps, size_t ahead)
{
	return ps->next + ahead < ps->lines.len ? ps->lines.at[ps->next + ahead] : "";
}

/* If the next line starts with @lead, take it and return its rest. */
static const char *take(struct parser *ps, const char *lead)
{
	const char *rest = ps->next < ps->lines.len ? after(peek(ps, 0), lead) : NULL;

	ps->next += !!rest;
	return rest;
}

static struct patched_file *add_file(struct parser *ps, const char *path, enum shown shown)
{
	const struct patched_file new = { { path, path }, .shown = shown };
	struct patched_file *file = arena_copy(ps->arena, &new, sizeof(new));

	vec_add(&ps->patch->files, file);
	ps->commit = 0;
	return file;
}

/* @last is where the hunk before has ended. */
static const char *read_hunk(struct parser *ps, struct patched_file *file, struct hunk *last)
{
	struct hunk hunk;

	if (!hunk_open(&hunk, take(ps, "")) || hunk.next[BEFORE] < last->next[BEFORE] ||
	    hunk.next[AFTER] < last->next[AFTER])
		return ps->next == ps->lines.len ? CUT_SHORT :
		       problem_text("has a damaged hunk header on line %zu", ps->next);
	file->lacks_hunks |= hunk.next[BEFORE] - last->next[BEFORE] !=
			     hunk.next[AFTER] - last->next[AFTER];

	while (hunk_has_more(&hunk)) {
		struct patch_line line = { take(ps, ""), { hunk.next[BEFORE], hunk.next[AFTER] } };

		if (!line.text)
			return CUT_SHORT;
		line.sign = hunk_take(&hunk, line.text);
		if (!line.sign)
			return problem_text("has a hunk that line %zu does not fit; did a mail program wrap it?",
					    ps->next);
		if (line.sign == '\\')
			continue;
		line.text += !!*line.text;
		ps->nr_changed += line.sign != ' ';
		vec_add(&file->lines, arena_copy(ps->arena, &line, sizeof(line)));
	}
	take(ps, "\\");
	*last = hunk;
	return NULL;
}

/* "diff -N" gives a file that is not there the start of 1970, in the local time. */
static bool is_absent(const char *header, const char *name)
{
	return !strcmp(name, NO_FILE) || strstr(header, "\t1970-01-01") ||
	       strstr(header, "\t1969-12-31");
}

/* The lines "---" and "+++", and the hunks. With git's header, @file may have its paths. */
static const char *read_hunks(struct parser *ps, struct patched_file *file)
{
	const char *old_header = take(ps, "--- ");
	const char *new_header = take(ps, "+++ "), *problem = NULL;
	const struct patch_line *line;
	struct hunk last = { { 1, 1 } };
	const char *old, *new;

	if (after(peek(ps, 0), "@@@"))
		return COMBINED;
	if (!new_header || !after(peek(ps, 0), "@@ "))
		return CUT_SHORT;
	old = take_name(ps->arena, old_header);
	new = take_name(ps->arena, new_header);
	if (!file->path[AFTER]) {
		file->path[AFTER] = choose_path(old, new);
		file->path[BEFORE] = file->path[AFTER];
	}

	while (!problem && after(peek(ps, 0), "@@ "))
		problem = read_hunk(ps, file, &last);
	file->created |= is_absent(old_header, old) && last.next[BEFORE] == 1;
	file->removed |= is_absent(new_header, new) && last.next[AFTER] == 1;
	line = file->lines.len ? file->lines.at[file->lines.len - 1] : NULL;
	if (line && line->number[AFTER] == 1 && after(line->text, "Subproject commit "))
		file->shown = SHOWS_SUBMODULE;
	if (!problem && *peek(ps, 0) == '+')
		return problem_text("has a hunk that ends before line %zu, which adds a line",
				    ps->next + 1);
	return problem;
}

/* "OLD..NEW", and perhaps a mode. */
static void take_blobs(struct parser *ps, struct patched_file *file, const char *text)
{
	const int len = (int)strspn(text, HEX);
	const char *new = after(text + len, "..");

	if (!len || !new || !strspn(new, HEX))
		return;
	file->blob[BEFORE] = arena_format(ps->arena, "%.*s", len, text);
	file->blob[AFTER] = arena_format(ps->arena, "%.*s", (int)strspn(new, HEX), new);
}

static bool is_empty_blob(const char *name)
{
	/* With SHA-1 and with SHA-256. */
	return name && (after("e69de29bb2d1d6434b8b29ae775ad8c2e48c5391", name) ||
			after("473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
			      name));
}

/* Return whether the header says that no text has changed. */
static bool read_git_header(struct parser *ps, struct patched_file *file)
{
	const char *rest, *from = NULL, *to = NULL;
	bool has_index = false, differs = false;

	for (;;) {
		file->created |= !!after(peek(ps, 0), "new file mode ");
		file->removed |= !!after(peek(ps, 0), "deleted file mode ");
		file->new_mode |= !!after(peek(ps, 0), "new mode ");
		file->is_link |= !!after(peek(ps, 0), "new file mode " LINK_MODE);
		file->copied |= !!after(peek(ps, 0), "copy to ");
		if (take(ps, "new file mode ") || take(ps, "deleted file mode ") ||
		    take(ps, "old mode ") || take(ps, "new mode ") || take(ps, "copy from "))
			continue;
		rest = take(ps, "similarity index ") ?: take(ps, "dissimilarity index ");
		if (rest) {
			differs = !after(rest, "100%");
			continue;
		}
		rest = take(ps, "index ");
		if (rest) {
			has_index = true;
			file->is_link |= !!strstr(rest, " " LINK_MODE);
			take_blobs(ps, file, rest);
			continue;
		}
		from = take(ps, "rename from ") ?: from;
		rest = take(ps, "rename to ") ?: take(ps, "copy to ");
		if (!rest)
			break;
		to = rest;
	}
	if (to) {
		file->path[AFTER] = take_name(ps->arena, to);
		file->path[BEFORE] = take_name(ps->arena, from ?: to);
	}
	if (!has_index)
		return !differs && (to || (file->new_mode && !from));
	/* -D leaves out the text of a removed file, and -w the hunks that change only blanks. */
	return (file->created && is_empty_blob(file->blob[AFTER])) ||
	       (file->removed && is_empty_blob(file->blob[BEFORE])) ||
	       ((file->removed || to || file->new_mode) && after(peek(ps, 0), "diff --git "));
}

static const char *read_git_file(struct parser *ps, const char *names)
{
	struct patched_file *file = add_file(ps, NULL, SHOWS_LINES);
	const bool is_whole = read_git_header(ps, file);
	const bool has_hunks = after(peek(ps, 0), "--- ");

	/* Only this line has both names of a file that is created or removed. */
	if (!file->path[AFTER] && (!has_hunks || after(peek(ps, 0), "--- " NO_FILE) ||
				   after(peek(ps, 1), "+++ " NO_FILE))) {
		file->path[AFTER] = path_of_pair(ps->arena, names, " ");
		file->path[BEFORE] = file->path[AFTER];
	}
	if (has_hunks)
		return read_hunks(ps, file);
	if (take(ps, "Binary files ") || take(ps, "GIT binary patch"))
		file->shown = SHOWS_BINARY;
	if (file->path[AFTER] && (is_whole || file->shown))
		return NULL;
	return problem_text(CUT_SHORT ": a file's header ends on line %zu, and no change follows",
			    ps->next);
}

/* A line that stands for a file's change, from "diff -r" or from git's --submodule. */
static void read_remark(struct parser *ps, const char *line)
{
	const char *rest = after(line, "Binary files "), *end, *path;

	end = rest ? strstr(rest, " differ") : NULL;
	path = end ? path_of_pair(ps->arena, path_of("%.*s", (int)(end - rest), rest), " and ") :
		     NULL;
	if (path)
		add_file(ps, path, SHOWS_BINARY);

	rest = after(line, "Only in ");
	end = rest ? strstr(rest, ": ") : NULL;
	if (end) {
		path = arena_format(ps->arena, "%.*s/%s", (int)(end - rest), rest, end + 2);
		path = strchr(path, '/');
		add_file(ps, path + strspn(path, "/"), SHOWS_NAME);
	}

	rest = after(line, "Submodule ");
	end = rest ? strstr(rest, " contains modified content") : NULL;
	for (const char *at = rest; at && !end && (at = strchr(at, ' ')); at++) {
		if (strspn(at + 1, HEX) >= 7 && after(at + 1 + strspn(at + 1, HEX), ".."))
			end = at;
	}
	if (!end)
		return;
	path = arena_format(ps->arena, "%.*s", (int)(end - rest), rest);
	/* With --submodule=diff, its own changes follow. */
	if (!after(peek(ps, 0), "diff --git ") || !strstr(peek(ps, 0), path_of("%s/", path)))
		add_file(ps, path, SHOWS_SUBMODULE)->removed = strstr(end, "(submodule deleted)");
}

/* What follows a commit's name at the start of @line, or NULL. */
static const char *after_commit(const char *line)
{
	const size_t len = line ? strspn(line, HEX) : 0;

	return len >= 7 && (!line[len] || line[len] == ' ') ? line + len : NULL;
}

static const char *end_commit(const struct parser *ps)
{
	if (ps->commit && ps->is_merge)
		return problem_text("has a merge on line %zu, but not its changes; use 'git diff'",
				    ps->commit);
	return NULL;
}

/* Note whether @line, which was just taken, starts a commit of "git log". */
static const char *read_commit(struct parser *ps, const char *line)
{
	const char *subject = after_commit(ps->lines.at[0]) ? after_commit(line) : NULL;
	const bool is_merge = after(peek(ps, 0), "Merge: ");
	const char *problem;

	if (!subject && !(after_commit(after(line, "commit ")) &&
			  (ps->is_log || is_merge || after(peek(ps, 0), "Author: "))))
		return NULL;
	problem = end_commit(ps);
	ps->is_log = true;
	ps->commit = ps->next;
	ps->is_merge = subject ? !!after(subject, " Merge ") : is_merge;
	return problem;
}

/* Whether @line, which is the last and is in no file's part, is how one starts. */
static bool is_stump(const char *line)
{
	static const char *const starts[] = {
		"diff -", "--- ", "@@ -", "Index: ", "=======", "Binary files ", "From ", "commit ",
	};

	for (size_t i = 0; *line && i < ARRAY_SIZE(starts); i++) {
		if (after(starts[i], line) || after(line, starts[i]))
			return strcmp(line, "--") && strcmp(line, "---");
	}
	return false;
}

/* Read a file's part, or one line that is in none. */
static const char *read_next(struct parser *ps)
{
	const size_t nr_files = ps->patch->files.len;
	const char *line = take(ps, "diff --git ");
	struct hunk hunk;

	if (line)
		return read_git_file(ps, line);
	if (after(peek(ps, 0), "--- ") && after(peek(ps, 1), "+++ "))
		return read_hunks(ps, add_file(ps, NULL, SHOWS_LINES));

	line = take(ps, "");
	if (after(line, "diff --cc ") || after(line, "diff --combined "))
		return COMBINED;
	if (is_mail_encoding(line))
		return IS_ENCODED;
	if (*line == '\033')
		return "has colours; use 'git diff --no-color'";
	if (hunk_open(&hunk, line))
		return problem_text("has a hunk on line %zu that follows no file's header or hunk",
				    ps->next);
	read_remark(ps, line);
	if (ps->next == ps->lines.len && nr_files == ps->patch->files.len && is_stump(line))
		return CUT_SHORT;
	return read_commit(ps, line);
}

static const char *read_mail(struct parser *ps)
{
	const size_t nr_files = ps->patch->files.len, nr_changed = ps->nr_changed;
	const struct mail mail = mail_read(&ps->lines, ps->next);
	const char *problem = NULL;

	if (mail.is_encoded && !mail.is_cover)
		return IS_ENCODED;
	for (ps->next = mail.patch; !problem && ps->next < mail.end;)
		problem = read_next(ps);
	if (problem || mail.has_signature || mail.is_cover)
		return problem;
	/* People take files out of a patch and leave its diffstat, but they leave its end too. */
	if (ps->patch->files.len - nr_files < (mail.nr_files ?: mail.from_git) ||
	    (mail.end == ps->lines.len && ps->nr_changed - nr_changed < mail.nr_lines))
		return problem_text(CUT_SHORT ": the mail that ends on line %zu lacks changes",
				    mail.end);
	return NULL;
}

static const char *read_files(struct parser *ps)
{
	const char *problem = NULL;

	while (!problem && ps->next < ps->lines.len)
		problem = starts_mail(peek(ps, 0)) ? read_mail(ps) : read_next(ps);
	if (!problem && !ps->patch->files.len)
		return "is not a unified diff; make it with 'git diff' or 'diff -u'";
	if (!problem && ps->commit)
		return end_commit(ps) ?: CUT_SHORT ", or its last commit is empty; use 'git diff'";
	return problem;
}

/* As for git, only LF ends a line. */
static void split_lines(struct vec *lines, char *text)
{
	while (text && *text) {
		char *line = strsep(&text, "\n");

		for (size_t len = strlen(line); len && line[len - 1] == '\r';)
			line[--len] = '\0';
		vec_add(lines, line);
	}
}

/* Fill the empty @patch from a copy of @blob. Return NULL, or why not. */
const char *patch_parse(struct patch *patch, struct blob blob)
{
	const char *text = blob.data + bom_length(blob.data), *problem;
	struct parser ps = { patch, &patch->arena };

	if (strlen(blob.data) != blob.size)
		return "has NUL bytes, as UTF-16 does; save it as UTF-8";
	if (!text[strspn(text, " \t\r\n")])
		return NULL;
	if (strchr(text, '\r') && !strchr(text, '\n'))
		return "has only CR at its line ends; save it with LF or CRLF";
	split_lines(&ps.lines, arena_text(&patch->arena, text));
	problem = read_files(&ps);
	vec_release(&ps.lines);
	if (!problem)
		join_series(patch, ps.is_log);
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
