// SPDX-License-Identifier: GPL-2.0
/*
 * The two files that give captures of the running kernel.
 *
 * kerncov/snapshot.tar is all data, fixed when the file is opened.
 * A reader that also opens it for writing claims the counts that it sees. Once
 * it has stored them, a write takes exactly those away, so nothing that ran in
 * between is lost. Closing without a write takes nothing. There is one claim
 * at a time, or two collectors would both store the same counts.
 *
 * kerncov/window is what runs between its opening and the first write to it.
 */
#include <linux/debugfs.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uuid.h>

#include "crash/crash.h"

/**
 * struct snapshot - an open file
 * @ar: the capture; constant once @ready; must be first
 * @ready: set once, under kerncov_lock
 * @read_all: a read has reached the end; set once, under no lock
 */
struct snapshot {
	struct kerncov_archive ar;
	bool ready;
	bool read_all;
};

/* All protected by kerncov_lock. */
static struct dentry *snapshot_dentry;
static size_t snapshot_size;
static const struct snapshot *claimant;
static unsigned long windows;		/* that have ended */
static unsigned long erasures;

/* Pass on what a capture would say to those who must know it without asking. */
static void publish_facts(void)
{
	const struct kerncov_binary *binary;

	lockdep_assert_held(&kerncov_lock);

	kerncov_facts.partial = 0;
	list_for_each_entry(binary, &kerncov_binaries, list)
		kerncov_facts.partial |= !!binary->lost;
	kerncov_crash_update(snapshot_size);
}

/* Keep the size that stat() gives true. Call after any data has come or gone. */
void kerncov_snapshot_resize(void)
{
	struct kerncov_archive ar = {};

	lockdep_assert_held(&kerncov_lock);

	if (!snapshot_dentry)
		return;
	kerncov_capture(&ar, true);
	snapshot_size = ar.tar.size;
	i_size_write(d_inode(snapshot_dentry), snapshot_size);
	publish_facts();
}

/* Note that counts were taken away, so later captures do not contain earlier ones. */
void kerncov_new_generation(void)
{
	lockdep_assert_held(&kerncov_lock);

	kerncov_facts.generation++;
	kerncov_snapshot_resize();
}

/* Note that some counts were discarded, so later captures contain earlier ones only in part. */
void kerncov_note_erasure(void)
{
	lockdep_assert_held(&kerncov_lock);

	erasures++;
	kerncov_snapshot_resize();
}

/* Say what came before a capture of the totals, so that a reader can tell what it contains. */
void kerncov_manifest_history(struct kerncov_archive *ar)
{
	lockdep_assert_held(&kerncov_lock);

	kerncov_manifest_number(ar, "edges", NULL, 2ULL * windows + (claimant && !claimant->ready));
	kerncov_manifest_number(ar, "erasures", NULL, erasures);
}

static void settle(bool take)
{
	const struct kerncov_format *format;
	struct kerncov_binary *binary, *next;

	lockdep_assert_held(&kerncov_lock);

	for_each_format(format)
		format->settle(take);
	list_for_each_entry_safe(binary, next, &kerncov_binaries, list) {
		binary->lost -= take ? binary->lost_claimed : 0;
		binary->lost_claimed = 0;
		kerncov_binary_tidy(binary);
	}
	claimant = NULL;
}

static int snapshot_release(struct inode *inode, struct file *file)
{
	struct snapshot *snapshot = file->private_data;

	if (file->f_mode & FMODE_WRITE) {
		mutex_lock(&kerncov_lock);
		if (claimant == snapshot)
			settle(false);
		/* O_TRUNC may have cleared the size. */
		kerncov_snapshot_resize();
		mutex_unlock(&kerncov_lock);
	}
	kerncov_buf_free(&snapshot->ar.tar);
	kfree(snapshot);
	return 0;
}

/* These files are removed only at exit, without the lock, so their open may take it. */
static int open_locked(struct inode *inode, struct file *file, int (*start)(struct snapshot *))
{
	struct snapshot *snapshot;
	int err = -EBUSY;

	if (!(file->f_mode & FMODE_READ))
		return -EINVAL;

	snapshot = kzalloc(sizeof(*snapshot), GFP_KERNEL);
	if (!snapshot)
		return -ENOMEM;
	kerncov_buf_init(&snapshot->ar.tar, false);
	file->private_data = snapshot;

	mutex_lock(&kerncov_lock);
	/* Not at start-up: a boot is short of entropy. */
	if (!memchr_inv(kerncov_facts.boot, 0, sizeof(kerncov_facts.boot))) {
		generate_random_uuid(kerncov_facts.boot);
		publish_facts();
	}
	if ((file->f_mode & FMODE_WRITE) && !claimant)
		claimant = snapshot;
	if (!(file->f_mode & FMODE_WRITE) || claimant == snapshot)
		err = start(snapshot);
	mutex_unlock(&kerncov_lock);

	if (err)
		snapshot_release(inode, file);
	return err;
}

