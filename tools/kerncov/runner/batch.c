// SPDX-License-Identifier: GPL-2.0
/* A run of tests: as many guests as the job allows, a new one for each that dies, and the sum. */
#include "capture/input.h"
#include "lib/error.h"
#include "lib/signal.h"
#include "runner/batch.h"
#include "runner/junit.h"
#include "runner/runner.h"

/* Each test waits about this long for its order. */
#define POLL_USECS	4000

/* The guests that are running. */
struct crew {
	struct runner **runners;	/* one for each job, or NULL */
	long size;
	size_t serving;			/* those that may still take a test */
	size_t booting;			/* those of them that have had none */
};

static void count_crew(struct crew *crew)
{
	crew->serving = 0;
	crew->booting = 0;
	for (long i = 0; i < crew->size; i++) {
		const struct runner *runner = crew->runners[i];

		if (runner && runner->role == ROLE_SERVE && !runner->dismissed) {
			crew->serving++;
			crew->booting += !runner->turn;
		}
	}
}

/* It keeps its place in the output. */
static void pass_over_test(struct batch *batch)
{
	const struct listed_test *test = batch->queue.tests.at[batch->queue.next++];

	ktap_add(&batch->ktap, path_of("%s/%s", batch->results->logs, test->stem), test)->ended =
		true;
}

/* Whether a new guest would have something to do, and as what. */
static bool choose_role(struct batch *batch, struct crew *crew, enum role *role)
{
	const struct queue *queue = &batch->queue;
	const struct listed_test *test;

	count_crew(crew);
	while (batch->stuck && !crew->serving && (test = queue_peek(queue)) &&
	       test->kind != TEST_BOOT)
		pass_over_test(batch);
	test = queue_peek(queue);
	*role = batch->must_list ? ROLE_LIST : test && test->kind == TEST_BOOT ? ROLE_BOOT :
										 ROLE_SERVE;
	batch->must_list = false;
	if (*role != ROLE_SERVE || batch->stuck)
		return *role != ROLE_SERVE;
	/* A shard with no test has its set-up, and its capture. */
	if (!batch->nr_guests || (!queue->complete && !crew->serving))
		return true;
	test = queue->next + crew->booting < queue->tests.len ?
	       queue->tests.at[queue->next + crew->booting] : NULL;
	return test && test->kind != TEST_BOOT;
}

/* Return when no guest is left, and none is wanted. */
static void run_guests(struct batch *batch, struct crew *crew)
{
	bool stop = false, alive = true;

	while (alive) {
		bool busy = ktap_step(&batch->ktap);
		enum role role;

		stop |= interrupted || batch->ktap.error || batch->no_room;
		alive = false;
		for (long i = 0; i < crew->size; i++) {
			struct runner **runner = &crew->runners[i];
			enum boot_state state;

			if (!*runner && !stop && job_can_start(batch->job, i) &&
			    choose_role(batch, crew, &role)) {
				*runner = runner_start(batch, role, i);
				stop = !*runner;
				batch->status = batch->status ?: -stop;
			}
			if (!*runner)
				continue;
			alive = true;
			state = stop ? BOOT_OVER : runner_step(*runner);
			busy |= state != BOOT_IDLE;
			if (state == BOOT_OVER)
				runner_end(steal(*runner));
		}
		if (!busy)
			usleep(POLL_USECS);
	}
}

static int first_failure(const struct queue *queue)
{
	const struct listed_test *test;

	vec_for_each(test, &queue->tests) {
		if (is_failure(test->outcome.result))
			return test_exit_status(test);
	}
	return queue->complaints.len > 0;
}

/* This comes last, since it ties them to the whole capture, which has what ran at the load. */
static int carry_tests(const struct batch *batch)
{
	struct results *results = batch->results;
	const struct member file = { results->capture_name, results->capture_name };
	struct manifest whole __scoped_manifest = {};
	struct edits edits __scoped_edits = { results->work };
	const struct listed_test *test;

	if (!batch->job->changed || !batch->served || read_manifest(&whole, &file) ||
	    !whole.runs.len)
		return 0;
	vec_for_each(test, &batch->queue.tests) {
		if (test->carried && tests_folder_carry(&results->tests, test, &edits,
							((struct run *)whole.runs.at[0])->boot))
			return -1;
	}
	return 0;
}

static int save_results(const struct batch *batch)
{
	struct results *results = batch->results;
	const struct tests_folder *tests = &results->tests;
	const size_t count = batch->queue.tests.len;
	int status = results_finish(results, save_sum(&batch->wholes, &results->capture),
				    batch->nr_guests > 1 || batch->status ||
				    batch->queue.complaints.len);

	status = status ?: carry_tests(batch);
	if (tests->nr_saved < count)
		status = fail("%zu of the %zu tests have no capture", count - tests->nr_saved,
			      count);
	notice("saved %zu test%s captures in %s%s", tests->nr_saved,
	       tests->nr_saved == 1 ? "'s" : "s'", tests->dir,
	       tests->nr_kept ? path_of(", beside %zu from earlier runs", tests->nr_kept) : "");
	if (!results->junit.file)
		return status;
	junit_write(results->junit.file, &batch->queue, results->logs,
		    (batch->status || status || interrupted) && !first_failure(&batch->queue));
	return output_close(&results->junit) ?: status;
}

/* Return the exit status, or -1. The caller has deferred signals. */
int run_batch(const struct job *job, int initramfs, struct results *results)
{
	struct runner **runners __scoped = xcalloc(job->nr_jobs, sizeof(struct runner *));
	struct batch batch = { job, initramfs, results, .ktap.queue = &batch.queue };
	int printed, saved, status;
	const char *path;

	queue_open(&batch.queue, job);
	while (queue_peek(&batch.queue) && queue_peek(&batch.queue)->carried)
		pass_over_test(&batch);
	run_guests(&batch, &(struct crew){ runners, job->nr_jobs });
	while (queue_peek(&batch.queue))
		pass_over_test(&batch);
	batch.queue.complete = true;

	/* A reader that has stalled must not keep the results from the disk. */
	while (ktap_step(&batch.ktap))
		;
	saved = save_results(&batch);
	printed = ktap_finish(&batch.ktap);
	status = printed ?: batch.status ?: first_failure(&batch.queue) ?: saved;

	vec_for_each(path, &batch.wholes)
		unlink(path);
	vec_free(&batch.wholes);
	queue_close(&batch.queue);
	return status;
}
