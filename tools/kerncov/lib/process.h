/* SPDX-License-Identifier: GPL-2.0 */
/* Running other programs. None is started through a shell, and none outlives the tool. */
#ifndef KERNCOV_LIB_PROCESS_H
#define KERNCOV_LIB_PROCESS_H

#include "lib/vec.h"

struct spawn {
	const char *dir;	/* NULL to inherit, as for the others */
	const char *out;	/* a file for standard output */
	const char *err;	/* a file for standard error; may be @out */
	FILE **pipe;		/* receives standard output, and error too if !@err */
	pid_t group;		/* the ID of a struct group to run in */
	int link;		/* unless 0, standard input and output; it then ignores Ctrl-C */
};

/* A process group that ends with the tool, even if SIGKILL ends that. Zeroed, it is none. */
struct group {
	pid_t id;
	int lifeline;
};

#define __scoped_group	__cleanup(group_end)

char *find_program(const char *name);
char *need_program(const char *name, const char *package);
__must_check pid_t spawn(const struct vec *argv, struct spawn how);
__must_check int group_start(struct group *group);
void group_end(struct group *group);
int exit_code(int wait_status);
int wait_for(pid_t pid);
char *output_of(const struct vec *argv);
__must_check int run_to_file(const struct vec *argv, const char *out);

#endif /* KERNCOV_LIB_PROCESS_H */
