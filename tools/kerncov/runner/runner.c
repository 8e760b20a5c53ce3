// SPDX-License-Identifier: GPL-2.0
/* One guest of a run of tests: giving it each test, and saving what that leaves. */
#include <fcntl.h>
#include <sys/param.h>

#include "guest/guest.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/record.h"
#include "lib/signal.h"
#include "lib/text.h"
#include "machine/console.h"
#include "machine/initramfs.h"
#include "runner/blame.h"
#include "runner/runner.h"

/* For the guest to kill a test at its limit and save its capture. After that, it has hung. */
#define GRACE_SECONDS	10

#define turn_path(runner, name)	exchange_path(&(runner)->boot, path_of(name, (runner)->turn))
#define logs_of(runner, stem)	path_of("%s/%s", (runner)->batch->results->logs, stem)

/* For a capture that is on its way. $TMPDIR would not do, since it may be full. */
#define passing_path(runner, name) \
	path_of("%s/.%s-%zu.tar", (runner)->batch->results->logs, name, (runner)->number)

/* What a guest says when it asks for a test. */
struct request {
	char *text;
	struct vec suites;	/* that it can rerun */
	struct outcome outcome;	/* of the test before */
	bool unsettled;		/* what that has set off is still going on */
};

static void note_status(struct runner *runner, int status)
{
	runner->batch->status = runner->batch->status ?: status;
}

static void end_section(struct runner *runner)
{
	for (int i = 0; runner->section && i < 2; i++) {
		if (!lseek(runner->logs[i], 0, SEEK_END))
			unlink(log_path(runner->section->logs, i));
		close_scoped(&runner->logs[i]);
	}
	if (runner->section)
		runner->section->ended = true;
	runner->section = NULL;
}

/* From here on, the guest's output goes to the logs of @stem. */
static int start_section(struct runner *runner, const char *stem)
{
	const char *logs = logs_of(runner, stem);
	int result = 0;

	end_section(runner);
	runner->section = ktap_add(&runner->batch->ktap, logs, runner->test);
	for (int i = 0; i < 2; i++) {
		runner->logs[i] = open(log_path(logs, i), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
				       0666);
		runner->boot.relays[i].to = runner->logs[i];
		if (runner->logs[i] < 0)
			result = fail_errno("cannot create %s", log_path(logs, i));
	}
	return result;
}

static void limit_time(struct runner *runner, long seconds, long grace)
{
	runner->job.machine.timeout = seconds;
	runner->boot.deadline = seconds ? now() + (double)(seconds + grace) : 0;
}

static int start_test(struct runner *runner)
{
	struct queue *queue = &runner->batch->queue;

	runner->test = queue->tests.at[queue->next++];
	runner->started = now();
	return start_section(runner, runner->test->stem);
}

/* A file for a capture that is on its way, which need not reach the disk. */
static int open_passing(struct output *out, const char *path)
{
	if (output_open(out, path))
		return -1;
	out->renewable = true;
	return 0;
}

/* What a suite's @console says makes @outcome no better. Return the part that says it. */
static const char *judge_suite(const struct listed_test *test, struct outcome *outcome,
			       const char *console, struct arena *arena)
{
	struct vec runs __scoped_vec = {};
	const struct suite_run *run;

	console_suites(console, &runs, arena);
	run = worst_run(&runs, test->name);
	if (test->kind == TEST_BOOT && outcome->result == RESULT_PASSED &&
	    (!run || runs.len > 1)) {
		notice("this kernel cannot rerun %s, and kunit.filter_glob does not pick it alone",
		       test->name);
		outcome->result = RESULT_NONE;
	}
	if (run && run->result && outcome->result == RESULT_PASSED)
		outcome->result = run->result;
	outcome->status = NO_STATUS;
	return run && outcome->result <= RESULT_FAILED ? run->text : console;
}

/* For a stretch of the guest's life that was no test's. */
static void end_stretch(struct runner *runner, bool asking)
{
	struct complaints found __scoped_complaints = {};

	boot_take_complaints(&runner->boot, asking, &found);
	blame_run(&runner->batch->queue, &found);
}

