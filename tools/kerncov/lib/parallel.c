// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "lib/alloc.h"
#include "lib/parallel.h"

struct job {
	void (*work)(void *context, size_t index);
	void *context;
	size_t count;
	_Atomic size_t next;
};

int nr_cpus(void)
{
	cpu_set_t set;

	return sched_getaffinity(0, sizeof(set), &set) ? 1 : CPU_COUNT(&set);
}

static void *work_on(void *arg)
{
	struct job *job = arg;
	size_t index;

	while ((index = job->next++) < job->count)
		job->work(job->context, index);
	return NULL;
}

/* Call @work once for each index below @count, from several threads. */
void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
	size_t cpus = nr_cpus(), started = 0;
	pthread_t *threads __scoped = xcalloc(cpus, sizeof(*threads));
	struct job job = { work, context, count };
	sigset_t all, old;

	/* Signals are for the main thread, which works too, and does it all if no other starts. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	while (started + 1 < cpus && started + 1 < count &&
	       !pthread_create(&threads[started], NULL, work_on, &job))
		started++;
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	work_on(&job);
	while (started)
		pthread_join(threads[--started], NULL);
}
