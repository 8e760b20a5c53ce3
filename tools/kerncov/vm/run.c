// SPDX-License-Identifier: GPL-2.0
/* A whole run: its boot, one more for each KUnit suite that needs it, and saving the results. */
#include <signal.h>

#include "guest/guest.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/record.h"
#include "lib/signal.h"
#include "lib/text.h"
#include "vm/boot.h"
#include "vm/console.h"
#include "vm/initramfs.h"
#include "vm/run.h"

/* Save the capture of a boot in which only @suite ran. Return its status, or -1. */
static int boot_for_suite(const char *suite, const struct job *whole, struct results *results)
{
	const char *quote = strchr(suite, ' ') ? "\"" : "", *stray_param;
	char *filter __scoped = format("kunit.filter_glob=%s%s%s", quote, suite, quote);
	char *file __scoped = test_file_name(results->nr_tests + 1, suite);
	struct vec append __scoped_vec = {}, ran __scoped_items = {};
	struct output out __scoped_output = {};
	struct boot boot __scoped_boot = {};
	int initramfs __scoped_fd = -1;
	struct job job = *whole;

	notice("booting again for the suite %s", suite);
	vec_add_list(&append, (const char *const *)whole->machine.append.at);
	vec_add(&append, filter);
	job.machine.append = append;
	job.tests = (struct vec){};
	job.kunit = false;
	job.name = suite;
	initramfs = make_initramfs(&job, &stray_param);
	if (initramfs < 0 || boot_run(&boot, &job, initramfs, results) ||
	    (interrupted && !boot.finished))
		return -1;

	console_suites(boot.console, &ran);
	if (ran.len != 1 || !vec_has(&ran, suite))
		return fail("%s has no capture: this kernel cannot rerun it, and kunit.filter_glob does not pick it alone",
			    suite);
	if (output_open(&out, path_of("%s/%s", results->tests, file)) ||
	    boot_save_capture(&boot, suite, &out))
		return -1;
	results->nr_tests++;
	return boot.status;
}

/* Give a capture to each suite that the @first boot could not rerun. Return a status, or -1. */
static int finish_suites(const struct job *job, const struct boot *first, struct results *results)
{
	struct vec suites __scoped_items = {}, rerun __scoped_vec = {};
	int status = console_suites(first->console, &suites), failed;
	char *text __scoped = try_read_text(exchange_path(first, GUEST_RERUN));
	char *rest = text, *key, *suite;

	if (!suites.len)
		return fail("no KUnit suite ran; enable some in the kernel, or build a module that has one");
	while (next_record(&rest, &key, &suite))
		vec_add(&rerun, suite);
	vec_for_each(suite, &suites) {
		if (vec_has(&rerun, suite))
			continue;
		failed = interrupted ? fail("%s has no capture", suite) :
				       boot_for_suite(suite, job, results);
		status = status ?: failed;
	}
	return status;
}

static int finish_tests(const struct job *job, const struct boot *boot, struct results *results)
{
	char *current __scoped = try_read_text(exchange_path(boot, GUEST_CURRENT));
	int status = 0;

	if (current && *current)
		notice("the run ended in the test %s, whose counts are only in the whole run's capture",
		       current);
	if (results->nr_tests < job->tests.len)
		status = fail("%zu of the %zu tests have no capture",
			      job->tests.len - results->nr_tests, job->tests.len);
	if (results->failed)
		status = -1;
	if (job->kunit && boot->finished)
		status = finish_suites(job, boot, results) ?: status;
	notice("saved %zu test%s captures in %s", results->nr_tests,
	       results->nr_tests == 1 ? "'s" : "s'", results->tests);
	return status;
}

static int save_console(const struct boot *boot, const char *name)
{
	struct output out;

	if (!name || !is_file(boot->files.console))
		return 0;
	if (output_open(&out, name) || output_copy(&out, boot->files.console))
		return -1;
	if (!boot->finished)
		notice("the whole console is in %s", name);
	return 0;
}

/* Return the exit status, or -1. Whatever ends the guest, a signal too, its counts are saved. */
int run_job(const struct job *job, int initramfs, struct results *results)
{
	struct boot boot __scoped_boot = {};
	int saved, console, tests;

	/* A reader that goes away ends the command, not the tool. */
	signal(SIGPIPE, SIG_IGN);
	signals_defer();
	if (boot_run(&boot, job, initramfs, results))
		return -1;

	saved = boot_save_capture(&boot, job->name, &results->capture);
	if (saved)
		notice("no capture was saved");
	else
		notice("saved %s", results->capture_name);
	console = save_console(&boot, results->console);
	tests = results->tests ? finish_tests(job, &boot, results) : 0;
	return boot.status ?: tests ?: saved ?: console;
}
