// SPDX-License-Identifier: GPL-2.0
/* What a guest's console says. */
#include <ctype.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "vm/console.h"

#define TAIL_LINES	40
#define IDENTIFIER	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define SUBTEST		"    # Subtest: "

off_t console_size(const char *path)
{
	struct stat st;

	return stat(path, &st) ? 0 : st.st_size;
}

/* Its text from the byte @start on, without what steers a terminal, for the caller to free. */
char *console_read_from(const char *path, off_t start)
{
	const size_t size = MIN((size_t)MAX(console_size(path) - start, 0), FILE_LIMIT);
	int fd __scoped_fd = open(path, O_RDONLY | O_CLOEXEC);
	char *text = xcalloc(size + 1, 1), *out = text;
	const ssize_t got = fd < 0 ? 0 : pread(fd, text, size, start);

	for (ssize_t i = 0; i < got; i++) {
		if ((unsigned char)text[i] >= ' ' || text[i] == '\n' || text[i] == '\t')
			*out++ = text[i];
	}
	*out = '\0';
	return text;
}

char *console_read(const char *path)
{
	return console_read_from(path, 0);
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

/* Cut the next line off *@text, without the time or caller in brackets. The caller frees it. */
static char *next_line(const char **text)
{
	const char *line = *text, *end = strchrnul(line, '\n');

	*text = end + !!*end;
	while (*line == '[' && memchr(line, ']', end - line)) {
		line = strchr(line, ']') + 1;
		line += *line == ' ';
	}
	return xcopy(line, end - line);
}

/* The suite in what follows "ok". Linux 6.1 has a dash before it. */
static const char *suite_of_result(struct arena *arena, const char *rest)
{
	rest += strspn(rest, "0123456789");
	rest = after(rest, " - ") ?: after(rest, " ") ?: rest;
	return arena_copy(arena, rest, (strstr(rest, " # ") ?: rest + strlen(rest)) - rest);
}

/* Add the runs of KUnit suites to @runs. They are kept in @arena. */
void console_suites(const char *console, struct vec *runs, struct arena *arena)
{
	const char *start = console, *rest = console;
	struct suite_run *run = NULL;

	while (*rest) {
		const char *here = rest;
		char *line __scoped = next_line(&rest);
		const char *name = after(line, SUBTEST), *failed = after(line, "not ok ");

		/* A suite that fails to start has only its result. */
		if (name || (failed && !run)) {
			run = arena_alloc(arena, 1, sizeof(*run));
			run->name = name ? arena_text(arena, name) : suite_of_result(arena, failed);
			run->text = "";
			vec_add(runs, run);
			start = here;
		}
		if (run && (failed || after(line, "ok "))) {
			run->result = failed ? RESULT_FAILED :
				      strstr(line, " # SKIP") ? RESULT_SKIPPED : RESULT_PASSED;
			run->text = arena_copy(arena, start, rest - start);
			run = NULL;
		}
	}
	if (run)
		run->text = arena_text(arena, start);
}

/* The worst of the @runs of @suite, or NULL. */
const struct suite_run *worst_run(const struct vec *runs, const char *suite)
{
	const struct suite_run *run, *worst = NULL;

	vec_for_each(run, runs) {
		if (!strcmp(run->name, suite) && (!worst || run->result > worst->result))
			worst = run;
	}
	return worst;
}

/* Add the suites of the SUITE.CASE lines of kunit.action=list to @names, which owns them. */
void console_listed_suites(const char *console, struct vec *names)
{
	for (const char *rest = strstr(console, "TAP version") ?: ""; *rest;) {
		char *line __scoped = next_line(&rest);
		char *dot = strrchr(line, '.');

		/* Other messages come in between. */
		if (!dot || dot == line || !dot[1] || strchr(line, ':') || *line == ' ' ||
		    dot[1 + strspn(dot + 1, IDENTIFIER)] || isdigit((unsigned char)dot[1]))
			continue;
		*dot = '\0';
		vec_add_new(names, line);
	}
}