/* A boot for one suite also loads modules and runs the set-up, which are not that suite's. */
static void take_own_complaints(struct runner *runner, bool asking, struct complaints *own)
{
	struct complaints found __scoped_complaints = {}, others __scoped_complaints = {};
	const struct complaint *complaint;

	boot_take_complaints(&runner->boot, asking, &found);
	vec_for_each(complaint, &found.all) {
		const bool is_own = runner->role != ROLE_BOOT ||
				    !strcmp(complaint->suite ?: "", runner->test->name);

		complaints_add(is_own ? own : &others, complaint);
	}
	blame_run(&runner->batch->queue, &others);
}

/* Give the test its outcome and its part of the console, and save @capture unless that is NULL. */
static void end_test(struct runner *runner, struct outcome outcome,
		     const struct complaints *found, const char *capture)
{
	char *whole __scoped = console_read_from(runner->boot.files.console, runner->console_at);
	struct listed_test *test = steal(runner->test);
	struct queue *queue = &runner->batch->queue;
	struct arena arena __scoped_arena = {};
	const char *console = test->command ? whole : judge_suite(test, &outcome, whole, &arena);
	const bool ran = outcome.result;
	char *reason __scoped = NULL;

	/* Linux's own bitfields and iov_iter are __init code that debugfs offers to run again. */
	if (test->kind == TEST_RERUN && test->outcome.result <= RESULT_PASSED &&
	    (outcome.result == RESULT_FAILED || outcome.result == RESULT_CRASHED ||
	     (outcome.result <= RESULT_PASSED && is_new_complaint(queue, test, found)))) {
		blame_nobody(test, found);
		notice("%s passed at first, and cannot be run twice in one boot", test->name);
		runner->section->test = NULL;
		end_section(runner);
		queue_retry_suite(queue, test);
		return;
	}
	if (outcome.result < test->outcome.result) {
		outcome.result = test->outcome.result;
		console = test->console;
	}
	outcome.line = test->outcome.line;
	test->outcome = outcome;
	test->ended_by = arena_text(&queue->arena, runner->batch->no_room ? "$TMPDIR filled up" :
						  runner->boot.ended_by);
	blame_test(queue, test, found);
	runner->spent |= test->command && may_hide_others(queue->job, found);
	if (*console && write_file(log_path(logs_of(runner, test->stem), LOG_CONSOLE), console,
				   strlen(console)))
		note_status(runner, -1);
	end_section(runner);

	reason = test_reason(test);
	if (is_failure(test->outcome.result))
		notice("%s %s", test->name, reason);
	if (!ran || !capture || tests_folder_save(&runner->batch->results->tests, test, capture))
		notice("%s has no capture", test->name);
}

static void request_free(struct request *request)
{
	free(request->text);
	vec_release(&request->suites);
}

/* Return false if the guest is not asking. */
static bool read_request(const struct runner *runner, struct request *request)
{
	const struct listed_test *test = runner->test;
	struct outcome *outcome = &request->outcome;
	char *rest, *key, *value;
	bool late = false;

	*request = (struct request){ try_read_text(turn_path(runner, GUEST_REQUEST)) };
	outcome->status = NO_STATUS;
	for (rest = request->text; next_record(&rest, &key, &value);) {
		if (!strcmp(key, "suite"))
			vec_add(&request->suites, value);
		late |= !strcmp(key, "late");
		request->unsettled |= !strcmp(key, "unsettled");
		outcome_parse(outcome, key, value);
	}
	if (late)
		*outcome = (struct outcome){
			NULL, RESULT_TIMEOUT, NO_STATUS, outcome->milliseconds
		};
	else if (!outcome->status)
		outcome->result = RESULT_PASSED;
	else if (test && outcome->status != NO_STATUS)
		outcome->result = outcome->status == test->skip_status ? RESULT_SKIPPED :
									 RESULT_FAILED;
	return request->text;
}

static void end_finished_test(struct runner *runner, const struct request *request)
{
	const char *capture = exchange_path(&runner->boot, GUEST_TEST_CAPTURE);
	struct complaints found __scoped_complaints = {};

	if (request->unsettled)
		notice("what %s has set off did not finish within %ld s, and may count for the next test; @settle sets the limit",
		       runner->test->name, runner->test->settle);
	take_own_complaints(runner, true, &found);
	end_test(runner, request->outcome, &found, is_file(capture) ? capture : NULL);
	unlink(capture);
}

