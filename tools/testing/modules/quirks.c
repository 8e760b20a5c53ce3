// SPDX-License-Identifier: GPL-2.0
/* Code that instrumentation or a change of compiler could break. It loads only if none did. */
#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <linux/string.h>

static DEFINE_PER_CPU(unsigned long, visits);
static unsigned long __percpu *allocated;

static char *text = "fortified";
module_param(text, charp, 0444);

static void visit(void *unused)
{
	for (int i = 0; i <= smp_processor_id(); i++) {
		this_cpu_inc(visits);
		this_cpu_add(*allocated, 10);
	}
}

static __always_inline int helper(int x)
{
	return x > 1 ? x - 1 : 0;
}

static noinstr int uninstrumented(int x)
{
	return helper(x);
}

static int naps;

/* With a task asleep in here, an arc that gcov derives comes out negative. */
static void nap(bool stay)
{
	if (stay)
		schedule_timeout_killable(MAX_SCHEDULE_TIMEOUT);
	if (naps % 2)
		naps += 3;
	else
		naps += 2;
}

static int set_sleep(const char *value, const struct kernel_param *param)
{
	nap(true);
	return 0;
}

static const struct kernel_param_ops sleep_ops = { .set = set_sleep };
module_param_cb(sleep, &sleep_ops, NULL, 0200);

static int set_oops(const char *value, const struct kernel_param *param)
{
	return READ_ONCE(*(int *)param->arg);
}

static const struct kernel_param_ops oops_ops = { .set = set_oops };
module_param_cb(oops, &oops_ops, NULL, 0200);

static int __init quirks_init(void)
{
	int wrong = 0, cpu;
	char copy[64];

	allocated = alloc_percpu(unsigned long);
	if (!allocated)
		return -ENOMEM;
	on_each_cpu(visit, NULL, true);
	for_each_online_cpu(cpu) {
		wrong += per_cpu(visits, cpu) != cpu + 1;
		wrong += *per_cpu_ptr(allocated, cpu) != 10 * (cpu + 1);
	}
	free_percpu(allocated);

	memcpy(copy, text, strnlen(text, sizeof(copy) - 1) + 1);
	wrong += uninstrumented(strnlen(copy, sizeof(copy))) != strlen(text) - 1;
	return wrong ? -EINVAL : 0;
}
module_init(quirks_init);

static void __exit quirks_exit(void)
{
}
module_exit(quirks_exit);

MODULE_DESCRIPTION("kerncov test: per-CPU data, noinstr, sleeping and crashing");
MODULE_LICENSE("GPL");
