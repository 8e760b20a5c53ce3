// SPDX-License-Identifier: GPL-2.0
/* The coverage of a patch: which of its added lines never ran. */
#include <fnmatch.h>

#include "report/outputs.h"
#include "format/patch.h"
#include "lib/legacy.h"

/* Whether two lines are the same, but for the blanks that mail and editors change at their ends. */
static bool same_line(const char *patched, const char *source)
{
	while (*patched && *patched == *source) {
		patched++;
		source++;
	}
	source += strspn(source, " \t\r");
	return !patched[strspn(patched, " \t\r")] && (!*source || *source == '\n');
}

/* The first added line that @source does not have, or 0. Without its text, all is taken to fit. */
static unsigned long first_misfit(const struct patched_file *file, const struct source *source)
{
	char *text __scoped = source_text(source) ? must_read(source_text(source)).data : NULL;
	const struct added_line *added;
	unsigned long number = 1;
	const char *line = text;

	if (!text)
		return 0;
	vec_for_each(added, &file->added) {
		for (; line && number < added->number; number++)
			line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL;
		if (!line || !same_line(added->text, line))
			return added->number;
	}
	return 0;
}

/* Of the sources whose paths end in the file's, prefer one that has its lines, and a short path. */
static const struct source *find_patched(const struct vec *sources, const struct patched_file *file)
{
	const struct source *source, *best = NULL;
	size_t best_cost = 0;

	vec_for_each(source, sources) {
		size_t cost;

		if (!path_ends_in(source->path, file->path))
			continue;
		cost = strlen(source->path) + (first_misfit(file, source) ? PATH_MAX : 0);
		if (!best || cost < best_cost) {
			best = source;
			best_cost = cost;
		}
	}
	return best;
}

/* Several binaries may each have a source of one path. */
static void report_line(const struct vec *same, const char *name, unsigned long number, FILE *out,
			struct ratio *tally)
{
	bool has_code = false, ran = false;
	const struct source *source;

	vec_for_each(source, same) {
		const struct line *line = line_at(source, number);

		has_code |= !!line;
		ran |= line && line->count;
	}
	tally->all += has_code;
	tally->hit += ran;
	if (has_code && !ran)
		fprintf(out, "%s:%lu\n", escape(name), number);
}

/* Print each added line of @files that has code and never ran, and count those that have code. */
struct ratio report_patch(const struct vec *sources, const struct vec *files, FILE *out,
			  bool *incomplete)
{
	const struct patched_file *file;
	struct ratio tally = {};

	vec_for_each(file, files) {
		const struct source *found = find_patched(sources, file), *source;
		const struct added_line *added;
		struct vec same = {};

		if (!found && file->added.len && !fnmatch("*.[ch]", file->path, 0))
			warnx("%s has no measured code, so its added lines are not counted",
			      escape(file->path));
		if (!found)
			continue;
		if (first_misfit(file, found)) {
			warnx("%s is left out: line %lu of the patch's version is not that of %s as it was measured; build with the patch applied, and run",
			      escape(file->path), first_misfit(file, found), escape(found->path));
			*incomplete = true;
			continue;
		}

		vec_for_each(source, sources) {
			if (!strcmp(source->path, found->path))
				vec_add(&same, source);
		}
		vec_for_each(added, &file->added)
			report_line(&same, file->path, added->number, out, &tally);
	}
	return tally;
}
