/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Messages and errors. The function that meets an error says why, once, and
 * returns -1 or NULL. Its callers free what they took and pass that on, and
 * only a command turns it into an exit status.
 *
 * A message is one line on standard error. Control characters in it are
 * escaped, so it may hold any name that a user gave.
 */
#ifndef KERNCOV_LIB_ERROR_H
#define KERNCOV_LIB_ERROR_H

#include "lib/base.h"

__printf(1, 2) void notice(const char *fmt, ...);
__printf(1, 2) void notice_errno(const char *fmt, ...);
__printf(1, 2) const char *problem_text(const char *fmt, ...);

#define fail(...)	(notice(__VA_ARGS__), -1)
#define fail_errno(...)	(notice_errno(__VA_ARGS__), -1)

#endif /* KERNCOV_LIB_ERROR_H */
