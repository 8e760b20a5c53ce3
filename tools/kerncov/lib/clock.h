/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_LIB_CLOCK_H
#define KERNCOV_LIB_CLOCK_H

#include <time.h>

/* Seconds, on a clock that is never set. */
static inline double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#endif /* KERNCOV_LIB_CLOCK_H */
