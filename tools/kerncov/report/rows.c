// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "report/rows.h"

#define MAX_ROWS	40

/* The row of @count of @files: the one file, or the deepest folder that has them all. */
static struct row *new_row(const struct vec *files, size_t first, size_t count)
{
	const struct file *head = files->at[first], *tail = files->at[first + count - 1];
	const size_t len = count > 1 ? shared_folder(head->label, SIZE_MAX, tail->label) :
				       strlen(head->label);
	struct row *row = xcalloc(1, sizeof(*row) + len + 1);
	const struct function *fn;

	row->first = first;
	row->nr_files = count;
	memcpy(row->path, head->label, len);
	for (size_t i = first; i < first + count; i++) {
		const struct file *file = files->at[i];

		sum_totals(&row->totals, &file->totals);
		vec_for_each(fn, &file->source->functions)
			row->inexact |= fn->impossible;
	}
	return row;
}

/* Add a row for each entry of @folder to @rows, unless that is NULL. Return their number. */
static size_t open_folder(struct vec *rows, const struct vec *files, const struct row *folder)
{
	const size_t len = strlen(folder->path), end = folder->first + folder->nr_files;
	size_t count = 0;

	for (size_t first = folder->first, next; first < end; first = next, count++) {
		const char *label = ((struct file *)files->at[first])->label;

		for (next = first + 1; next < end; next++) {
			if (shared_folder(label, SIZE_MAX,
					  ((struct file *)files->at[next])->label) <= len)
				break;
		}
		if (rows)
			vec_add(rows, new_row(files, first, next - first));
	}
	return count;
}

/* The folder with most files whose entries there is room for, or NULL. */
static struct row **next_to_open(const struct vec *rows, const struct vec *files)
{
	struct row **best = NULL;

	for (struct row **row = (struct row **)rows->at; *row; row++) {
		if ((*row)->nr_files > (best ? (*best)->nr_files : 1) &&
		    (rows->len == 1 || rows->len - 1 + open_folder(NULL, files, *row) <= MAX_ROWS))
			best = row;
	}
	return best;
}

static int compare_rows(const void *a, const void *b)
{
	return COMPARE((*(struct row **)a)->first, (*(struct row **)b)->first);
}

/* Fill @rows with struct row, to be freed. Return whether any is a folder. */
bool make_rows(struct vec *rows, const struct report *report, bool all_files)
{
	struct vec files __scoped_vec = {};
	struct row **place;
	struct file *file;

	for_each_counted_file(file, report)
		vec_add(&files, file);
	if (all_files || files.len <= MAX_ROWS) {
		for (size_t i = 0; i < files.len; i++)
			vec_add(rows, new_row(&files, i, 1));
		return false;
	}

	vec_add(rows, new_row(&files, 0, files.len));
	while ((place = next_to_open(rows, &files))) {
		struct row *folder __scoped = *place;

		*place = rows->at[--rows->len];
		rows->at[rows->len] = NULL;
		open_folder(rows, &files, folder);
	}
	vec_sort(rows, compare_rows);
	return rows->len < files.len;
}
