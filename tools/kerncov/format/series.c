// SPDX-License-Identifier: GPL-2.0
/* Make the changes that several patches make to a file into one. */
#include <ctype.h>
#include <sys/param.h>

#include "format/patch.h"
#include "lib/dict.h"

/* The lines of a later change, being merged with those that an earlier one shows. */
struct merger {
	struct vec *lines;	/* the result */
	struct vec earlier;
	size_t next;		/* in @earlier */
	unsigned long old;	/* the next line, before and after the later change */
	unsigned long new;
};

/* Whether two of git's names may be of one text. They may be shortened, or unknown. */
static bool may_be_same(const char *a, const char *b)
{
	return !a || !b || !strncmp(a, b, MIN(strlen(a), strlen(b)));
}

/* Whether @file can come after @last, which is the last change to its old path. */
static bool follows(const struct patched_file *file, const struct patched_file *last)
{
	if (last->removed || strcmp(last->path[AFTER], file->path[BEFORE]))
		return file->created || file->copied;
	return !file->created && may_be_same(last->blob[AFTER], file->blob[BEFORE]);
}

static size_t count_breaks(const struct vec *changes)
{
	struct dict latest __scoped_dict = {};
	const struct patched_file *file, *last;
	size_t count = 0;

	vec_for_each(file, changes) {
		last = dict_get(&latest, file->path[BEFORE]);
		count += last && !follows(file, last);
		if (last && !file->blob[AFTER] && !is_renamed(file) && !file->lines.len)
			continue;
		last = is_renamed(file) ? dict_get(&latest, file->path[AFTER]) : NULL;
		count += last && !last->removed && !strcmp(last->path[AFTER], file->path[AFTER]);
		dict_put(&latest, file->path[BEFORE], file);
		dict_put(&latest, file->path[AFTER], file);
	}
	return count;
}

static void reverse(struct vec *changes)
{
	for (size_t i = 0; i < changes->len / 2; i++) {
		void *first = changes->at[i];

		changes->at[i] = changes->at[changes->len - 1 - i];
		changes->at[changes->len - 1 - i] = first;
	}
}

/* A log has the newest commit first, or last with --reverse. Return whether it was turned. */
static bool put_oldest_first(struct vec *changes)
{
	const size_t breaks = count_breaks(changes);

	reverse(changes);
	if (breaks && count_breaks(changes) < breaks)
		return true;
	reverse(changes);
	return false;
}

/* Blanks do not count, since "diff -w" shows a line of context as only one side has it. */
static bool same_words(const char *a, const char *b)
{
	for (;; a++, b++) {
		while (isspace((unsigned char)*a))
			a++;
		while (isspace((unsigned char)*b))
			b++;
		if (*a != *b || !*a)
			return *a == *b;
	}
}

/* Keep what the earlier change shows before the old line @end, and what it removes just there. */
static void advance(struct merger *mg, unsigned long end)
{
	for (; mg->next < mg->earlier.len; mg->next++) {
		struct patch_line *line = mg->earlier.at[mg->next];

		if (line->number[AFTER] >= end + (line->sign == '-'))
			break;
		line->number[AFTER] += mg->new - mg->old;
		vec_add(mg->lines, line);
	}
	mg->new += end - mg->old;
	mg->old = end;
}

/* A line that one patch adds and a later one removes is in neither side. Return whether it fits. */
static bool merge_line(struct merger *mg, struct patch_line *line)
{
	const struct patch_line *earlier;
	const char sign = line->sign;

	advance(mg, line->number[BEFORE]);
	earlier = sign != '+' && mg->next < mg->earlier.len ? mg->earlier.at[mg->next] : NULL;
	if (earlier && earlier->number[AFTER] != mg->old)
		earlier = NULL;
	mg->next += !!earlier;
	if (earlier && earlier->sign == '+')
		line->sign = sign == '-' ? '\0' : '+';
	if (line->sign)
		vec_add(mg->lines, line);
	mg->old += sign != '+';
	mg->new += sign != '-';
	return !earlier || same_words(earlier->text, line->text);
}

