/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_EACH_H
#define KERNCOV_EACH_H

#include "vm/qemu.h"

void read_tests(struct vec *tests, const char *path);
const char *make_tests_folder(const char *given, const char *usual);
int save_tests(const struct machine *machine, const struct job *job, const struct outcome *first,
	       const char *folder);

#endif /* KERNCOV_EACH_H */
