/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_CONSOLE_H
#define KERNCOV_MACHINE_CONSOLE_H

#include "format/outcome.h"
#include "lib/vec.h"

#define KERNEL_PANIC	"Kernel panic - not syncing"
#define SUITE_START	"    # Subtest: "

/* One run of a KUnit suite. */
struct suite_run {
	const char *name;
	enum result result;	/* RESULT_NONE if the console ends first */
	const char *text;	/* its part of the console */
};

off_t console_size(const char *path);
char *console_read_from(const char *path, off_t start);
char *console_read(const char *path);
void console_show_tail(const char *console);
void console_show_kills(const char *console);
char *console_next_line(const char **text);
bool console_ignored_param(const char *console, const struct vec *params);
void console_suites(const char *console, struct vec *runs, struct arena *arena);
const struct suite_run *worst_run(const struct vec *runs, const char *suite);
void console_listed_suites(const char *console, struct vec *names);

#endif /* KERNCOV_MACHINE_CONSOLE_H */
