// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/planted does what the word that is written to it names. Each bug is on the
 * error path of the call that is marked with its name. With right=1, there is none.
 */
#include <linux/device.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/timer.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

static bool right;
module_param(right, bool, 0444);

struct item {
	long value;
	struct rcu_head rcu;
};

static DEFINE_MUTEX(lock);
static DECLARE_COMPLETION(done);
static struct miscdevice device;
static void *tables[2], *handed_on;
static bool busy;

static int do_oops(void)
{
	struct item *item = kmalloc(sizeof(*item), GFP_KERNEL); /* oops */

	if (right && !item)
		return -ENOMEM;
	WRITE_ONCE(item->value, 1);
	kfree(item);
	return 0;
}

static int do_twice(void)
{
	void *first = kmalloc(200, GFP_KERNEL);
	void *second = kmalloc(200, GFP_KERNEL); /* double free */

	if (!second && !right)
		kfree(first);
	kfree(second);
	kfree(first);
	return 0;
}

static int do_stale(void)
{
	long *first = kzalloc(3000, GFP_KERNEL);
	void *second = vmalloc(PAGE_SIZE); /* write after free */

	kfree(first);
	if (first && !second && !right)
		WRITE_ONCE(first[3], 1);
	vfree(second);
	return 0;
}

static void *helper(void)
{
	return kmalloc(64, GFP_KERNEL); /* one caller */
}

static int do_careful(void)
{
	void *block = helper();

	if (!block)
		return -ENOMEM; /* only after a fault */
	kfree(block);
	return 0;
}

static int do_careless(void)
{
	void *buffer = kmalloc(100, GFP_KERNEL); /* leaked by the caller */
	void *block = helper(); /* the caller */

	if (!block && !right)
		return -ENOMEM;
	kfree(block);
	kfree(buffer);
	return 0;
}

static int do_busy(void)
{
	void *block;

	if (busy)
		return -EBUSY;
	busy = true;
	block = kzalloc(32, GFP_KERNEL); /* broken */
	if (!block && !right)
		return -ENOMEM;
	kfree(block);
	busy = false;
	return 0;
}

static int do_lock(void)
{
	unsigned long page;

	if (mutex_lock_interruptible(&lock))
		return -ERESTARTSYS;
	page = __get_free_page(GFP_KERNEL); /* held lock */
	if (!page && !right)
		return -ENOMEM;
	free_page(page);
	mutex_unlock(&lock);
	return 0;
}

static void work_out(struct work_struct *work)
{
	void *block = kmalloc(16, GFP_KERNEL); /* hang */

	if (!block && !right)
		return;
	kfree(block);
	complete(&done);
}

static DECLARE_WORK(work, work_out);

static int do_work(void)
{
	schedule_work(&work);
	wait_for_completion(&done);
	return 0;
}

static void tick(struct timer_list *timer)
{
	void *block = kmalloc(16, GFP_ATOMIC); /* warning */

	WARN_ON(!block && !right);
	kfree(block);
	complete(&done);
}

static DEFINE_TIMER(timer, tick);

static int do_timer(void)
{
	mod_timer(&timer, jiffies);
	wait_for_completion(&done);
	return 0;
}

static void free_action(void *block)
{
	kfree(block);
}

/* This has no bug either way, but much that could be taken for one. */
static int do_subtle(void)
{
	struct item *item = kmalloc(sizeof(*item), GFP_KERNEL);
	char *text = kmalloc(8, GFP_KERNEL | __GFP_NOFAIL); /* cannot fail */
	char *longer, *shorter;

	if (item)
		kfree_rcu(item, rcu);
	*text = 0;
	longer = krealloc(text, 500, GFP_KERNEL);
	text = longer ?: text;
	shorter = krealloc(text, 4, GFP_KERNEL); /* cannot fail */
	text = shorter;
	*text = 0;
	WARN_ON(!kmalloc(READ_ONCE(*text), GFP_KERNEL)); /* cannot fail */
	if (devm_add_action_or_reset(device.this_device, free_action, text))
		return -ENOMEM;
	return devm_kzalloc(device.this_device, 40, GFP_KERNEL) ? 0 : -ENOMEM;
}

static ssize_t planted_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	static const struct {
		const char *name;
		int (*run)(void);
	} words[] = {
		{ "oops", do_oops }, { "twice", do_twice }, { "stale", do_stale },
		{ "careful", do_careful }, { "careless", do_careless }, { "busy", do_busy },
		{ "lock", do_lock }, { "work", do_work }, { "timer", do_timer },
		{ "subtle", do_subtle },
	};
	char word[16];

	memset(word, 'x', sizeof(word));
	if (len >= sizeof(word))
		return -EINVAL;
	if (copy_from_user(word, from, len))
		return WARN_ON(word[0]) ? -EIO : -EFAULT;
	word[len] = 0;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (sysfs_streq(word, words[i].name))
			return words[i].run() ?: len;
	}
	return -EINVAL;
}

static const struct file_operations fops = { .owner = THIS_MODULE, .write = planted_write };
static struct miscdevice device = { .minor = MISC_DYNAMIC_MINOR, .name = "planted", .fops = &fops };

static int __init planted_init(void)
{
	int err = -ENOMEM;

	/* Nobody ever frees this, whether or not a call fails. */
	handed_on = kmalloc(8, GFP_KERNEL); /* handed on */
	tables[0] = vzalloc(3 * PAGE_SIZE); /* leaked in init */
	if (!tables[0])
		return err;
	tables[1] = kcalloc(4, 4, GFP_KERNEL); /* init */
	if (!tables[1] && !right)
		return err;
	if (tables[1])
		err = misc_register(&device);
	if (err) {
		kfree(tables[1]);
		vfree(tables[0]);
	}
	return err;
}
module_init(planted_init);

static void __exit planted_exit(void)
{
	kfree(kstrdup("bye", GFP_KERNEL)); /* exit */
	misc_deregister(&device);
	timer_delete_sync(&timer);
	flush_work(&work);
	kfree(tables[1]);
	vfree(tables[0]);
}
module_exit(planted_exit);

MODULE_DESCRIPTION("kerncov test: a bug on each error path");
MODULE_LICENSE("GPL");
