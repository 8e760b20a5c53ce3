/* SPDX-License-Identifier: GPL-2.0 */
/* Text in memory. A result that is not const is the caller's to free. */
#ifndef KERNCOV_LIB_TEXT_H
#define KERNCOV_LIB_TEXT_H

#include <stdarg.h>

#include "lib/alloc.h"

__printf(1, 2) char *format(const char *fmt, ...);
__printf(1, 0) char *vformat(const char *fmt, va_list args);
char *hex(const void *data, size_t size);
char *escape(const char *text);
char *printable(const char *text);
char *shell_word(const char *text);
char *replace_all(const char *text, const char *from, const char *to);
const char *after(const char *text, const char *prefix);
bool is_identifier(const char *text);
bool ends_with(const char *text, const char *suffix);
size_t bom_length(const char *text);
char *cut_line(char **rest);
size_t utf8_length(const char *text);

FILE *blob_open(struct blob *blob);
void blob_close(FILE *file);

#endif /* KERNCOV_LIB_TEXT_H */
