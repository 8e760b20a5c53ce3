// SPDX-License-Identifier: GPL-2.0
/* Running a build, passing its messages on, and saying why it failed. */
#include <fnmatch.h>

#include "build/log.h"
#include "lib/error.h"
#include "lib/process.h"
#include "lib/signal.h"
#include "lib/text.h"

#define MODPOST_LINES	4
#define FOR_SCRIPTS	"in GCC's words: "	/* see scripts/shims/wording.sed */

/* modpost takes the coverage mapping, which is rightly not loaded, for a slip in assembly code. */
static bool is_mapping_complaint(const char *line)
{
	static int lines_left;
	static bool in_one;

	if (strstr(line, "(__llvm_cov") && strstr(line, "unexpected non-allocatable section"))
		lines_left = MODPOST_LINES;
	/* In older kernels a blank line follows. */
	in_one = lines_left ? lines_left-- : in_one && *line == '\n';
	return in_one;
}

static bool matches(const char *line, const char *pattern)
{
	return !fnmatch(pattern, line, FNM_EXTMATCH);
}

/* These are errors with any compiler, and typical of a driver for another version of Linux. */
static void note_missing(struct build_log *log, const char *line)
{
	static const struct {
		const char *before, *kind, *after;
	} errors[] = {
		{ "error: call to undeclared function '", "function", "()" },
		{ "error: implicit declaration of function '", "function", "()" },
		{ "error: use of undeclared identifier '", "name", "" },
		{ "error: no member named '", "member", "" },
		{ "error: field designator '", "member", "" },
		{ "error: unknown type name '", "type", "" },
		{ "fatal error: '", "header", "" },
		{ "ERROR: modpost: \"", "exported symbol", "" },
	};

	for (size_t i = 0; !*log->missing && i < ARRAY_SIZE(errors); i++) {
		const char *name = strstr(line, errors[i].before);

		name = name ? name + strlen(errors[i].before) : NULL;
		if (name && (*line != 'E' || strstr(line, "undefined!")))
			snprintf(log->missing, sizeof(log->missing), "%s %.*s%s", errors[i].kind,
				 (int)strcspn(name, "'\""), name, errors[i].after);
	}
}

static void take_line(struct build_log *log, const char *raw)
{
	char *line __scoped = replace_all(raw, log->dir, log->shown);

	fputs(line, stderr);
	log->make_failed |= matches(line, "*([! ]): \\*\\*\\* *");
	log->script_failed |= !!after(line, "kerncov: the PRE_BUILD script");
	log->code_failed |= !!after(line, "ERROR: modpost: ");
	if (log->clang_failed)
		return;
	if (!*log->error && (strstr(line, ": error: ") || strstr(line, ": fatal error: ") ||
			     after(line, "ERROR: modpost: "))) {
		snprintf(log->error, sizeof(log->error), "%.*s", (int)strcspn(line, "\n"), line);
		note_missing(log, line);
	}
	/* GCC, which may compile a driver's programs, says neither. */
	log->clang_failed = *log->error && (matches(line, "* error?(s) generated.\n") ||
					    matches(line, "clang*([! ]): error: *"));
	log->code_failed |= log->clang_failed;
}

/* Return the exit code, or -1. */
int log_run(struct build_log *log, const struct vec *argv)
{
	struct group group __scoped_group = {};
	char *line __scoped = NULL;
	size_t room = 0;
	FILE *pipe;
	pid_t pid;

	setenv("PWD", log->dir, 1);
	if (log->whole_group && group_start(&group))
		return -1;
	pid = spawn(argv, (struct spawn){ .dir = log->dir, .pipe = &pipe, .group = group.id });
	if (pid < 0)
		return -1;
	while (!interrupted && getline(&line, &room, pipe) > 0) {
		if (!is_mapping_complaint(line) && !after(line, FOR_SCRIPTS))
			take_line(log, line);
	}
	fclose(pipe);
	return wait_for(pid);
}

/* Say why a build with @clang has failed, and return -1. */
int log_fail(const struct build_log *log, const char *clang, const struct kernel *kernel)
{
	char *release __scoped = *log->missing && log->code_failed ? kernel_release(kernel) : NULL;

	if (log->script_failed)
		return fail("%s cannot be built without that script; --no-dkms tries Kbuild alone",
			    log->shown);
	if (release)
		return fail("%s needs the %s, which Linux %s does not have; if the driver is for another version, name such a kernel with --kdir; the first error is: %s",
			    log->shown, log->missing, release, log->error);
	if (log->clang_failed)
		return fail("%s cannot compile the code of %s, and kerncov can use no other compiler than clang; the first error is: %s",
			    clang, log->shown, log->error);
	return fail("the build of %s with %s failed; make's messages are above", log->shown, clang);
}
