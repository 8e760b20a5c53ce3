// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the functions of tally.py, each time in a thread of its own. Where one
 * stops, its thread exits or sleeps for good, or the kernel crashes.
 */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/module.h>

#include "tally-driver.h"

static DECLARE_COMPLETION(over);
static unsigned int run, runs;

static bool crash;
module_param(crash, bool, 0600);
MODULE_PARM_DESC(crash, "Crash where the last run stops");

unsigned int tally_stop(unsigned int s)
{
	if (crash && run == runs - 1)
		panic("as asked");
	if (run % 2)
		kthread_complete_and_exit(&over, 0);
	complete(&over);
	for (;;)
		schedule_timeout_idle(MAX_SCHEDULE_TIMEOUT);
}

static int run_once(void *unused)
{
	tally_run(run);
	kthread_complete_and_exit(&over, 0);
}

static int run_all(const char *text, const struct kernel_param *param)
{
	int err = param_set_uint(text, param);

	for (run = 0; !err && run < runs; run++) {
		err = PTR_ERR_OR_ZERO(kthread_run(run_once, NULL, "tally"));
		if (!err)
			wait_for_completion(&over);
	}
	return err;
}

module_param_call(runs, run_all, NULL, &runs, 0200);
MODULE_PARM_DESC(runs, "Make this many runs");

MODULE_DESCRIPTION("kerncov test: runs generated functions");
MODULE_LICENSE("GPL");