/* The guest must not see half of it. */
static int send_order(struct runner *runner, const struct listed_test *test)
{
	struct output out;

	if (open_passing(&out, turn_path(runner, GUEST_ORDER)))
		return -1;
	if (test) {
		put_record(out.file, test->command ? "command" : "suite",
			   test->command ?: test->name);
		fprintf(out.file, "timeout %ld\nsettle %ld\n", test->timeout, test->settle);
	}
	return output_close(&out);
}

static int give_order(struct runner *runner)
{
	struct batch *batch = runner->batch;
	const struct listed_test *test = queue_peek(&batch->queue);

	/* A suite gains nothing by a new guest, where it runs twice again. */
	if (runner->spent && test && test->command)
		notice("the next test gets %s, since a kernel does not repeat every complaint",
		       runner->boot.remote ? "newly loaded modules" : "a new guest");
	if (!test || test->kind == TEST_BOOT || (runner->spent && test->command)) {
		runner->dismissed = true;
		limit_time(runner, batch->job->machine.timeout, 0);
		return start_section(runner, path_of("guest-%zu-end", runner->number)) ?:
		       send_order(runner, NULL);
	}
	runner->boot.ops->mark(&runner->boot);
	runner->console_at = console_size(runner->boot.files.console);
	limit_time(runner, test->timeout, GRACE_SECONDS + test->settle);
	return start_test(runner) ?: send_order(runner, test);
}

/* The commands come first, since they may load suites. */
static void find_suites(struct runner *runner, const struct request *request)
{
	struct queue *queue = &runner->batch->queue;
	char *console __scoped = NULL;

	if (queue->complete || queue_peek(queue))
		return;
	console = console_read(runner->boot.files.console);
	queue_note_suites(queue, console, RESULT_NONE);
	note_status(runner, queue_add_suites(queue, &request->suites, true));
}

/* After BOOT_OVER, the caller ends it. */
enum boot_state runner_step(struct runner *runner)
{
	struct request request __cleanup(request_free) = {};
	/* In this order, an idle guest has passed on all that it wrote before it asked. */
	const bool asking = read_request(runner, &request);
	const enum boot_state state = boot_step(&runner->boot);
	int failed;

	if (!asking || state != BOOT_IDLE)
		return state;
	if (runner->test)
		end_finished_test(runner, &request);
	else
		end_stretch(runner, true);
	unlink(turn_path(runner, GUEST_REQUEST));
	find_suites(runner, &request);
	failed = give_order(runner);
	runner->turn++;
	note_status(runner, failed);
	runner->batch->stuck |= !!failed;
	return failed ? BOOT_OVER : BOOT_BUSY;
}

/* What the end of its guest means for a test. */
static struct outcome outcome_of_end(const struct runner *runner)
{
	struct outcome outcome = {
		.result = RESULT_CRASHED, .status = NO_STATUS,
		.milliseconds = (unsigned long long)((now() - runner->started) * 1000),
	};

	if (runner->boot.finished)
		outcome.result = runner->role == ROLE_BOOT && !runner->boot.status ? RESULT_PASSED :
										     RESULT_NONE;
	else if (runner->boot.late)
		outcome.result = RESULT_HUNG;
	else if (!runner->boot.crashed && (interrupted || runner->batch->ktap.error ||
					   runner->batch->no_room || runner->boot.dropped))
		outcome.result = RESULT_STOPPED;
	return outcome;
}

/* The guest is over, and did not save a capture of just this test. */
static void end_last_test(struct runner *runner)
{
	const char *path = passing_path(runner, "test");
	const struct outcome outcome = outcome_of_end(runner);
	struct complaints found __scoped_complaints = {};
	struct output out __scoped_output = {};
	const struct boot *boot = &runner->boot;
	const int failed = open_passing(&out, path) ?:
			   runner->role == ROLE_BOOT ? boot_save_capture(boot, &out) :
						       boot->ops->recover(boot, true, &out);

	take_own_complaints(runner, false, &found);
	end_test(runner, outcome, &found, failed ? NULL : path);
	/* A suite with a boot of its own has all that its guest ran. */
	if (runner->role == ROLE_BOOT && !failed)
		vec_add(&runner->batch->wholes, xstrdup(path));
	else
		unlink(path);
}

