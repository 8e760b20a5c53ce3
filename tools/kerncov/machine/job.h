/* SPDX-License-Identifier: GPL-2.0 */
/* What "kerncov run" is to do. The command owns all that these point to. */
#ifndef KERNCOV_MACHINE_JOB_H
#define KERNCOV_MACHINE_JOB_H

#include "format/patch.h"
#include "machine/arch.h"
#include "work/kernel.h"
#include "work/work.h"

struct machine {
	const struct arch *arch;	/* from job_find_kernel() */
	const char *kernel;	/* its image */
	const char *memory;
	long cpus;
	long timeout;		/* seconds; 0 for none */
	long wait;		/* seconds, for a machine that is lost */
	struct vec append;	/* to the kernel's command line */
	struct vec qemu_args;
	struct vec disks;	/* struct disk */
};

/* A machine that ssh reaches. */
struct remote {
	const char *destination;
	bool given_up;		/* it gets no more tests */
};

/* What the command reads. */
enum feed_kind { FEED_NONE, FEED_PIPE, FEED_TERMINAL };

/* How the guest gets the current folder. */
enum folder_kind { FOLDER_AS_IT_IS, FOLDER_OVERLAY, FOLDER_COPY, FOLDER_READ_ONLY };

struct job {
	struct machine machine;
	struct vec remotes;	/* struct remote, one for each job; none for QEMU */
	struct vec copies;	/* paths, for their folder */
	bool no_load;
	struct vec params;	/* MODULE.NAME=VALUE */
	struct vec shares;	/* struct share */
	const char *root;	/* the guest's, or NULL for the host's own */
	enum feed_kind feed;
	struct vec command;
	struct vec expected;	/* patterns of complaints that fail nothing */
	struct vec tests;	/* struct listed_test, each to get a capture of its own */
	bool chosen;		/* they are some of the user's, as "kerncov which" has listed */
	bool kunit;		/* likewise for each KUnit suite */
	bool changed;		/* of the tests, only those run that an edit can affect */
	bool only_boots;	/* in a copy: this guest is given no test */
	long nr_jobs;		/* guests at a time */
	long shard, nr_shards;	/* from 1 */
	const char *junit;	/* a file, or NULL */
	struct sweep_request {
		bool wanted;		/* run the tests again for each call that can fail */
		bool of_command;	/* the command is the one test, and no set-up */
		const struct patch *patch;	/* only for its calls; or NULL */
		const char *key;	/* only for this fault; or NULL */
		size_t test_number;	/* that has that fault */
		const char *replay;	/* the words of a command that would run such a one */
	} sweep;

	/* From job_find_kernel(). */
	const char *release;
	struct config config;	/* empty if unknown */
	const char *module_root;	/* above the kernel's lib/modules, or NULL */
	const char *module_dir;	/* the user's modules, or NULL */
	const char *kernel_id;	/* the build ID of a vmlinux that is measured, or NULL */

	/* From folder_choose(). */
	const char *dir;	/* the current folder */
	enum folder_kind folder;
	struct vec copied;	/* for FOLDER_COPY, the paths in it */
	const char *not_copied;	/* the work folder, if that is among them; else NULL */

	struct arena arena;
};

#define __scoped_job	__cleanup(job_free)

static inline bool job_has_tests(const struct job *job)
{
	return job->tests.len || job->kunit;
}

/* Whether this run has the test with that @number, from 1. */
static inline bool is_in_shard(const struct job *job, size_t number)
{
	return (long)(number - 1) % job->nr_shards == job->shard - 1;
}

/* Whether job number @slot, from 0, can have another guest. */
static inline bool job_can_start(const struct job *job, long slot)
{
	return !job->remotes.len || !((struct remote *)job->remotes.at[slot])->given_up;
}

/* Whether the kernel itself is the user's code, and not only their modules. */
static inline bool job_measures_boot(const struct job *job)
{
	return !job->module_dir || config_is_set(&job->config, "KERNCOV") ||
	       config_is_set(&job->config, "GCOV_KERNEL");
}

__must_check int job_find_kernel(struct job *job, const struct work *work);
void job_free(struct job *job);

#endif /* KERNCOV_MACHINE_JOB_H */
