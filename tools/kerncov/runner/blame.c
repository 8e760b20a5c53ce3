// SPDX-License-Identifier: GPL-2.0
/* What a kernel's complaint fails: the test in which it came, or else the run. */
#include "lib/error.h"
#include "lib/text.h"
#include "runner/blame.h"

/* @test may be NULL. */
static bool is_expected(const struct job *job, const struct listed_test *test,
			const struct complaint *complaint)
{
	return complaint_is_expected(complaint, &job->expected) ||
	       (test && complaint_is_expected(complaint, &test->expected));
}

/* Show @complaint, which came @where. Return whether it fails something. */
static bool show(const struct job *job, const struct listed_test *test,
		 const struct complaint *complaint, const char *where)
{
	const bool expected = is_expected(job, test, complaint);
	const bool in_boot = complaint->in_boot && !test;
	const bool others = in_boot && !job_measures_boot(job);
	char *line __scoped = complaint_line(complaint);

	notice("the kernel complained%s%s: %s", in_boot ? " as it booted" : where,
	       expected ? ", as expected" : others ? ", before any of your code" : "", line);
	return !expected && !others;
}

/* For a run with no tests. Return whether it has failed. */
bool blame_command(const struct job *job, const struct complaints *found)
{
	const struct complaint *complaint;
	bool failed = false;

	vec_for_each(complaint, &found->all)
		failed |= show(job, NULL, complaint, "");
	return failed;
}

static void add_line(struct queue *queue, struct vec *lines, const struct complaint *complaint)
{
	vec_add(lines, arena_keep(&queue->arena, complaint_line(complaint)));
}

/* Whether the test of @suite has gone by without a complaint, as it may have in another guest. */
static bool is_too_late(const struct queue *queue, const char *suite)
{
	const struct listed_test *test;

	vec_for_each(test, &queue->tests) {
		if (test->judged && !test->command && !strcmp(test->name, suite))
			return !test->complaints.len;
	}
	return false;
}

/* For what came outside any test. A suite's own is kept for its test, in whichever shard. */
void blame_run(struct queue *queue, const struct complaints *found)
{
	struct dict known __scoped_dict = {};
	const struct complaint *complaint;

	/* Each guest runs the suites as it loads them, and one guest's word is enough. */
	vec_for_each(complaint, &queue->of_suites.all)
		dict_put(&known, complaint->suite, complaint);
	vec_for_each(complaint, &found->all) {
		const char *suite = queue->job->kunit ? complaint->suite : NULL;

		if (suite && !is_too_late(queue, suite)) {
			if (!dict_get(&known, suite))
				complaints_add(&queue->of_suites, complaint);
		} else if (show(queue->job, NULL, complaint, " outside any test")) {
			add_line(queue, &queue->complaints, complaint);
		}
	}
}

/* Whether @found would fail the suite @test, whose first run had no complaint. */
bool is_new_complaint(const struct queue *queue, const struct listed_test *test,
		      const struct complaints *found)
{
	const struct complaint *complaint;

	vec_for_each(complaint, &queue->of_suites.all) {
		if (!strcmp(complaint->suite, test->name) &&
		    !is_expected(queue->job, test, complaint))
			return false;
	}
	vec_for_each(complaint, &found->all) {
		if (!is_expected(queue->job, test, complaint))
			return true;
	}
	return false;
}

/* For a run of the suite @test that does not count, since it cannot be run twice. */
void blame_nobody(const struct listed_test *test, const struct complaints *found)
{
	const struct complaint *complaint;

	vec_for_each(complaint, &found->all)
		notice("the kernel complained as %s ran again: %s", test->name, complaint->text);
}

/*
 * Whether a later test could get away with something after @found. lockdep and KASAN
 * stop at their first report, and WARN_ON_ONCE() speaks once.
 */
bool may_hide_others(const struct job *job, const struct complaints *found)
{
	const struct complaint *complaint;

	vec_for_each(complaint, &found->all) {
		if (!complaint_is_warn(complaint) || !is_expected(job, NULL, complaint))
			return true;
	}
	return false;
}

static void note_missing(const struct listed_test *test, const struct complaints *found)
{
	const struct complaint *complaint;
	const char *pattern;

	vec_for_each(pattern, &test->expected) {
		bool came = false;

		vec_for_each(complaint, &found->all)
			came |= complaint_matches(complaint, pattern);
		if (!came)
			notice("%s expects a complaint with \"%s\", and none came", test->name,
			       pattern);
	}
}

/* @test has ended, and has its outcome but for @found, and for what its suite's first run had. */
void blame_test(struct queue *queue, struct listed_test *test, const struct complaints *found)
{
	char *where __scoped = format(" in %s", test->name);
	struct vec all __scoped_vec = {};
	const struct complaint *complaint;

	/* A suite that runs again may not repeat what the kernel says only once. */
	vec_for_each(complaint, &queue->of_suites.all) {
		if (!test->command && !strcmp(complaint->suite, test->name))
			vec_add(&all, complaint);
	}
	vec_add_list(&all, (const char *const *)found->all.at);
	vec_for_each(complaint, &all) {
		if (show(queue->job, test, complaint, where))
			add_line(queue, &test->complaints, complaint);
	}
	/* A command may load suites, which are tests of their own. */
	vec_for_each(complaint, &found->all) {
		if (test->command && complaint->suite)
			complaints_add(&queue->of_suites, complaint);
	}
	note_missing(test, found);
	test->judged = true;
	if (!test->complaints.len)
		return;
	test->outcome.complaint = test->complaints.at[0];
	if (!is_failure(test->outcome.result))
		test->outcome.result = RESULT_FAILED;
}
