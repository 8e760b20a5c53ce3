// SPDX-License-Identifier: GPL-2.0
/* One guest of a sweep: ordering each step of a trial, and reading how it went. */
#include <fcntl.h>

#include "guest/guest.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/record.h"
#include "lib/signal.h"
#include "machine/console.h"
#include "runner/blame.h"
#include "runner/sweep.h"

/* For the guest to kill a step at its limit. After that, it has hung. */
#define GRACE_SECONDS	5

#define turn_path(sweeper, name) exchange_path(&(sweeper)->boot, path_of(name, (sweeper)->turn))

static void note_status(struct sweeper *sweeper, int status)
{
	sweeper->sweep->status = sweeper->sweep->status ?: status;
}

static const struct listed_test *test_of(const struct trial *trial)
{
	return (trial->survey ?: trial->fault->survey)->test;
}

/* With a @path of NULL, the guest's output goes to standard error. */
static int send_output_to(struct sweeper *sweeper, const char *path)
{
	close_scoped(&sweeper->log);
	sweeper->log = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;
	for (size_t i = 0; i < ARRAY_SIZE(sweeper->boot.relays); i++)
		sweeper->boot.relays[i].to = sweeper->log < 0 ? STDERR_FILENO : sweeper->log;
	return path && sweeper->log < 0 ? fail_errno("cannot create %s", path) : 0;
}

/* A survey's first run of its test is that test's ordinary run. */
static void save_test(struct sweeper *sweeper, const struct step_result *result)
{
	const char *capture = exchange_path(&sweeper->boot, GUEST_TEST_CAPTURE);
	struct listed_test *test = sweeper->trial.survey->test;
	const char *line = test->outcome.line;

	test->outcome = result->outcome;
	test->outcome.line = line;
	test->outcome.complaint =
		arena_text(&sweeper->sweep->faults.arena, result->outcome.complaint);
	if (test->outcome.complaint && !is_failure(test->outcome.result))
		test->outcome.result = RESULT_FAILED;
	if (is_file(capture))
		note_status(sweeper,
			    tests_folder_save(&sweeper->sweep->results->tests, test, capture));
	unlink(capture);
}

/* @asking is false once the guest is over. */
static void end_step(struct sweeper *sweeper, struct step_result result, bool asking)
{
	const char *blocked_path = exchange_path(&sweeper->boot, GUEST_BLOCKED);
	char *blocked __scoped = try_read_text(blocked_path), *console __scoped = NULL;
	struct complaints found __scoped_complaints = {};
	struct trial *trial = &sweeper->trial;
	const struct complaint *complaint;

	unlink(blocked_path);
	result.blocked = blocked;
	boot_take_complaints(&sweeper->boot, asking, &found);
	vec_for_each(complaint, &found.all) {
		if (!complaint_is_expected(complaint, &trial->job->expected) &&
		    !complaint_is_expected(complaint, &test_of(trial)->expected))
			result.outcome.complaint = result.outcome.complaint ?: complaint->text;
	}
	if (trial->survey && trial->step == TEST && !trial->nr_runs)
		save_test(sweeper, &result);
	trial_advance(trial, &result);
	if (trial->step != TRIAL_OVER)
		return;
	console = console_read_from(sweeper->boot.files.console, sweeper->console_at);
	sweep_end_trial(sweeper->sweep, trial, console);
	trial->job = NULL;
}

static void end_finished_step(struct sweeper *sweeper, char *request)
{
	const struct trial *trial = &sweeper->trial;
	struct fault_state state __cleanup(fault_state_free) = {};
	struct outcome outcome = { .status = NO_STATUS };
	char *key, *value;
	bool late = false;

	while (next_record(&request, &key, &value)) {
		late |= !strcmp(key, "late");
		if (!outcome_parse(&outcome, key, value))
			fault_state_parse(&state, key, value);
	}
	outcome.result = late ? RESULT_TIMEOUT : !outcome.status ? RESULT_PASSED :
			 trial->step == TEST && outcome.status == test_of(trial)->skip_status ?
			 RESULT_SKIPPED : RESULT_FAILED;
	end_step(sweeper, (struct step_result){ outcome, .state = &state }, true);
}

/* Each guest boots the same kernel, so only the surveys' need speak of that. */
static void end_stretch(struct sweeper *sweeper, bool asking)
{
	struct complaints found __scoped_complaints = {};

	boot_take_complaints(&sweeper->boot, asking, &found);
	if (sweeper->turn || !sweeper->sweep->injecting)
		blame_run(&sweeper->sweep->queue, &found);
}