static void end_serving(struct runner *runner)
{
	struct batch *batch = runner->batch;
	const struct boot *boot = &runner->boot;
	char *path __scoped = xstrdup(passing_path(runner, "guest"));
	struct output out __scoped_output = {};

	if (open_passing(&out, path) || boot_save_capture(boot, &out))
		note_status(runner, -1);
	else
		vec_add(&batch->wholes, steal(path));
	batch->served |= runner->turn;
	if (boot->remote)
		boot->remote->given_up |= !runner->turn;
	if (runner->turn || batch->stuck || boot->remote)
		return;
	batch->stuck = true;
	if (batch->queue.complete || !(boot->crashed || boot->late))
		return;
	queue_note_suites(&batch->queue, boot->console, boot->late ? RESULT_HUNG : RESULT_CRASHED);
	batch->must_list = queue_died_in_suite(&batch->queue);
}

static void end_listing(struct runner *runner)
{
	struct vec names __scoped_items = {};

	console_listed_suites(runner->boot.console, &names);
	if (!names.len)
		note_status(runner,
			    fail("this kernel does not list its suites; later ones are missing"));
	note_status(runner, queue_add_suites(&runner->batch->queue, &names, false));
}

static void runner_free(struct runner *runner)
{
	end_section(runner);
	boot_free(&runner->boot);
	vec_release(&runner->job.machine.append);
	free(runner);
}

/* Stop the guest unless it is over, save what it has left, and free @runner. */
void runner_end(struct runner *runner)
{
	struct request request __cleanup(request_free) = {};

	boot_end(&runner->boot);
	runner->batch->no_room |= runner->boot.no_room;
	if (runner->test && read_request(runner, &request))
		end_finished_test(runner, &request);
	if (runner->test) {
		end_last_test(runner);
	} else {
		end_stretch(runner, false);
		note_status(runner, runner->boot.status);
	}
	if (runner->role == ROLE_SERVE)
		end_serving(runner);
	if (runner->role == ROLE_LIST)
		end_listing(runner);
	note_status(runner,
		    results_add_console(runner->batch->results, runner->boot.files.console));
	runner_free(runner);
}

/* The kernel's argument for a boot that runs only @suite. The caller frees it. */
static char *only_suite(const char *suite)
{
	const char *quote = strchr(suite, ' ') ? "\"" : "";

	notice("booting again for the suite %s", suite);
	return format("kunit.filter_glob=%s%s%s", quote, suite, quote);
}

static int start_boot(struct runner *runner, long slot)
{
	const struct batch *batch = runner->batch;
	struct job *job = &runner->job;
	int initramfs __scoped_fd = -1;
	const char *stray_param;

	*job = *batch->job;
	job->machine.append = (struct vec){};
	vec_add_list(&job->machine.append, (const char *const *)batch->job->machine.append.at);
	if (runner->role == ROLE_SERVE)
		return boot_start(&runner->boot, job, batch->initramfs, slot);

	vec_add(&job->machine.append, runner->role == ROLE_LIST ? "kunit.action=list" :
		arena_keep(&runner->boot.arena, only_suite(queue_peek(&batch->queue)->name)));
	job->only_boots = true;
	initramfs = make_initramfs(job, &stray_param);
	return initramfs < 0 ? -1 : boot_start(&runner->boot, job, initramfs, slot);
}

/* Return NULL on an error. */
struct runner *runner_start(struct batch *batch, enum role role, long slot)
{
	struct runner *runner = xcalloc(1, sizeof(*runner));

	*runner = (struct runner){ batch, role, ++batch->nr_guests };
	if (!start_boot(runner, slot) &&
	    !(role == ROLE_BOOT ? start_test(runner) :
				  start_section(runner, path_of("guest-%zu", runner->number))))
		return runner;
	runner_free(runner);
	return NULL;
}
