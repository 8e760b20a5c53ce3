// SPDX-License-Identifier: GPL-2.0
/*
 * The steps of a trial, and what their results mean.
 *
 * A survey loads the modules, runs the set-up, runs the test twice, and unloads. A fault
 * is armed for the same steps. Once it has fired, the test must pass again: in the same
 * load if it fired in the test, and else after a reload. Only a test that fails in the
 * same load and passes after a reload shows that the driver was to blame.
 */
#include <sys/param.h>

#include "guest/guest.h"
#include "lib/clock.h"
#include "lib/path.h"
#include "lib/record.h"
#include "lib/text.h"
#include "runner/trial.h"

/* A step may take this long with a fault, and twice as long where that is to confirm a hang. */
#define LEAST_SECONDS	4
#define SLOWER		4

/* The kernel frees what kfree_rcu() was given within 5 s. A first trial only suspects a leak. */
#define SETTLE_SECONDS	6
#define GLANCE_SECONDS	1

static const char *const step_keys[] = {
	[LOAD] = STEP_LOAD, [SET_UP] = STEP_SET_UP, [TEST] = STEP_TEST, [UNLOAD] = STEP_UNLOAD,
	[SETTLE] = STEP_SETTLE,
};

static const char *const step_names[] = {
	[LOAD] = "the load", [SET_UP] = "the set-up", [TEST] = "the test", [UNLOAD] = "the unload",
	[SETTLE] = "the wait for the last frees",
};

static const struct survey *survey_of(const struct trial *trial)
{
	return trial->survey ?: trial->fault->survey;
}

static bool is_confirming(const struct trial *trial)
{
	return trial->fault->suspicion || trial->job->sweep.key;
}

/* For the step that is next, or 0 for no limit. */
long trial_seconds(const struct trial *trial)
{
	const struct survey *survey = survey_of(trial);

	if (!trial->fault)
		return trial->step == TEST ? survey->test->timeout : trial->job->machine.timeout;
	return (LEAST_SECONDS + (long)(SLOWER * survey->longest / 1000)) << is_confirming(trial);
}

void trial_put_order(const struct trial *trial, FILE *out)
{
	put_record(out, "step", step_keys[trial->step]);
	fprintf(out, "timeout %ld\n", trial_seconds(trial));
	if (trial->step == LOAD)
		put_record(out, "faults", !trial->fault ? "survey" : trial->reloaded ? "off" :
					  path_of("fail %s", trial->fault->key));
	if (trial->step == TEST && !trial->job->sweep.of_command)
		put_record(out, "command", survey_of(trial)->test->command);
	if (trial->step == TEST && !trial->fault && !trial->nr_runs)
		put_record(out, "capture", "1");
}

static __printf(3, 4) void conclude(struct trial *trial, enum trial_verdict verdict,
				    const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	trial->text = arena_keep(&trial->faults->arena, vformat(fmt, args));
	va_end(args);
	trial->verdict = verdict;
	trial->spent = true;
	trial->step = TRIAL_OVER;
}

/* As in "the test fails with status 1". It lasts as long as the faults. */
static const char *failure(const struct trial *trial, const struct step_result *result)
{
	struct arena *arena = &trial->faults->arena;
	const char *name = step_names[trial->step];

	if (result->outcome.result == RESULT_TIMEOUT)
		return arena_format(arena, "%s does not end within %ld s", name,
				    trial_seconds(trial));
	if (trial->step == LOAD || trial->step == UNLOAD || result->outcome.status == NO_STATUS)
		return arena_format(arena, "%s fails", name);
	return arena_format(arena, "%s fails with status %d", name, result->outcome.status);
}

/* Return whether the step has shown harm, whatever else is to come. */
static bool judge_harm(struct trial *trial, const struct step_result *result)
{
	const enum result how = result->outcome.result;
	const bool later = trial->reloaded || (trial->fired_in_test && trial->step == TEST);
	const char *name = path_of("%s%s", step_names[trial->step], later ? " that follows" : "");
	const char *complaint = result->outcome.complaint;

	trial->by_kernel = complaint || how == RESULT_CRASHED;
	if (how == RESULT_CRASHED)
		conclude(trial, TRIAL_FOUND, "the kernel crashes in %s%s%s", name,
			 complaint ? ": " : "", complaint ?: "");
	else if (complaint)
		conclude(trial, TRIAL_FOUND, "the kernel complains in %s: %s", name, complaint);
	else if (result->blocked && (how == RESULT_HUNG || how == RESULT_TIMEOUT))
		conclude(trial, TRIAL_FOUND, "%s hangs in %s()", name, result->blocked);
	else if (how == RESULT_HUNG)
		conclude(trial, TRIAL_FOUND, "%s hangs, and cannot be killed", name);
	return trial->step == TRIAL_OVER;
}

static enum step step_after_load(const struct trial *trial)
{
	return trial->job->command.len && !trial->job->sweep.of_command ? SET_UP : TEST;
}

/* Return whether it is worth waiting for more frees. */
static bool goes_on_settling(struct trial *trial, double seconds)
{
	trial->settled_at = trial->settled_at ?: now() + seconds;
	trial->step = SETTLE;
	return now() < trial->settled_at;
}

