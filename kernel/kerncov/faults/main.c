// SPDX-License-Identifier: GPL-2.0
/* Which call is to fail, and the file "faults" that says so. */
#include <linux/debugfs.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "faults.h"

DEFINE_RAW_SPINLOCK(kerncov_faults_lock);	/* see faults.h */

/* Written under kerncov_lock. Whoever then adds a note or a block does so under RCU. */
int kerncov_faults_on __read_mostly;
EXPORT_SYMBOL(kerncov_faults_on);

/* Written under kerncov_faults_lock, and read with READ_ONCE() to rule a call out. */
static enum { SURVEYING, ARMED, FIRED, FIRED_IN_LOAD } state;
static u64 wanted;	/* a switch's ID, and then a chain's hash */

/* The process that gave the order, which runs the tests. Written while no call can fail. */
static pid_t runner;

static bool is_spared(void)
{
	return in_task() && (is_global_init(current) || task_tgid_nr(current) == READ_ONCE(runner));
}

static bool needs_larger_block(const void *block, size_t size)
{
	return ZERO_OR_NULL_PTR(block) || (!is_vmalloc_addr(block) && ksize(block) < size);
}

static bool can_fail(unsigned int flags, gfp_t gfp, size_t size, unsigned long other)
{
	if (!size || gfp & __GFP_NOFAIL || in_nmi() || is_spared())
		return false;
	if (flags & KERNCOV_IF_NOWAIT && gfpflags_allow_blocking(gfp))
		return false;
	if (flags & KERNCOV_IF_GROWS && !needs_larger_block((const void *)other, size))
		return false;
	if (flags & KERNCOV_IF_NO_PANIC && other & (__force unsigned int)SLAB_PANIC)
		return false;
	if (flags & KERNCOV_IF_WAKEABLE && !(other & (TASK_INTERRUPTIBLE | TASK_WAKEKILL)))
		return false;
	return !(flags & KERNCOV_BY_SIGNAL) || (in_task() && !(current->flags & PF_KTHREAD));
}

/* Only one call fails, however many CPUs come to it at once. */
static bool claim(u64 key)
{
	unsigned long flags;
	bool ours;

	raw_spin_lock_irqsave(&kerncov_faults_lock, flags);
	ours = state == ARMED && wanted == key;
	if (ours)
		WRITE_ONCE(state, kerncov_calls_loading() ? FIRED_IN_LOAD : FIRED);
	raw_spin_unlock_irqrestore(&kerncov_faults_lock, flags);
	return ours;
}

/**
 * kerncov_fault_due() - ask whether a call is to fail
 * @sw: its switch
 * @gfp: its GFP flags, or 0
 * @size: what it asks for, or 1
 * @other: as the flags of @sw say
 *
 * Context: any.
 * Return: 1 if it is, or else 0.
 */
unsigned long kerncov_fault_due(const struct kerncov_switch *sw, unsigned long gfp,
				unsigned long size, unsigned long other)
{
	const bool surveying = READ_ONCE(state) == SURVEYING;
	struct chain chain;
	u64 key;

	if (!surveying && (READ_ONCE(state) != ARMED || upper_32_bits(READ_ONCE(wanted)) != sw->id))
		return 0;
	if (!can_fail(sw->flags, (__force gfp_t)gfp, size, other))
		return 0;
	kerncov_chain_find(&chain);
	if (!chain.len)
		return 0;
	key = (u64)sw->id << 32 | kerncov_chain_hash(&chain);

	rcu_read_lock();
	if (surveying && READ_ONCE(kerncov_faults_on))
		kerncov_note(NOTE_CHAIN, key, &chain);
	rcu_read_unlock();
	if (surveying || !claim(key))
		return 0;

	pr_notice("failing %s() at %s:%u\n", chain.frames[0]->callee,
		  kbasename(chain.frames[0]->function->file), chain.frames[0]->line);
	/* As when a debugger stops the task: no signal is delivered, and the call may restart. */
	if (sw->flags & KERNCOV_BY_SIGNAL)
		set_thread_flag(TIF_SIGPENDING);
	return 1;
}
EXPORT_SYMBOL(kerncov_fault_due);

static int start(bool surveying, u64 key)
{
	int err;

	lockdep_assert_held(&kerncov_lock);

	WRITE_ONCE(kerncov_faults_on, 0);
	synchronize_rcu_expedited();
	err = kerncov_memory_start() ?: kerncov_notes_start();
	if (err)
		return err;
	raw_spin_lock_irq(&kerncov_faults_lock);
	WRITE_ONCE(state, surveying ? SURVEYING : ARMED);
	WRITE_ONCE(wanted, key);
	WRITE_ONCE(runner, task_tgid_nr(current));
	raw_spin_unlock_irq(&kerncov_faults_lock);
	if (surveying)
		kerncov_calls_note_unlisted();
	WRITE_ONCE(kerncov_faults_on, 1);
	return 0;
}

static ssize_t faults_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	char order[sizeof("fail 0123456789abcdef\n")] = {};
	int err = 0;
	u64 key;

	if (len >= sizeof(order))
		return -EINVAL;
	if (copy_from_user(order, from, len))
		return -EFAULT;
	/* Frees may be waiting for a grace period, and some of those for a second. */
	if (sysfs_streq(order, "settle")) {
		rcu_barrier();
		rcu_barrier();
		return len;
	}

	mutex_lock(&kerncov_lock);
	if (sysfs_streq(order, "off"))
		WRITE_ONCE(kerncov_faults_on, 0);
	else if (sysfs_streq(order, "survey"))
		err = start(true, 0);
	else if (str_has_prefix(order, "fail ") && !kstrtou64(order + strlen("fail "), 16, &key))
		err = start(false, key);
	else
		err = -EINVAL;
	mutex_unlock(&kerncov_lock);
	return err ?: len;
}

static int faults_show(struct seq_file *seq, void *unused)
{
	mutex_lock(&kerncov_lock);
	if (READ_ONCE(state) >= FIRED)
		seq_printf(seq, "fired %s\n", READ_ONCE(state) == FIRED ? "live" : "loading");
	kerncov_calls_show(seq);
	kerncov_memory_count(seq);
	kerncov_notes_show(seq);
	mutex_unlock(&kerncov_lock);
	return 0;
}

static int faults_open(struct inode *inode, struct file *file)
{
	return single_open(file, faults_show, NULL);
}

static const struct file_operations faults_fops = {
	.owner = THIS_MODULE,
	.open = faults_open,
	.read = seq_read,
	.write = faults_write,
	.llseek = seq_lseek,
	.release = single_release,
};

int __init kerncov_faults_init(struct dentry *dir)
{
	return PTR_ERR_OR_ZERO(debugfs_create_file("faults", 0600, dir, NULL, &faults_fops));
}

/* The file is gone, and no measured module is loaded. */
void kerncov_faults_exit(void)
{
	kerncov_memory_exit();
	kerncov_notes_exit();
}
