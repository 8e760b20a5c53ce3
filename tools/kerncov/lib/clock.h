/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_LIB_CLOCK_H
#define KERNCOV_LIB_CLOCK_H

#include <stdbool.h>
#include <time.h>

/* Seconds, on a clock that is never set. */
static inline double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

#endif /* KERNCOV_LIB_CLOCK_H */