static int give_order(struct sweeper *sweeper)
{
	struct trial *trial = &sweeper->trial;
	struct output out __scoped_output = {};
	long seconds;

	if (!trial->job) {
		sweeper->dismissed = !sweep_next_trial(sweeper->sweep, !sweeper->turn, trial);
		sweeper->console_at = console_size(sweeper->boot.files.console);
		if (send_output_to(sweeper, trial->job ? trial_log(sweeper->sweep, trial) : NULL))
			return -1;
	}
	seconds = trial->job ? trial_seconds(trial) : sweeper->job.machine.timeout;
	sweeper->boot.deadline = seconds ? now() + (double)(seconds + GRACE_SECONDS) : 0;
	sweeper->boot.may_die = trial->job;
	if (output_open(&out, turn_path(sweeper, GUEST_ORDER)))
		return -1;
	out.renewable = true;
	if (trial->job)
		trial_put_order(trial, out.file);
	sweeper->turn++;
	return output_close(&out);
}

/* After BOOT_OVER, the caller ends it. */
enum boot_state sweeper_step(struct sweeper *sweeper)
{
	/* In this order, an idle guest has passed on all that it wrote before it asked. */
	char *request __scoped = try_read_text(turn_path(sweeper, GUEST_REQUEST));
	const enum boot_state state = boot_step(&sweeper->boot);
	int failed;

	if (!request || state != BOOT_IDLE)
		return state;
	unlink(turn_path(sweeper, GUEST_REQUEST));
	if (sweeper->trial.job)
		end_finished_step(sweeper, request);
	else
		end_stretch(sweeper, true);
	/* A kernel that may be damaged runs no more. Its memory has the counts. */
	if (!sweeper->trial.job && sweeper->trial.spent)
		return BOOT_OVER;
	failed = give_order(sweeper);
	note_status(sweeper, failed);
	return failed ? BOOT_OVER : BOOT_BUSY;
}

/* The guest is over in the middle of a step. */
static void end_last_step(struct sweeper *sweeper)
{
	const struct boot *boot = &sweeper->boot;
	struct sweep *sweep = sweeper->sweep;
	struct fault *fault = sweeper->trial.fault;
	const struct outcome outcome = {
		.result = boot->late ? RESULT_HUNG : RESULT_CRASHED, .status = NO_STATUS,
	};

	if (boot->dropped && !interrupted) {
		sweeper->trial.verdict = TRIAL_SKIPPED;
		sweeper->trial.text = arena_text(&sweep->faults.arena, boot->ended_by);
		sweep_end_trial(sweep, &sweeper->trial, "");
		return;
	}
	if (boot->crashed || boot->late ||
	    !(interrupted || sweep->status || sweep->ktap.error || boot->no_room))
		end_step(sweeper, (struct step_result){ outcome, .state = &(struct fault_state){} },
			 false);
	else if (fault)
		fault->result.outcome.result = RESULT_STOPPED;
}

static void save_whole(struct sweeper *sweeper)
{
	struct sweep *sweep = sweeper->sweep;
	const char *path = path_of("%s/.guest-%zu.tar", sweep->results->logs, sweeper->number);
	struct output out __scoped_output = {};
	const int failed = output_open(&out, path);

	out.renewable = true;
	if (failed || boot_save_capture(&sweeper->boot, &out))
		sweep->injected.partial = true;
	else
		vec_add(&sweep->wholes[sweep->injecting], xstrdup(path));
}

static void sweeper_free(struct sweeper *sweeper)
{
	close_scoped(&sweeper->log);
	boot_free(&sweeper->boot);
	free(sweeper);
}

void sweeper_end(struct sweeper *sweeper)
{
	struct boot *boot = &sweeper->boot;

	boot_end(boot);
	if (sweeper->trial.job) {
		end_last_step(sweeper);
	} else if (!sweeper->trial.spent) {
		end_stretch(sweeper, false);
		note_status(sweeper, interrupted ? 0 : boot->status);
	}
	note_status(sweeper, boot->no_room);
	if (sweeper->turn)
		save_whole(sweeper);
	note_status(sweeper, results_add_console(sweeper->sweep->results, boot->files.console));
	sweeper_free(sweeper);
}

/* Return NULL on an error. */
struct sweeper *sweeper_start(struct sweep *sweep, long slot)
{
	struct sweeper *sweeper = xcalloc(1, sizeof(*sweeper));

	*sweeper = (struct sweeper){ sweep, ++sweep->nr_guests, *sweep->job, .log = -1 };
	if (!boot_start(&sweeper->boot, &sweeper->job, sweep->initramfs, slot) &&
	    !send_output_to(sweeper, NULL))
		return sweeper;
	sweeper_free(sweeper);
	return NULL;
}
