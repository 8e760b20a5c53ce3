// SPDX-License-Identifier: GPL-2.0
/* Letting what a test has set off finish: write-back, queued work and RCU's callbacks. */
#include <fcntl.h>
#include <pthread.h>
#include <time.h>

#include "guest/init.h"
#include "lib/file.h"

#define SETTLE	DEBUGFS "/kerncov/settle"

/* Return NULL unless the runtime has waited in vain. It must not allocate, as its parent forks. */
static void *wait_for_kernel(void *seconds)
{
	int fd __scoped_fd = open(SETTLE, O_WRONLY | O_CLOEXEC);
	char text[sizeof("18446744073709551615")];

	sync();
	snprintf(text, sizeof(text), "%lu", (unsigned long)seconds * 1000);
	return fd >= 0 && write(fd, text, strlen(text)) < 0 && errno == ETIMEDOUT ? seconds : NULL;
}

/* Return whether all has finished within @seconds. sync() has no limit, so it gets a thread. */
bool settle(unsigned long seconds)
{
	static pthread_t thread;
	static bool stuck;
	struct timespec deadline;
	void *late = NULL;

	if (stuck && pthread_tryjoin_np(thread, NULL))
		return false;
	stuck = false;
	if (pthread_create(&thread, NULL, wait_for_kernel, (void *)seconds))
		return false;
	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += (time_t)seconds + 1;
	stuck = pthread_clockjoin_np(thread, &late, CLOCK_MONOTONIC, &deadline);
	return !stuck && !late;
}
