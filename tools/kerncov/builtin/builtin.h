/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The commands. Each takes its own name as argv[0], and returns the exit status,
 * or -1 after an error, which gives 1.
 */
#ifndef KERNCOV_BUILTIN_H
#define KERNCOV_BUILTIN_H

#include "builtin/options.h"

#define DEFAULT_WORK	"kerncov-out"

int cmd_build(int argc, char **argv);
int cmd_collect(int argc, char **argv);
int cmd_install_tree(int argc, char **argv);
int cmd_kunit(int argc, char **argv);
int cmd_merge(int argc, char **argv);
int cmd_recover(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_run(int argc, char **argv);
int cmd_which(int argc, char **argv);

#endif /* KERNCOV_BUILTIN_H */
