// SPDX-License-Identifier: GPL-2.0
/* Calls hit() as often as the parameter "calls" says. */
#include <linux/module.h>

#include "hit.h"

static unsigned int calls;
static bool loaded;

static void call_all(void)
{
	for (unsigned int i = 0; i < calls; i++)
		hit();
}

static int set_calls(const char *text, const struct kernel_param *param)
{
	int err = kstrtouint(text, 10, &calls);

	if (err || !loaded)
		return err;
	call_all();
	return 0;
}

static const struct kernel_param_ops calls_ops = { .set = set_calls };
module_param_cb(calls, &calls_ops, NULL, 0200);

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
