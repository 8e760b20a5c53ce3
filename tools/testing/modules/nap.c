// SPDX-License-Identifier: GPL-2.0
/*
 * A thread that sleeps across both edges of a test's window. The comments give
 * the counts of a window in which "wake" is written to once.
 */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/module.h>

static DECLARE_COMPLETION(asleep);
static DECLARE_COMPLETION(woken);
static unsigned int naps;

/* The waker's window may close as soon as this has completed, so it counts nothing. */
static noinline __no_profile void nap(void)
{
	complete(&asleep);
	wait_for_completion(&woken);
}

static int napper(void *unused)
{
	naps = 1;				/* runs 0 */
	for (;;) {
		nap();				/* runs 1 */
		if (naps > 9)			/* runs 1 */
			break;			/* runs 0 */
		naps++;				/* runs 1 */
	}
	naps = 0;				/* runs 0 */
	return 0;				/* runs 0 */
}

static int wake(const char *text, const struct kernel_param *param)
{
	complete(&woken);			/* runs 1 */
	wait_for_completion(&asleep);		/* runs 1 */
	return 0;				/* runs 1 */
}

module_param_call(wake, wake, NULL, NULL, 0200);

static int __init nap_init(void)
{
	int err = PTR_ERR_OR_ZERO(kthread_run(napper, NULL, "napper"));

	if (!err)
		wait_for_completion(&asleep);
	return err;
}
module_init(nap_init);

MODULE_DESCRIPTION("kerncov test: sleeps across a window's edges");
MODULE_LICENSE("GPL");
