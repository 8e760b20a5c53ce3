// SPDX-License-Identifier: GPL-2.0
/* What the compiler read for an object, as Kbuild's .cmd file has it. */
#include "build/dependencies.h"
#include "lib/text.h"

/*
 * Add the source and then its headers to @names, which point into @record, the text or NULL.
 * Kbuild writes "source_OBJECT := FILE", and below "deps_OBJECT := \", one "  FILE \" a line.
 */
void list_dependencies(char *record, struct vec *names)
{
	char *rest = record ? strstr(record, "\nsource_") : NULL, *line;

	while ((line = strsep(&rest, "\n"))) {
		const char *name = after(line, "  ");

		if (after(line, "source_"))
			name = after(strstr(line, " := ") ?: "", " := ");
		if (!name || *name == ' ')
			continue;
		if (ends_with(line, " \\"))
			line[strlen(line) - 2] = '\0';
		vec_add(names, name);
	}
}
