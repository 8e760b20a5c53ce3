// SPDX-License-Identifier: GPL-2.0
/*
 * Which trial is next, and what becomes of its verdict.
 *
 * A guest has had many faults, and QEMU has its own accidents. So nothing is a finding
 * until it has happened again, as the first trial of a new guest.
 */
#include <fcntl.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"
#include "machine/console.h"
#include "runner/sweep.h"

#define CONSOLE_LINES	40	/* of a finding, in the KTAP */
#define INJECTION	"kerncov: failing "

#define logs_of(sweep, stem)	path_of("%s/%s", (sweep)->results->logs, stem)

size_t sweep_nr_waiting(const struct sweep *sweep)
{
	const struct queue *queue = sweep->injecting ? &sweep->queue : &sweep->tests;

	return queue->tests.len - queue->next + sweep->suspects.len;
}

static struct fault *next_fault(struct sweep *sweep, bool new_guest)
{
	struct vec *suspects = &sweep->suspects;
	struct fault *fault;

	if (new_guest && suspects->len) {
		fault = suspects->at[0];
		memmove(suspects->at, suspects->at + 1, suspects->len-- * sizeof(*suspects->at));
		return fault;
	}
	if (!queue_peek(&sweep->queue))
		return NULL;
	fault = sweep->faults.chosen.at[sweep->queue.next++];
	fault->section = ktap_add(&sweep->ktap, logs_of(sweep, fault->result.stem), &fault->result);
	return fault;
}

/* Return false if there is none for this guest. */
bool sweep_next_trial(struct sweep *sweep, bool new_guest, struct trial *trial)
{
	*trial = (struct trial){ &sweep->faults, sweep->job };
	if (!sweep->status && sweep->injecting)
		trial->fault = next_fault(sweep, new_guest);
	else if (!sweep->status && queue_peek(&sweep->tests))
		trial->survey = &sweep->faults.surveys[sweep->tests.next++];
	trial->job = trial->fault || trial->survey ? sweep->job : NULL;
	return trial->job;
}

const char *trial_stem(const struct trial *trial)
{
	return trial->fault ? trial->fault->result.stem : trial->survey->test->stem;
}

static void end_survey(struct sweep *sweep, const struct trial *trial, const char *console)
{
	const struct listed_test *test = trial->survey->test;
	char *output __scoped = NULL;

	if (trial->verdict == TRIAL_PASSED)
		return;
	output = console_read(trial_log(sweep, trial));
	fputs(output, stderr);
	if (trial->by_kernel)
		console_show_tail(console);
	notice("%s: with no call made to fail, %s", test->name, trial->text);
	notice("a sweep needs tests that pass by themselves, twice in a row, after the set-up");
	sweep->status = sweep->status ?: test_exit_status(test);
}

static char *replay_of(const struct sweep *sweep, const struct fault *fault)
{
	return format("kerncov run --fault %zu:%s%s", fault->survey->number, fault->key,
		      sweep->job->sweep.replay);
}

static void put_comment(FILE *out, const char *label, const char *text)
{
	char *safe __scoped = printable(text);

	fprintf(out, "# %s%s\n", label, safe);
}

/* What stands above the result of a finding or a skip. */
static int write_details(const struct sweep *sweep, const struct trial *trial, const char *console)
{
	char *replay __scoped = replay_of(sweep, trial->fault);
	const char *logs = trial->fault->section->logs;
	const char *rest = strstr(console, INJECTION) ?: console;
	struct output out __scoped_output = {};

	if (write_file(log_path(logs, LOG_CONSOLE), console, strlen(console)) ||
	    output_open(&out, log_path(logs, LOG_OUT)))
		return -1;
	for (int i = 0; trial->by_kernel && *rest && i < CONSOLE_LINES; i++) {
		char *line __scoped = console_next_line(&rest);

		put_comment(out.file, "| ", line);
	}
	put_comment(out.file, "test: ", trial->fault->survey->test->name);
	put_comment(out.file, "its output: ", trial_log(sweep, trial));
	put_comment(out.file, "replay: ", replay);
	return output_close(&out);
}

static void add_finding(struct sweep *sweep, const struct trial *trial)
{
	struct fault *fault = trial->fault;
	char *replay __scoped = replay_of(sweep, fault);

	fault->result.outcome.result = RESULT_FAILED;
	captures_finding(&sweep->injected, &(struct finding){
		trial->text, fault->result.name, fault->frame->file, fault->frame->line, replay,
	});
}

static void end_fault(struct sweep *sweep, const struct trial *trial, const char *console)
{
	struct fault *fault = trial->fault;
	struct listed_test *result = &fault->result;

	result->outcome.milliseconds += trial->milliseconds;
	if (trial->verdict >= TRIAL_UNSOUND && !fault->suspicion && !sweep->job->sweep.key) {
		fault->suspicion = trial->text;
		fault->was_complaint = trial->by_kernel;
		vec_add(&sweep->suspects, fault);
		return;
	}
	result->reason = trial->text;
	result->outcome.result = trial->verdict == TRIAL_PASSED ? RESULT_PASSED : RESULT_SKIPPED;
	if (trial->verdict == TRIAL_FOUND) {
		add_finding(sweep, trial);
	} else if (fault->was_complaint) {
		result->outcome.result = RESULT_SKIPPED;
		result->reason = arena_format(&sweep->faults.arena, "once, but not in a new guest, %s",
					      fault->suspicion);
	}
	if (result->outcome.result != RESULT_PASSED && write_details(sweep, trial, console))
		sweep->status = -1;
	fault->section->ended = true;
	sweep->nr_done++;
}

/* @console is the trial's part of it. */
void sweep_end_trial(struct sweep *sweep, const struct trial *trial, const char *console)
{
	(trial->fault ? end_fault : end_survey)(sweep, trial, console);
}
