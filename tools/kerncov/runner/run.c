// SPDX-License-Identifier: GPL-2.0
/* A whole run: of one command, of tests, or of a sweep. */
#include <signal.h>

#include "lib/signal.h"
#include "machine/boot.h"
#include "runner/batch.h"
#include "runner/blame.h"
#include "runner/run.h"
#include "runner/sweep.h"

static int run_one(const struct job *job, int initramfs, struct results *results)
{
	struct boot boot __scoped_boot = {};
	struct complaints found __scoped_complaints = {};
	int complained, saved, console;

	if (boot_run(&boot, job, initramfs))
		return -1;
	boot_take_complaints(&boot, false, &found);
	complained = blame_command(job, &found);
	saved = boot_save_capture(&boot, &results->capture);
	console = results_add_console(results, boot.files.console);
	saved = results_finish(results, saved, !boot.finished || complained);
	return boot.status ?: complained ?: saved ?: console;
}

/* Return the exit status, or -1. Whatever ends a guest, a signal too, its counts are saved. */
int run_job(const struct job *job, int initramfs, struct results *results)
{
	/* A reader that goes away ends the command, not the tool. */
	signal(SIGPIPE, SIG_IGN);
	signals_defer();
	if (job->sweep.wanted)
		return run_sweep(job, initramfs, results);
	return (job_has_tests(job) ? run_batch : run_one)(job, initramfs, results);
}