/* Add @later to @file, and take its lines. */
static void merge(struct patched_file *file, struct patched_file *later, bool is_log)
{
	struct merger mg = { &file->lines, file->lines, .old = 1, .new = 1 };
	bool fits = !later->lacks_hunks && (!is_log || follows(later, file));
	struct patch_line *line;
	__u32 growth = 0;

	file->lines = (struct vec){};
	vec_for_each(line, &later->lines)
		fits &= merge_line(&mg, line);
	advance(&mg, UINT_MAX);
	vec_for_each(line, &file->lines) {
		line->number[BEFORE] = line->number[AFTER] - growth;
		growth += (line->sign == '+') - (line->sign == '-');
	}

	/* A change of only the name or the mode names no text. */
	if (!mg.earlier.len && !file->blob[BEFORE])
		file->blob[BEFORE] = later->blob[BEFORE];
	if (later->lines.len || later->blob[AFTER])
		file->blob[AFTER] = later->blob[AFTER];
	file->path[AFTER] = later->path[AFTER];
	file->is_link = later->is_link;
	file->shown = fits ? MAX(file->shown, later->shown) : SHOWS_TANGLE;
	file->removed = later->removed;
	file->new_mode |= later->new_mode;
	vec_release(&mg.earlier);
	vec_release(&later->lines);
}

/*
 * To add each change to the sum of those before would renumber that sum each time.
 * So neighbours are merged, then neighbouring pairs, and so on.
 */
static struct patched_file *merge_all(const struct vec *changes, bool is_log)
{
	for (size_t step = 1; step < changes->len; step *= 2) {
		for (size_t i = 0; i + step < changes->len; i += 2 * step)
			merge(changes->at[i], changes->at[i + step], is_log);
	}
	return changes->at[0];
}

static bool changes_lines(const struct patched_file *file)
{
	const struct patch_line *line;

	vec_for_each(line, &file->lines) {
		if (line->sign != ' ')
			return true;
	}
	return false;
}

/* Such a series reads the same from either end, so its order is not known. */
static bool is_undone(const struct patched_file *file)
{
	return file->blob[BEFORE] && file->blob[AFTER] &&
	       may_be_same(file->blob[BEFORE], file->blob[AFTER]);
}

static int compare_paths(const void *a, const void *b)
{
	const struct patched_file *x = *(void **)a, *y = *(void **)b;

	return strcmp(x->path[AFTER], y->path[AFTER]);
}

/* @patch has each file's part of each patch, as the text has them. Leave one for each file. */
void join_series(struct patch *patch, bool is_log)
{
	struct vec changes __scoped_vec = patch->files, histories __scoped_items = {};
	const bool turned = put_oldest_first(&changes);
	struct dict by_path __scoped_dict = {};
	struct patched_file *file;
	struct vec *history;

	vec_for_each(file, &changes) {
		history = dict_get(&by_path, file->path[BEFORE]);
		if (!history) {
			history = xcalloc(1, sizeof(*history));
			vec_add(&histories, history);
		}
		vec_add(history, file);
		dict_put(&by_path, file->path[BEFORE], NULL);
		dict_put(&by_path, file->path[AFTER], history);
	}

	patch->files = (struct vec){};
	vec_for_each(history, &histories) {
		file = merge_all(history, is_log || turned);
		if (file->shown || !changes_lines(file) || (history->len > 1 && is_undone(file)))
			vec_release(&file->lines);
		if (!(file->created && file->removed) &&
		    (file->lines.len || file->shown || file->created || file->removed ||
		     file->copied || file->new_mode || is_renamed(file)))
			vec_add(&patch->files, file);
		else
			vec_release(&file->lines);
		vec_release(history);
	}
	if (turned || is_log)
		vec_sort(&patch->files, compare_paths);
}
