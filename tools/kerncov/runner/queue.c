// SPDX-License-Identifier: GPL-2.0
/*
 * Which tests a run has. They are numbered through the whole list, and then
 * through the KUnit suites by name, so that all shards agree on each number.
 */
#include <ctype.h>

#include "lib/error.h"
#include "machine/console.h"
#include "runner/queue.h"

/* Add a copy of @test, if the shard has that @number. */
static void add_test(struct queue *queue, struct listed_test test, size_t number)
{
	char *stem;

	if (!is_in_shard(queue->job, number))
		return;
	/* It sorts in the list's order, and hints at the test. */
	stem = arena_format(&queue->arena, "%04zu-%.60s", number, test.name);
	for (char *c = stem; *c; c++) {
		if (!isalnum((unsigned char)*c))
			*c = '-';
	}
	test.stem = stem;
	test.outcome.status = NO_STATUS;
	if (test.carried) {
		test.outcome.result = RESULT_PASSED;
		test.reason = "carried over: it passed before, and no edit affects it";
	}
	vec_add(&queue->tests, arena_copy(&queue->arena, &test, sizeof(test)));
}

/* Those that are carried over come first. */
void queue_open(struct queue *queue, const struct job *job)
{
	*queue = (struct queue){ job, .complete = !job->kunit };
	for (int carried = 1; carried >= 0; carried--) {
		const struct listed_test *test;

		vec_for_each(test, &job->tests) {
			if (test->carried == carried)
				add_test(queue, *test, i_test + 1);
		}
	}
}

/* KUnit runs every suite as it is loaded. One that has no result on @console gets @unfinished. */
void queue_note_suites(struct queue *queue, const char *console, enum result unfinished)
{
	struct suite_run *run;

	vec_release(&queue->first_runs);
	console_suites(console, &queue->first_runs, &queue->arena);
	vec_for_each(run, &queue->first_runs)
		run->result = run->result ?: unfinished;
}

/* If so, the later suites have not shown themselves. */
bool queue_died_in_suite(const struct queue *queue)
{
	const struct vec *runs = &queue->first_runs;

	return runs->len && ((struct suite_run *)runs->at[runs->len - 1])->result >= RESULT_HUNG;
}

static void add_suite(struct queue *queue, enum test_kind kind, const char *name, size_t number)
{
	const struct suite_run *run = worst_run(&queue->first_runs, name);
	struct listed_test test = {
		kind, arena_text(&queue->arena, name), .timeout = queue->job->machine.timeout,
	};

	/* Passing later does not make up for it. */
	if (run && run->result > RESULT_PASSED) {
		test.outcome.result = run->result;
		test.console = run->text;
	}
	add_test(queue, test, number);
}

/* Add the suites that have been noted, and @names, which with @rerun need no boot of their own. */
int queue_add_suites(struct queue *queue, const struct vec *names, bool rerun)
{
	struct vec all __scoped_items = {};
	const struct suite_run *run;
	const char *name;

	queue->complete = true;
	vec_for_each(run, &queue->first_runs)
		vec_add_new(&all, run->name);
	vec_for_each(name, names)
		vec_add_new(&all, name);
	if (!all.len)
		return fail("no KUnit suite ran; enable some in the kernel, or build a module that has one");

	vec_sort_texts(&all);
	for (enum test_kind kind = TEST_RERUN; kind <= TEST_BOOT; kind++) {
		for (size_t i = 0; i < all.len; i++) {
			if (kind == (rerun && vec_has(names, all.at[i]) ? TEST_RERUN : TEST_BOOT))
				add_suite(queue, kind, all.at[i], queue->job->tests.len + i + 1);
		}
	}
	return 0;
}

/* Take back @test, a suite that has started, and put it last, for a boot of its own. */
void queue_retry_suite(struct queue *queue, struct listed_test *test)
{
	void **tests = queue->tests.at;

	for (size_t i = 0; i + 1 < queue->tests.len; i++) {
		if (tests[i] == test) {
			tests[i] = tests[i + 1];
			tests[i + 1] = test;
		}
	}
	queue->next--;
	test->kind = TEST_BOOT;
}

void queue_close(struct queue *queue)
{
	struct listed_test *test;

	vec_for_each(test, &queue->tests)
		vec_release(&test->complaints);
	complaints_free(&queue->of_suites);
	vec_release(&queue->complaints);
	vec_release(&queue->tests);
	vec_release(&queue->first_runs);
	arena_free(&queue->arena);
}
