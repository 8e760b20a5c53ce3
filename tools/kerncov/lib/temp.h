/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Temporary files and folders. They go when their owner removes them, or when a
 * signal ends the tool. What SIGKILL or a power cut leaves, the next command
 * that makes one in the same folder clears. For the main thread only.
 */
#ifndef KERNCOV_LIB_TEMP_H
#define KERNCOV_LIB_TEMP_H

#include "lib/base.h"

/* Zeroed, it is none. It must not move while it exists. */
struct temp {
	char *path;
	int fd;			/* open, and locked to show that the owner lives */
	struct temp *next;
};

#define __scoped_temp	__cleanup(temp_remove)

__must_check int temp_dir(struct temp *temp);
__must_check int try_temp_file(struct temp *temp, const char *dir);
bool is_temp_file(const char *name);
void temp_remove(struct temp *temp);
void temp_forget(struct temp *temp);
void temp_remove_all(void);
int remove_tree(const char *path);

#endif /* KERNCOV_LIB_TEMP_H */
