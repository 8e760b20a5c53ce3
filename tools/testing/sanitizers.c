// SPDX-License-Identifier: GPL-2.0
/* Options of the sanitized programs. They are linked in, since some tests empty the environment. */

const char *__asan_default_options(void);
const char *__ubsan_default_options(void);

/* The tool itself exits with 1 for bad input. */
const char *__asan_default_options(void)
{
	return "exitcode=99";
}

const char *__ubsan_default_options(void)
{
	return "exitcode=99:print_stacktrace=1";
}
