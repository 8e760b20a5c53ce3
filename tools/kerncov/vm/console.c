// SPDX-License-Identifier: GPL-2.0
/* What a guest's console says. */
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "vm/console.h"

#define TAIL_LINES	40
#define SUBTEST		"    # Subtest: "

/* Its text, without anything that steers a terminal, for the caller to free. */
char *console_read(const char *path)
{
	struct blob blob;
	char *out;

	if (try_read_file(path, &blob))
		return xstrdup("");
	out = blob.data;
	for (size_t i = 0; i < blob.size; i++) {
		if ((unsigned char)blob.data[i] >= ' ' || blob.data[i] == '\n' ||
		    blob.data[i] == '\t')
			*out++ = blob.data[i];
	}
	*out = '\0';
	return blob.data;
}

/* The start of the first line that reports a fault, or NULL. */
static const char *first_fault(const char *console)
{
	static const char *const signs[] = {
		"BUG: ", "kernel BUG at", "Oops", "general protection fault", "WARNING: ",
		"Kernel panic",
	};
	const char *first = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		const char *found = strstr(console, signs[i]);

		if (found && (!first || found < first))
			first = found;
	}
	while (first && first > console && first[-1] != '\n')
		first--;
	return first;
}

void console_show_tail(const char *console)
{
	const char *tail = console + strlen(console), *fault = first_fault(console);

	for (int lines = 0; tail > console; tail--) {
		if (tail[-1] == '\n' && ++lines > TAIL_LINES)
			break;
	}
	fputs("The console's last lines:\n", stderr);
	if (fault && fault < tail)
		fprintf(stderr, "%.*s\n[...]\n", (int)strcspn(fault, "\n"), fault);
	fprintf(stderr, "%s%s", tail, ends_with(tail, "\n") ? "" : "\n");
}

/* What went wrong in a kernel that lived on. */
void console_show_complaints(const char *console)
{
	const char *fault = first_fault(console), *victim = strstr(console, "Out of memory: Kill");

	if (fault)
		notice("the guest's kernel complained: %.*s", (int)strcspn(fault, "\n"), fault);
	if (victim)
		notice("the guest ran out of memory, and its kernel killed a process; --memory gives it more");
}

/* The loader only logs a parameter that a module does not have. */
bool console_ignored_param(const char *console, const struct vec *params)
{
	const char *param;
	bool found = false;

	vec_for_each(param, params) {
		const char *name = strchr(param, '.') + 1;
		int len = (int)strcspn(name, "=");

		if (!strstr(console, path_of("unknown parameter '%.*s'", len, name)))
			continue;
		notice("--param %s: the module has no such parameter", param);
		found = true;
	}
	return found;
}

/* Add the KUnit suites that ran to @suites, which owns them. Return whether any failed. */
bool console_suites(const char *console, struct vec *suites)
{
	char *text __scoped = xstrdup(console);
	char *rest = text, *line;
	bool failed = false;

	while ((line = strsep(&rest, "\n"))) {
		/* A time or a caller in brackets may come first. */
		while (*line == '[' && strchr(line, ']')) {
			line = strchr(line, ']') + 1;
			line += *line == ' ';
		}
		if (after(line, SUBTEST))
			vec_add_new(suites, after(line, SUBTEST));
		if (after(line, "not ok ")) {
			notice("KUnit: %s", line);
			failed = true;
		}
	}
	return failed;
}
