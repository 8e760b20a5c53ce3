/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A driver's own build: a shell command, from --command or from dkms.conf. It runs
 * in the copy, with scripts/shims/ first in PATH to catch its calls of Kbuild.
 */
#ifndef KERNCOV_BUILD_COMMAND_H
#define KERNCOV_BUILD_COMMAND_H

#include "build/kbuild.h"

/* Zeroed, it is none, and Kbuild is called directly. */
struct command {
	char *text;
	char *modules;		/* those that dkms.conf names, one a line; or NULL */
};

#define __scoped_command	__cleanup(command_free)

__must_check int command_prepare(const struct kbuild *kb, const char *source);
int command_from_dkms(struct command *command, const struct kbuild *kb, struct build_log *log);
int command_run(const struct command *command, const struct kbuild *kb, struct build_log *log);
char *command_kbuild_dirs(const struct kbuild *kb);
void command_free(struct command *command);

#endif /* KERNCOV_BUILD_COMMAND_H */
