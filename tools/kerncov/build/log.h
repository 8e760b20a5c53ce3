/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_BUILD_LOG_H
#define KERNCOV_BUILD_LOG_H

#include "lib/vec.h"
#include "work/kernel.h"

/* What a build's messages have told. The caller sets the first three. */
struct build_log {
	const char *dir;	/* where the build runs */
	const char *shown;	/* the user's name for that, so that messages lead to the source */
	bool whole_group;	/* it is a shell, which passes no signal on to what it starts */
	char error[512];	/* the first that a compiler gave */
	char missing[128];	/* what that says is not declared, in words; or "" */
	bool script_failed;	/* the PRE_BUILD of a dkms.conf */
	bool clang_failed;
	bool code_failed;	/* clang or modpost has refused the code */
	bool make_failed;	/* even if the command that called it went on */
};

int log_run(struct build_log *log, const struct vec *argv);
int log_fail(const struct build_log *log, const char *clang, const struct kernel *kernel);

#endif /* KERNCOV_BUILD_LOG_H */
