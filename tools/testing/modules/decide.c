// SPDX-License-Identifier: GPL-2.0
/* One decision. Writing "101" to the parameter "vector" makes it with a and c true. */
#include <linux/module.h>

static bool outcome;
module_param(outcome, bool, 0444);

static void decide(bool a, bool b, bool c)
{
	outcome = a && (b || c);
}

static int set_vector(const char *text, const struct kernel_param *param)
{
	unsigned int bits;
	int err = kstrtouint(text, 2, &bits);

	if (!err)
		decide(bits & 4, bits & 2, bits & 1);
	return err;
}

static const struct kernel_param_ops vector_ops = { .set = set_vector };
module_param_cb(vector, &vector_ops, NULL, 0200);

static void __exit decide_exit(void)
{
}
module_exit(decide_exit);

MODULE_DESCRIPTION("kerncov test: one decision");
MODULE_LICENSE("GPL");
