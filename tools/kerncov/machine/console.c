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
#include "machine/console.h"

#define TAIL_LINES	40
#define IDENTIFIER	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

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

void console_show_tail(const char *console)
{
	const char *tail = console + strlen(console), *panic = strstr(console, KERNEL_PANIC);

	for (int lines = 0; tail > console; tail--) {
		if (tail[-1] == '\n' && ++lines > TAIL_LINES)
			break;
	}
	fputs("The console's last lines:\n", stderr);
	if (panic && panic < tail)
		fprintf(stderr, "%.*s\n[...]\n", (int)strcspn(panic, "\n"), panic);
	fprintf(stderr, "%s%s", tail, ends_with(tail, "\n") ? "" : "\n");
}

void console_show_kills(const char *console)
{
	if (strstr(console, "Out of memory: Kill"))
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
char *console_next_line(const char **text)
{
	const char *line = *text, *end = strchrnul(line, '\n');

	*text = end + !!*end;
	while (*line == '[' && line[1 + strspn(line + 1, " .0123456789CT")] == ']') {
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
		char *line __scoped = console_next_line(&rest);
		const char *name = after(line, SUITE_START), *failed = after(line, "not ok ");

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
		char *line __scoped = console_next_line(&rest);
		char *dot = strrchr(line, '.');

		/* Other messages come in between. */
		if (!dot || dot == line || !dot[1] || strchr(line, ':') || *line == ' ' ||
		    dot[1 + strspn(dot + 1, IDENTIFIER)] || isdigit((unsigned char)dot[1]))
			continue;
		*dot = '\0';
		vec_add_new(names, line);
	}
}
