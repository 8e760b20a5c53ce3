// SPDX-License-Identifier: GPL-2.0
/* Calls hit() as often as the parameters "calls", or "race" for two CPUs at once, say. */
#include <linux/module.h>
#include <linux/workqueue.h>

#include "hit.h"

static unsigned int calls;
static atomic_t ready;
static bool loaded;

static void call_all(void)
{
	for (unsigned int i = 0; i < calls; i++)
		hit();
}

static void racer(struct work_struct *work)
{
	atomic_inc(&ready);
	while (atomic_read(&ready) < 2)
		cpu_relax();
	call_all();
}

static void race(void)
{
	static struct work_struct works[2];

	atomic_set(&ready, 0);
	for (int cpu = 0; cpu < 2; cpu++) {
		INIT_WORK(&works[cpu], racer);
		schedule_work_on(cpu, &works[cpu]);
	}
	for (int cpu = 0; cpu < 2; cpu++)
		flush_work(&works[cpu]);
}

static int set_calls(const char *text, const struct kernel_param *param)
{
	int err = kstrtouint(text, 10, &calls);

	if (err || !loaded)
		return err;
	if (param->arg)
		race();
	else
		call_all();
	return 0;
}

static const struct kernel_param_ops calls_ops = { .set = set_calls };
module_param_cb(calls, &calls_ops, NULL, 0200);
module_param_cb(race, &calls_ops, &ready, 0200);

static int __init driver_init_calls(void)
{
	loaded = true;
	call_all();
	return 0;
}
module_init(driver_init_calls);

static void __exit driver_exit(void)
{
	loaded = false;		/* exit */
}
module_exit(driver_exit);

MODULE_DESCRIPTION("kerncov test: calls one function");
MODULE_LICENSE("GPL");
