// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "analysis/names.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

static bool parse_line(const char *text, char **end, __u32 *line)
{
	const unsigned long number = strtoul(text, end, 10);

	*line = number;
	return isdigit((unsigned char)*text) && number && number <= UINT_MAX;
}

/* Return NULL, or what is wrong with @text. */
const char *parse_code(struct code_name *name, const char *text, struct arena *arena)
{
	const char *colon = strrchr(text, ':');
	bool good;
	char *end;

	*name = is_identifier(text) ? (struct code_name){ .function = text } :
				      (struct code_name){ .file = text };
	if (!colon || strpbrk(colon, "./"))
		return NULL;
	name->file = arena_format(arena, "%.*s", (int)(colon - text), text);
	if (*name->file && is_identifier(colon + 1)) {
		name->function = colon + 1;
		return NULL;
	}
	good = parse_line(colon + 1, &end, &name->first);
	name->last = name->first;
	good = good && (*end != '-' || parse_line(end + 1, &end, &name->last));
	return good && !*end && *name->file && name->first <= name->last ? NULL :
	       "name lines as FILE:LINE or FILE:FIRST-LAST";
}

static void add_range(struct report *report, struct vec *ranges, struct code_range range)
{
	vec_add(ranges, arena_copy(&report->arena, &range, sizeof(range)));
}

/* A folder is named by a path from here, or else by any part of the sources' paths. */
static bool add_folder(struct report *report, const char *name, struct vec *ranges)
{
	char *real __scoped = is_dir(name) ? realpath(name, NULL) : NULL;
	char *clean __scoped = path_clean(name);
	struct file *file;

	for_each_counted_file(file, report) {
		if (real && path_below(file->label, real))
			add_range(report, ranges, (struct code_range){ file, 1, UINT_MAX });
	}
	if (ranges->len)
		return true;
	for_each_counted_file(file, report) {
		if (strstr(file->label, path_of("%s/", clean)))
			add_range(report, ranges, (struct code_range){ file, 1, UINT_MAX });
	}
	return ranges->len;
}

/* Forms of a function under #ifdef, or in two texts of one file, all count. */
static int add_function(struct report *report, const struct file *only, const char *name,
			struct vec *ranges)
{
	const struct file *found = NULL;
	const struct function *fn;
	struct file *file;

	for_each_counted_file(file, report) {
		if (only && file != only)
			continue;
		vec_for_each(fn, &file->source->functions) {
			if (strcmp(fn->name, name))
				continue;
			if (found && strcmp(found->source->path, file->source->path))
				return fail("%s is in %s and in %s; name it as FILE:FUNCTION", name,
					    found->label, file->label);
			found = file;
			add_range(report, ranges,
				  (struct code_range){ file, fn->line, last_line_of(fn) });
		}
	}
	return found || (!only && add_folder(report, name, ranges)) ? 0 :
	       fail("no measured function is called %s", name);
}

/* Fill the empty @ranges with struct code_range. */
int find_code(struct report *report, const struct code_name *name, struct vec *ranges)
{
	const struct file *file;
	struct file *each;

	if (name->file && !name->function && !name->first && add_folder(report, name->file, ranges))
		return 0;
	file = name->file ? find_file(report, name->file) : NULL;
	if (name->file && !file)
		return -1;
	if (name->function)
		return add_function(report, file, name->function, ranges);
	if (file) {
		add_range(report, ranges,
			  (struct code_range){ file, name->first ?: 1, name->last ?: UINT_MAX });
		return 0;
	}
	for_each_counted_file(each, report)
		add_range(report, ranges, (struct code_range){ each, 1, UINT_MAX });
	return 0;
}
