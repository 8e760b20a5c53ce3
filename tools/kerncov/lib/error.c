// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "lib/error.h"
#include "lib/text.h"

__printf(2, 0) static void say(const char *cause, const char *fmt, va_list args)
{
	char *text __scoped = vformat(fmt, args);
	char *safe __scoped = printable(text);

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

/*
 * For a function that does not know its input's name, and so returns what is
 * wrong with it. The text lasts until this thread's next call.
 */
const char *problem_text(const char *fmt, ...)
{
	static __thread char text[PATH_MAX];
	char *whole __scoped = NULL;
	va_list args;

	va_start(args, fmt);
	whole = vformat(fmt, args);
	va_end(args);
	snprintf(text, sizeof(text), "%s", whole);
	return text;
}
