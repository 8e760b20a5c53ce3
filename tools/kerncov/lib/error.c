// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "lib/error.h"
#include "lib/text.h"

__printf(2, 0) static void say(const char *cause, const char *fmt, va_list args)
{
	char *text __scoped = vformat(fmt, args);
	char *safe __scoped = escape(text);

	fprintf(stderr, "kerncov: %s%s%s\n", safe, cause ? ": " : "", cause ?: "");
}

void notice(const char *fmt, ...)
{
	int error = errno;
	va_list args;

	va_start(args, fmt);
	say(NULL, fmt, args);
	va_end(args);
	errno = error;
}

/* Add what errno says. */
void notice_errno(const char *fmt, ...)
{
	int error = errno;
	va_list args;

	va_start(args, fmt);
	say(strerror(error), fmt, args);
	va_end(args);
	errno = error;
}
