// SPDX-License-Identifier: GPL-2.0
/* /dev/rpn, a calculator: write an expression, and read its value. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "eval.h"

static long last_result;

static ssize_t rpn_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	char text[128];
	long result;
	int err;

	if (len >= sizeof(text))
		return -E2BIG;
	if (copy_from_user(text, from, len))
		return -EFAULT;
	text[len] = '\0';

	err = rpn_eval(text, &result);
	if (err)
		return err;
	WRITE_ONCE(last_result, result);
	return len;
}

static ssize_t rpn_read(struct file *file, char __user *to, size_t len, loff_t *pos)
{
	char text[24];
	int size = scnprintf(text, sizeof(text), "%ld\n", READ_ONCE(last_result));

	return simple_read_from_buffer(to, len, pos, text, size);
}

static const struct file_operations rpn_fops = {
	.owner = THIS_MODULE,
	.read = rpn_read,
	.write = rpn_write,
};

static struct miscdevice rpn_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "rpn",
	.fops = &rpn_fops,
};

static int __init rpn_init(void)
{
	return misc_register(&rpn_device);
}
module_init(rpn_init);

static void __exit rpn_exit(void)
{
	misc_deregister(&rpn_device);
}
module_exit(rpn_exit);

MODULE_DESCRIPTION("kerncov's sample driver");
MODULE_LICENSE("GPL");