static void advance_survey(struct trial *trial, const struct step_result *result)
{
	const enum result how = result->outcome.result;
	struct survey *survey = trial->survey;

	faults_note(trial->faults, survey, result->state, trial->step == TEST && trial->nr_runs);
	survey->longest = MAX(survey->longest, result->outcome.milliseconds);
	if (trial->step == UNLOAD)
		survey->unloads = how == RESULT_PASSED;
	if (trial->step < UNLOAD && is_failure(how)) {
		conclude(trial, TRIAL_FOUND, "%s%s", failure(trial, result),
			 trial->nr_runs ? " when it runs a second time" : "");
	} else if (trial->step == LOAD) {
		trial->step = step_after_load(trial);
	} else if (trial->step == SET_UP) {
		trial->step = TEST;
	} else if (trial->step == TEST) {
		trial->step = ++trial->nr_runs < 2 && how == RESULT_PASSED ? TEST : UNLOAD;
	} else if (result->state->module_loaded) {
		trial->step = TRIAL_OVER;
	} else if (!result->state->left.len || !goes_on_settling(trial, SETTLE_SECONDS)) {
		faults_note_left(trial->faults, result->state);
		trial->step = TRIAL_OVER;
	}
}

/* The allocations that have left more than any survey has, as a text to free. NULL if none has. */
static char *leaks(struct trial *trial, const struct fault_state *state)
{
	struct vec texts __scoped_items = {};
	const struct noted_call *call;

	vec_for_each(call, &state->left) {
		/* A survey runs its test twice. */
		const size_t usual = howmany(faults_left_at(trial->faults, call->frame) *
					     MAX(trial->nr_runs, 2), 2);
		const size_t left = strtoul(call->value, NULL, 10);

		if (left > usual)
			vec_add(&texts, format("%zu block%s from %s() at %s", left - usual,
					       left - usual > 1 ? "s" : "", call->frame->callee,
					       faults_place(trial->faults, call->frame)));
	}
	return texts.len ? vec_join(&texts, ", and ") : NULL;
}

/* The first load is over. */
static void judge_unloaded(struct trial *trial, const struct fault_state *state)
{
	char *leaked __scoped = state->module_loaded ? NULL : leaks(trial, state);

	if (!trial->fired) {
		conclude(trial, TRIAL_SKIPPED, "the call was not reached again");
		trial->spent = trial->loaded;
	} else if (trial->loaded && trial->cut_short && !trial->works) {
		conclude(trial, TRIAL_SKIPPED, "a module stays in use, perhaps because the failed test has not cleaned up");
	} else if (trial->loaded) {
		conclude(trial, TRIAL_FOUND, "a module stays in use, and cannot be unloaded");
	} else if (leaked) {
		if (!goes_on_settling(trial,
				      is_confirming(trial) ? SETTLE_SECONDS : GLANCE_SECONDS))
			conclude(trial, TRIAL_FOUND, "memory leaks: %s", leaked);
	} else {
		trial->reloaded = !trial->works;
		trial->step = trial->works ? TRIAL_OVER : LOAD;
	}
}

static void advance_test(struct trial *trial, const struct step_result *result, bool just_fired)
{
	const bool passed = result->outcome.result == RESULT_PASSED;

	trial->nr_runs++;
	if (trial->fired_in_test) {
		trial->works = passed;
		trial->broken = passed ? NULL : failure(trial, result);
		trial->step = UNLOAD;
		return;
	}
	trial->fired_in_test = just_fired && trial->fired == FIRED_LIVE;
	trial->cut_short |= !passed;
	if (!trial->fired_in_test &&
	    (trial->fired || !trial->fault->in_second_run || trial->nr_runs > 1))
		trial->step = UNLOAD;
}

static void advance_first_load(struct trial *trial, const struct step_result *result)
{
	const bool passed = result->outcome.result == RESULT_PASSED;
	const bool just_fired = !trial->fired && result->state->fired;

	trial->fired = result->state->fired;
	if (!passed && !trial->fired && trial->step < UNLOAD) {
		conclude(trial, TRIAL_UNSOUND, "%s before the call is reached",
			 failure(trial, result));
	} else if (trial->step == LOAD) {
		trial->step = passed ? step_after_load(trial) : UNLOAD;
	} else if (trial->step == SET_UP) {
		trial->cut_short = !passed;
		trial->step = passed ? TEST : UNLOAD;
	} else if (trial->step == TEST) {
		advance_test(trial, result, just_fired);
	} else {
		trial->loaded |= trial->step == UNLOAD && !passed && trial->fault->survey->unloads;
		judge_unloaded(trial, result->state);
	}
}

static void advance_second_load(struct trial *trial, const struct step_result *result)
{
	const bool passed = result->outcome.result == RESULT_PASSED;

	if (trial->step == UNLOAD && trial->broken) {
		conclude(trial, TRIAL_FOUND, "the driver is left broken: until it is loaded again, %s",
			 trial->broken);
	} else if (trial->step == UNLOAD) {
		trial->spent = !passed && trial->fault->survey->unloads;
		trial->step = TRIAL_OVER;
	} else if (passed) {
		trial->step = trial->step == LOAD ? step_after_load(trial) : trial->step + 1;
	} else if (trial->step != LOAD && trial->cut_short) {
		conclude(trial, TRIAL_SKIPPED, "afterwards %s, perhaps because the failed test has not cleaned up",
			 failure(trial, result));
	} else {
		conclude(trial, TRIAL_FOUND, "the driver is left broken: after an unload, %s",
			 failure(trial, result));
	}
}

/* The step has ended. Choose the next, or give a verdict. */
void trial_advance(struct trial *trial, const struct step_result *result)
{
	trial->milliseconds += result->outcome.milliseconds;
	if (judge_harm(trial, result))
		return;
	if (!trial->fault)
		advance_survey(trial, result);
	else if (trial->reloaded)
		advance_second_load(trial, result);
	else
		advance_first_load(trial, result);
}
