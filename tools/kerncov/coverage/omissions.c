// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "coverage/coverage.h"

/* Say that the report lacks something. For the main thread. */
void leave_out(struct coverage *cov, bool fails, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	note_omission(&cov->omissions, fails, fmt, args);
	va_end(args);
	cov->incomplete |= fails;
}
