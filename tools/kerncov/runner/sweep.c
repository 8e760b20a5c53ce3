// SPDX-License-Identifier: GPL-2.0
/* A sweep: the tests as they are, and then again for each call in them that can fail. */
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/signal.h"
#include "lib/text.h"
#include "recover/recover.h"
#include "runner/junit.h"
#include "runner/sweep.h"

#define POLL_USECS		2000
#define PROGRESS_SECONDS	30

static bool is_ending(const struct sweep *sweep)
{
	return interrupted || sweep->ktap.error || sweep->status;
}

static size_t nr_booting(struct sweeper *const *crew, long size)
{
	size_t count = 0;

	for (long i = 0; i < size; i++)
		count += crew[i] && !crew[i]->turn;
	return count;
}

static void show_progress(const struct sweep *sweep, double *shown_at)
{
	if (!sweep->injecting || now() < *shown_at + PROGRESS_SECONDS)
		return;
	*shown_at = now();
	notice("faults tried: %zu of %zu; findings: %zu", sweep->nr_done, sweep->queue.tests.len,
	       sweep->injected.findings.len);
}

/* Return when no guest is left, and none is wanted. */
static void run_guests(struct sweep *sweep)
{
	const long size = sweep->job->nr_jobs;
	struct sweeper **crew __scoped = xcalloc(size, sizeof(struct sweeper *));
	double shown_at = now();

	for (bool alive = true; alive;) {
		bool busy = ktap_step(&sweep->ktap);

		alive = false;
		for (long i = 0; i < size; i++) {
			enum boot_state state;

			if (!crew[i] && !is_ending(sweep) && job_can_start(sweep->job, i) &&
			    sweep_nr_waiting(sweep) > nr_booting(crew, size)) {
				crew[i] = sweeper_start(sweep, i);
				sweep->status = crew[i] ? 0 : -1;
			}
			if (!crew[i])
				continue;
			alive = true;
			state = is_ending(sweep) ? BOOT_OVER : sweeper_step(crew[i]);
			busy |= state != BOOT_IDLE;
			if (state == BOOT_OVER)
				sweeper_end(steal(crew[i]));
		}
		show_progress(sweep, &shown_at);
		if (!busy)
			usleep(POLL_USECS);
	}
	if (!is_ending(sweep) && sweep_nr_waiting(sweep))
		sweep->status = fail("no machine is left for the rest of the sweep");
}

/* Every shard surveys every test. A replay needs only one. */
static int open_surveys(struct sweep *sweep, struct job *whole)
{
	const struct job *job = sweep->job;
	struct faults *faults = &sweep->faults;

	*whole = *job;
	whole->shard = job->sweep.key ? (long)job->sweep.test_number : 1;
	whole->nr_shards = job->sweep.key ? (long)job->tests.len : 1;
	queue_open(&sweep->tests, whole);
	faults->nr_surveys = sweep->tests.tests.len;
	faults->surveys = arena_alloc(&faults->arena, faults->nr_surveys, sizeof(struct survey));
	for (size_t i = 0; i < faults->nr_surveys; i++)
		faults->surveys[i] = (struct survey){ sweep->tests.tests.at[i], whole->shard + i };
	if (!faults->nr_surveys)
		return fail("--fault is for test %zu, and there are only %zu",
			    job->sweep.test_number, job->tests.len);
	notice("running %s with no call made to fail",
	       faults->nr_surveys > 1 ? path_of("the %zu tests", faults->nr_surveys) : "the test");
	return 0;
}

static int plan_faults(struct sweep *sweep)
{
	const struct job *job = sweep->job;
	struct faults *faults = &sweep->faults;
	struct fault *fault;

	faults_choose(faults, job);
	if (!faults->nr_reached)
		return fail("no test reaches a call that has a switch; was it built with 'kerncov build --faults'?");
	if (job->sweep.key && !faults->chosen.len)
		return fail("the test does not reach that fault; after an edit, sweep again for its new name");
	vec_for_each(fault, &faults->chosen)
		vec_add(&sweep->queue.tests, &fault->result);
	notice("runs planned, each with one call made to fail: %zu%s", faults->chosen.len,
	       faults->chosen.len < faults->nr_reached ?
	       path_of(", of the %zu that the tests reach", faults->nr_reached) : "");
	sweep->injecting = true;
	return 0;
}

static void name_calls(struct faults *faults, const char *what, const struct vec *frames)
{
	struct vec texts __scoped_items = {};
	char *all __scoped = NULL;
	const struct frame *frame;

	vec_for_each(frame, frames)
		vec_add(&texts, format("%s() at %s", frame->callee, faults_place(faults, frame)));
	vec_sort_texts(&texts);
	all = vec_join(&texts, ", ");
	if (texts.len)
		notice("%s: %s", what, all);
}

