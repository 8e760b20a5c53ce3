// SPDX-License-Identifier: GPL-2.0
/* An init that fails, with one tiny and one large function. A comment gives a line's count. */
#include <linux/module.h>

static int sum;

static void __init tiny(void)
{
	sum++;				/* runs 3 */
}

static int __init failing_init(void)
{
	pr_info("failing: attempt\n");	/* runs 1 */
	for (int i = 0; i < 30; i++) {
		if (i % 2)		/* runs 30 */
			sum += 2;	/* runs 15 */
		if (i % 3 == 0)
			sum += 3;	/* runs 10 */
		if (i % 5 == 0)
			sum += 5;	/* runs 6 */
		if (i % 10 == 0)
			tiny();		/* runs 3 */
		if (i > 40)
			sum = 0;	/* runs 0 */
	}
	if (!sum)
		return 0;		/* runs 0 */
	sum = 0;			/* runs 1 */
	return -ENODEV;			/* runs 1 */
}
module_init(failing_init);

MODULE_DESCRIPTION("kerncov test: fails to load");
MODULE_LICENSE("GPL");
