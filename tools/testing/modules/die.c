// SPDX-License-Identifier: GPL-2.0
/*
 * Ends the kernel, in the way that the parameter "how" says: "panic" or "hang".
 * What is written to "complain" makes it complain, and live on.
 */
#include <linux/delay.h>
#include <linux/irqflags.h>
#include <linux/module.h>
#include <linux/smp.h>

static char *how = "";
module_param(how, charp, 0444);

static int complain(const char *value, const struct kernel_param *param)
{
	if (sysfs_streq(value, "once")) {
		WARN_ONCE(1, "only once\n");
	} else if (sysfs_streq(value, "atomic")) {
		/* When the scheduler complains, it enables preemption itself. */
		preempt_disable();
		msleep(20);
	} else if (sysfs_streq(value, "flood")) {
		for (int i = 0; i < 4000; i++)
			pr_info("die: %200d\n", i);
	} else {
		WARN(1, "%s", value);
	}
	return 0;
}

static const struct kernel_param_ops complain_ops = { .set = complain };
module_param_cb(complain, &complain_ops, NULL, 0200);

static void hang(void *unused)
{
	local_irq_disable();
	for (;;)
		cpu_relax();
}

static int __init die_init(void)
{
	if (!strcmp(how, "panic"))
		panic("as asked");
	if (strcmp(how, "hang"))
		return 0;
	pr_emerg("die: hanging\n");
	smp_call_function(hang, NULL, false);
	hang(NULL);
	return 0;
}
module_init(die_init);

static void __exit die_exit(void)
{
}
module_exit(die_exit);

MODULE_DESCRIPTION("kerncov test: panics, hangs or complains");
MODULE_LICENSE("GPL");
