// SPDX-License-Identifier: GPL-2.0
/*
 * Goes on after a write has returned. The parameter "work" queues work that sleeps for that many
 * milliseconds, and "rcu" queues a callback. It needs other modules, in each way that one can.
 */
#include <linux/crc-itu-t.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/workqueue.h>

static struct workqueue_struct *queue;
static struct rcu_head head;
static unsigned int milliseconds;
static u16 sum;

static noinline void worked(void)
{
	sum = crc_itu_t(sum, "work", 4);
}

static void do_work(struct work_struct *unused)
{
	msleep(milliseconds);
	worked();
}

static DECLARE_WORK(work, do_work);

static void called_back(struct rcu_head *unused)
{
	sum++;
}

static int set_work(const char *text, const struct kernel_param *param)
{
	return kstrtouint(text, 10, &milliseconds) ?: queue_work(queue, &work) ? 0 : -EBUSY;
}

static int set_rcu(const char *text, const struct kernel_param *param)
{
	call_rcu(&head, called_back);
	return 0;
}

static const struct kernel_param_ops work_ops = { .set = set_work }, rcu_ops = { .set = set_rcu };
module_param_cb(work, &work_ops, NULL, 0200);
module_param_cb(rcu, &rcu_ops, NULL, 0200);

static int __init linger_init(void)
{
	queue = alloc_workqueue("linger", WQ_UNBOUND, 0);
	return queue ? 0 : -ENOMEM;
}
module_init(linger_init);

static void __exit linger_exit(void)
{
	destroy_workqueue(queue);
	rcu_barrier();
}
module_exit(linger_exit);

MODULE_SOFTDEP("pre: crc7 no-such-module post: crc8");
MODULE_DESCRIPTION("kerncov test: runs after its caller has returned");
MODULE_LICENSE("GPL");
