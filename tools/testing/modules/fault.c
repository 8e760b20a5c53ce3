// SPDX-License-Identifier: GPL-2.0
/*
 * Fails the n-th allocation that kerncov makes while a module registers, and
 * none of the loader's. Load it after kerncov, whose first notifier has the
 * priority SHRT_MAX: the two here then run just before and just after it.
 */
#include <linux/module.h>
#include <linux/notifier.h>
#include <linux/sched.h>

static unsigned int nth;
module_param(nth, uint, 0644);
MODULE_PARM_DESC(nth, "Which allocation of the next load fails; 0 afterwards if one did");

static int toggle(struct notifier_block *block, unsigned long state, void *mod)
{
#ifdef CONFIG_FAULT_INJECTION
	if (state == MODULE_STATE_COMING)
		swap(current->fail_nth, nth);
#endif
	return NOTIFY_OK;
}

static struct notifier_block before = { .notifier_call = toggle, .priority = SHRT_MAX + 1 };
static struct notifier_block after = { .notifier_call = toggle, .priority = SHRT_MAX };

static int __init fault_init(void)
{
	return register_module_notifier(&before) ?: register_module_notifier(&after);
}
module_init(fault_init);

static void __exit fault_exit(void)
{
	unregister_module_notifier(&after);
	unregister_module_notifier(&before);
}
module_exit(fault_exit);

MODULE_DESCRIPTION("kerncov test: fault injection");
MODULE_LICENSE("GPL");
