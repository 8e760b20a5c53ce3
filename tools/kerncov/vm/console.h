/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_VM_CONSOLE_H
#define KERNCOV_VM_CONSOLE_H

#include "lib/vec.h"

char *console_read(const char *path);
void console_show_tail(const char *console);
void console_show_complaints(const char *console);
bool console_ignored_param(const char *console, const struct vec *params);
bool console_suites(const char *console, struct vec *suites);

#endif /* KERNCOV_VM_CONSOLE_H */
