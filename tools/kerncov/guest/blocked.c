// SPDX-License-Identifier: GPL-2.0
/* Where a command is waiting when its time is up. */
#include "guest/init.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

/* The innermost function of one of @modules on a stack, or NULL. The caller frees it. */
static char *function_in(const char *stack, const struct vec *modules)
{
	char *text __scoped = try_read_text(stack);
	char *rest = text, *line;
	const char *module;

	/* A line is "[<0>] function+0x10/0x20 [module]", perhaps with a build ID. */
	while ((line = strsep(&rest, "\n"))) {
		const char *name = strchr(line, ' ');

		vec_for_each(module, modules) {
			if (name && (strstr(name, path_of(" [%s]", module)) ||
				     strstr(name, path_of(" [%s ", module))))
				return xcopy(name + 1, strcspn(name + 1, "+."));
		}
	}
	return NULL;
}

/* Tell the host if a program that started as @first or later is inside a user's module. */
int tell_blocked(const struct plan *plan, pid_t first)
{
	struct vec modules __scoped_vec = plan_all(plan, "unload");
	struct vec processes __scoped_items = {};
	char *function __scoped = NULL;
	const char *pid, *tid;

	try_list_dir("/proc", &processes);
	vec_for_each(pid, &processes) {
		struct vec threads __scoped_items = {};

		/* A kernel thread has no program. */
		if (strtol(pid, NULL, 10) < first ||
		    readlink(path_of("/proc/%s/exe", pid), &(char){ 0 }, 1) < 0)
			continue;
		try_list_dir(path_of("/proc/%s/task", pid), &threads);
		vec_for_each(tid, &threads) {
			const char *stack = path_of("/proc/%s/task/%s/stack", pid, tid);

			function = function ?: function_in(stack, &modules);
		}
	}
	return function ? tell_host(GUEST_BLOCKED, function, strlen(function)) : 0;
}
