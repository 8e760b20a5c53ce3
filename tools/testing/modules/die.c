// SPDX-License-Identifier: GPL-2.0
/* Ends the kernel, in the way that the parameter "how" says: "panic" or "hang". */
#include <linux/irqflags.h>
#include <linux/module.h>
#include <linux/smp.h>

static char *how = "";
module_param(how, charp, 0444);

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

MODULE_DESCRIPTION("kerncov test: panics or hangs");
MODULE_LICENSE("GPL");