/* Say what the sweep could not see. */
static void tell_limits(struct sweep *sweep)
{
	struct faults *faults = &sweep->faults;
	const struct config *config = &sweep->job->config;
	bool unloads = true;

	for (size_t i = 0; i < faults->nr_surveys; i++)
		unloads &= faults->surveys[i].unloads;
	name_calls(faults, "to fail these too, give them to 'build --catalogue'; they guard an error path, and are not in the catalogue",
		   &faults->unlisted);
	name_calls(faults,
		   "these leave memory even when no call fails, and that much is no finding",
		   &faults->leaking);
	if (faults->full)
		notice("the tests reach more calls than the runtime can note, and the later ones were not failed");
	if (faults->in_vmlinux)
		notice("in code that is built into the kernel, leaks are not seen, and no call fails during the boot");
	if (faults->blind || !unloads)
		notice("leaks may not be seen, since %s", unloads ?
		       "the kernel lacks tracepoints, or the tests hold over 200,000 blocks" :
		       "a module stays loaded after the tests");
	if (sweep->job->remotes.len && !config_is_set(config, "KASAN"))
		notice("a double free or a write after free may not be seen, unless the machine has booted with slub_debug=FZP");
	else if (config->text && !config_is_set(config, "SLUB_DEBUG") &&
		 !config_is_set(config, "KASAN"))
		notice("a double free or a write after free may not be seen, since the kernel lacks CONFIG_SLUB_DEBUG");
}

/* The sum of the guests that had faults goes among the tests' captures, and into the whole. */
static int save_injected(struct sweep *sweep)
{
	const struct job *job = sweep->job;
	const char *path = path_of("%s/.faults.tar", sweep->results->logs), *whole;
	const char *shard =
		job->nr_shards > 1 ? path_of("-%ld-of-%ld", job->shard, job->nr_shards) : "";
	const struct listed_test test = {
		.name = path_of(FAULTS_TEST "%s", shard), .stem = path_of("faults%s", shard),
		.outcome = { .result = RESULT_PASSED, .status = NO_STATUS },
	};
	struct captures *all = &sweep->injected;
	struct output out __scoped_output = {};
	struct run *run;

	if (!sweep->wholes[true].len)
		return 0;
	vec_for_each(whole, &sweep->wholes[true])
		captures_add(all, whole);
	captures_finish(all);
	all->partial |= all->refused;
	vec_for_each(run, &all->runs)
		run->faults = true;
	if (output_open(&out, path) || save_recovered(all, NULL, &out))
		return -1;
	vec_add(&sweep->wholes[false], xstrdup(path));
	return tests_folder_save(&sweep->results->tests, &test, path);
}

static int save_results(struct sweep *sweep)
{
	struct results *results = sweep->results;
	const int injected = save_injected(sweep);
	const int saved = save_sum(&sweep->wholes[false], &results->capture);
	const int status = results_finish(results, saved, true) ?: injected;

	if (!results->junit.file)
		return status;
	junit_write(results->junit.file, &sweep->queue, results->logs,
		    sweep->status || status || interrupted);
	return output_close(&results->junit) ?: status;
}

/* Give each fault that has no result its place in the output. */
static void close_faults(struct sweep *sweep)
{
	struct fault *fault;

	vec_for_each(fault, &sweep->faults.chosen) {
		struct listed_test *result = &fault->result;
		const char *logs = path_of("%s/%s", sweep->results->logs, result->stem);

		if (!fault->section)
			fault->section = ktap_add(&sweep->ktap, logs, result);
		if (!fault->section->ended && fault->suspicion) {
			result->outcome.result = RESULT_STOPPED;
			result->reason = arena_format(&sweep->faults.arena,
						      "the sweep ended before it could confirm that %s",
						      fault->suspicion);
		}
		fault->section->ended = true;
	}
}

static void sweep_free(struct sweep *sweep)
{
	const char *path;

	for (size_t i = 0; i < ARRAY_SIZE(sweep->wholes); i++) {
		vec_for_each(path, &sweep->wholes[i])
			unlink(path);
		vec_free(&sweep->wholes[i]);
	}
	captures_free(&sweep->injected);
	vec_release(&sweep->suspects);
	queue_close(&sweep->queue);
	queue_close(&sweep->tests);
	faults_free(&sweep->faults);
}

/* Return the exit status, or -1. The caller has deferred signals. */
int run_sweep(const struct job *job, int initramfs, struct results *results)
{
	struct sweep sweep __cleanup(sweep_free) = {
		job, initramfs, results, .queue = { job, .complete = true },
		.ktap.queue = &sweep.queue, .injected.quiet = true,
	};
	struct job whole;
	int saved;

	if (open_surveys(&sweep, &whole))
		return -1;
	run_guests(&sweep);
	if (!is_ending(&sweep))
		sweep.status = plan_faults(&sweep);
	if (sweep.injecting)
		run_guests(&sweep);
	close_faults(&sweep);

	/* A reader that has stalled must not keep the results from the disk. */
	while (ktap_step(&sweep.ktap))
		;
	saved = save_results(&sweep);
	if (!sweep.injecting) {
		ktap_free(&sweep.ktap);
		return sweep.status ?: 1;
	}
	sweep.status = ktap_finish(&sweep.ktap) ?: sweep.status;
	if (!job->sweep.key)
		tell_limits(&sweep);
	return sweep.status ?: saved ?: sweep.injected.findings.len || sweep.queue.complaints.len;
}
