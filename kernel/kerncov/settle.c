// SPDX-License-Identifier: GPL-2.0
/*
 * kerncov/settle: a write of some milliseconds waits that long, at most, for the work that is
 * queued and for RCU's callbacks. Then what a test has set off is in its own window.
 *
 * No list of the work queues is exported. But work that is queued has woken a worker, or waits
 * for one that is busy, so there is none once all workers are idle.
 */
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/sched/signal.h>

#include "core.h"

#define MOST_STUBBORN	32
#define NAP_USECS	500

/* Threads that were still busy when a wait ran out, and that later ones pass over. Or 0. */
static pid_t stubborn[MOST_STUBBORN];	/* settle_lock */
static u64 last_weight;			/* settle_lock */
static DEFINE_MUTEX(settle_lock);	/* outside kerncov_lock */

/* A worker that sleeps in its work is busy too. */
static bool is_busy(const struct task_struct *task)
{
	const unsigned int state = READ_ONCE(task->__state);

	if (task->flags & PF_WQ_WORKER)
		return !(state & TASK_NOLOAD);
	return task->flags & PF_KTHREAD && state == TASK_RUNNING;
}

static pid_t *find_stubborn(pid_t pid)
{
	lockdep_assert_held(&settle_lock);

	for (int i = 0; i < MOST_STUBBORN; i++) {
		if (stubborn[i] == pid)
			return &stubborn[i];
	}
	return NULL;
}

/* With @give_up, those that are busy now are stubborn until they are seen idle. */
static bool any_is_busy(bool give_up)
{
	struct task_struct *task;
	bool any = false;

	rcu_read_lock();
	for_each_process(task) {
		pid_t *slot = find_stubborn(task->pid);
		const bool busy = is_busy(task);

		if (slot && !busy)
			*slot = 0;
		if (slot || !busy)
			continue;
		any = true;
		slot = give_up ? find_stubborn(0) : NULL;
		if (slot)
			*slot = task->pid;
	}
	rcu_read_unlock();
	return any;
}

/* It looks twice, since a worker may hand on to one that the first look has passed. */
static int wait_for_workers(unsigned long deadline)
{
	for (int looks = 0; looks < 2; looks++) {
		const bool late = time_after(jiffies, deadline);

		if (!any_is_busy(late))
			continue;
		if (late || signal_pending(current))
			return late ? -ETIMEDOUT : -EINTR;
		usleep_range(NAP_USECS, 2 * NAP_USECS);
		looks = -1;
	}
	return 0;
}

static u64 sum_of(const u64 *counters, unsigned int count)
{
	u64 sum = 0;

	while (count--)
		sum += READ_ONCE(counters[count]);
	return sum;
}

/* Whether measured code may have run since the last call. */
static bool may_have_run(void)
{
	const struct kerncov_binary *binary;
	bool unknown = false;
	u64 weight = 0;

	lockdep_assert_held(&settle_lock);

	mutex_lock(&kerncov_lock);
	list_for_each_entry(binary, &kerncov_binaries, list) {
		const struct kerncov_pieces pieces = kerncov_pieces_of(&binary->desc);

		if (!binary->loaded)
			continue;
		unknown |= kerncov_is_vmlinux(binary) || binary->continuous ||
			   pieces.first == pieces.end;
		if (unknown)
			break;
		for_each_piece(piece, pieces) {
			weight += sum_of(piece->shared, piece->count);
			for_each_copy(cpu, piece)
				weight += sum_of(kerncov_copy(piece, cpu), piece->count);
		}
	}
	mutex_unlock(&kerncov_lock);
	swap(weight, last_weight);
	return unknown || weight != last_weight;
}

static ssize_t settle_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	unsigned int milliseconds;
	unsigned long deadline;
	int err = kstrtouint_from_user(from, len, 10, &milliseconds);

	if (err)
		return err;
	deadline = jiffies + msecs_to_jiffies(milliseconds);
	if (mutex_lock_killable(&settle_lock))
		return -EINTR;
	err = wait_for_workers(deadline);
	/* A grace period takes several ticks. A callback may queue work, or another callback. */
	for (int round = 0; !err && round < 2 && may_have_run(); round++) {
		rcu_barrier();
		err = wait_for_workers(deadline);
	}
	may_have_run();
	mutex_unlock(&settle_lock);
	return err ?: len;
}

static const struct file_operations settle_fops = {
	.owner = THIS_MODULE,
	.read_iter = kerncov_read_nothing,
	.write = settle_write,
	.llseek = noop_llseek,
};

int __init kerncov_settle_init(struct dentry *dir)
{
	return PTR_ERR_OR_ZERO(debugfs_create_file_unsafe("settle", 0600, dir, NULL, &settle_fops));
}