static int take_snapshot(struct snapshot *snapshot)
{
	snapshot->ar.claim = claimant == snapshot;
	snapshot->ready = true;
	return kerncov_capture(&snapshot->ar, false);
}

static int snapshot_open(struct inode *inode, struct file *file)
{
	return open_locked(inode, file, take_snapshot);
}

static ssize_t snapshot_read(struct kiocb *iocb, struct iov_iter *to)
{
	struct snapshot *snapshot = iocb->ki_filp->private_data;
	ssize_t ret;

	/* Pairs with window_write(). */
	if (!smp_load_acquire(&snapshot->ready))
		return -EINVAL;
	ret = kerncov_read_copy(iocb, to);
	if (ret > 0 && iocb->ki_pos == snapshot->ar.tar.size)
		WRITE_ONCE(snapshot->read_all, true);
	return ret;
}

static ssize_t snapshot_write(struct kiocb *iocb, struct iov_iter *from)
{
	struct snapshot *snapshot = iocb->ki_filp->private_data;

	if (!READ_ONCE(snapshot->read_all))
		return -EINVAL;

	if (mutex_lock_killable(&kerncov_lock))
		return -EINTR;
	if (claimant == snapshot) {
		settle(true);
		kerncov_new_generation();
	}
	mutex_unlock(&kerncov_lock);
	return kerncov_ignore_input(from);
}

static const struct file_operations snapshot_fops = {
	.owner = THIS_MODULE,
	.open = snapshot_open,
	.read_iter = snapshot_read,
	.write_iter = snapshot_write,
	.llseek = kerncov_seek_copy,
	.release = snapshot_release,
};

/* Allocate first, so that the window does not see it. */
static int window_edge(bool end)
{
	const struct kerncov_format *format;

	lockdep_assert_held(&kerncov_lock);

	for_each_format(format) {
		if (format->prepare(end))
			return -ENOMEM;
	}
	/* Tasks that have woken meanwhile would otherwise run first thing in the window. */
	if (!end)
		cond_resched();
	for_each_format(format)
		format->edge(end);
	return 0;
}

/* Opened only for reading, as by "cp -r", the file is empty and starts nothing. */
static int start_window(struct snapshot *window)
{
	window->ready = claimant != window;
	return window->ready ? 0 : window_edge(false);
}

static int window_open(struct inode *inode, struct file *file)
{
	return open_locked(inode, file, start_window);
}

static ssize_t window_write(struct kiocb *iocb, struct iov_iter *from)
{
	struct snapshot *window = iocb->ki_filp->private_data;
	int err = 0;

	if (mutex_lock_killable(&kerncov_lock))
		return -EINTR;
	if (claimant == window) {
		window->ar.window = ++windows;
		err = window_edge(true) ?: kerncov_capture(&window->ar, false);
		settle(false);
		/* Pairs with snapshot_read(). */
		smp_store_release(&window->ready, !err);
	} else if (!window->ready) {
		err = -ENOMEM;
	}
	mutex_unlock(&kerncov_lock);

	return err ?: kerncov_ignore_input(from);
}

static const struct file_operations window_fops = {
	.owner = THIS_MODULE,
	.open = window_open,
	.read_iter = snapshot_read,
	.write_iter = window_write,
	.llseek = kerncov_seek_copy,
	.release = snapshot_release,
};

int __init kerncov_snapshot_init(struct dentry *dir)
{
	struct dentry *dentry;

	dentry = debugfs_create_file_unsafe("window", 0600, dir, NULL, &window_fops);
	if (IS_ERR(dentry))
		return PTR_ERR(dentry);
	/* Lockdown lets only a file with no write bits be read. Root can still write. */
	dentry = debugfs_create_file_unsafe("snapshot.tar", 0400, dir, NULL, &snapshot_fops);
	if (IS_ERR(dentry))
		return PTR_ERR(dentry);

	mutex_lock(&kerncov_lock);
	snapshot_dentry = dentry;
	kerncov_snapshot_resize();
	mutex_unlock(&kerncov_lock);
	return 0;
}

/* Stop using the file, which goes with its folder. */
void kerncov_snapshot_exit(void)
{
	mutex_lock(&kerncov_lock);
	snapshot_dentry = NULL;
	mutex_unlock(&kerncov_lock);
}
