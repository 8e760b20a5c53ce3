// SPDX-License-Identifier: GPL-2.0
/*
 * kerncov/snapshot.tar: all data as one capture, fixed when the file is opened.
 *
 * A reader that also opens it for writing claims the counts that it sees. Once
 * it has stored them, a write takes exactly those away, so nothing that ran in
 * between is lost. Closing without a write takes nothing. There is one claim
 * at a time, or two collectors would both store the same counts.
 */
#include <linux/debugfs.h>
#include <linux/kerncov_capture.h>
#include <linux/slab.h>
#include <linux/uio.h>
#include <linux/utsname.h>
#include <linux/uuid.h>

#include "core.h"

/**
 * struct snapshot - an open file
 * @ar: the capture; constant after the open
 * @read_all: a read has reached the end
 */
struct snapshot {
	struct kerncov_archive ar;
	bool read_all;
};

/* All protected by kerncov_lock. */
static struct dentry *snapshot_dentry;
static const struct snapshot *claimant;
static unsigned long generation;	/* resets so far */
static uuid_t boot_id;			/* drawn at first use: boot is short of entropy */

static void add_escaped(struct kerncov_buf *buf, const char *text)
{
	while (*text) {
		size_t plain = 0;
		char octal[5];

		while (!capture_escapes(text[plain]))
			plain++;
		kerncov_buf_add(buf, text, plain);
		text += plain;
		if (*text)
			kerncov_buf_add(buf, octal, sprintf(octal, "\\%03o", (u8)*text++));
	}
}

/**
 * kerncov_manifest_add() - append the line "@key [@id ]@prefix@text"
 * @ar: the capture
 * @key: the first word
 * @id: a build ID, or NULL
 * @prefix: text that needs no escaping
 * @text: any text
 */
void kerncov_manifest_add(struct kerncov_archive *ar, const char *key, const char *id,
			  const char *prefix, const char *text)
{
	struct kerncov_buf *buf = &ar->manifest;

	kerncov_buf_add(buf, key, strlen(key));
	kerncov_buf_add(buf, " ", 1);
	if (id) {
		kerncov_buf_add(buf, id, strlen(id));
		kerncov_buf_add(buf, " ", 1);
	}
	kerncov_buf_add(buf, prefix, strlen(prefix));
	add_escaped(buf, text);
	kerncov_buf_add(buf, "\n", 1);
}

static void describe(struct kerncov_archive *ar)
{
	struct kerncov_binary *binary;
	char text[UUID_STRING_LEN + 1];
	bool partial = false;

	kerncov_manifest_add(ar, "format", NULL, "", CAPTURE_VERSION);
	kerncov_manifest_add(ar, "release", NULL, "", init_utsname()->release);
	kerncov_manifest_add(ar, "compiler", NULL, "", __VERSION__);
	snprintf(text, sizeof(text), "%pU", &boot_id);
	kerncov_manifest_add(ar, "boot", NULL, "", text);
	snprintf(text, sizeof(text), "%lu", generation);
	kerncov_manifest_add(ar, "generation", NULL, "", text);
	kerncov_manifest_add(ar, "runs", NULL, "", "1");

	list_for_each_entry(binary, &kerncov_binaries, list) {
		const char *id = binary->id[0] ? binary->id : "-";

		/* A loaded binary goes on lacking its dropped units. */
		if (ar->claim)
			binary->lost_claimed = binary->loaded ? 0 : binary->lost;
		if (binary->lost || kerncov_has_data(binary))
			kerncov_manifest_add(ar, "binary", id, "", binary->name);
		if (binary->lost) {
			snprintf(text, sizeof(text), "%u", binary->lost);
			kerncov_manifest_add(ar, "lost", id, "", text);
			partial = true;
		}
	}
	kerncov_manifest_add(ar, "partial", NULL, "", partial ? "1" : "0");
	kerncov_manifest_add(ar, "recovered", NULL, "", "0");
}

static int write_archive(struct kerncov_archive *ar, bool dry)
{
	const size_t mark_len = sizeof(CAPTURE_MARK_TEXT) - 1;
	const struct kerncov_format *format;
	void *data;

	lockdep_assert_held(&kerncov_lock);

	kerncov_buf_init(&ar->tar, dry);
	kerncov_buf_init(&ar->manifest, dry);

	data = kerncov_tar_file(&ar->tar, "", CAPTURE_MARK, mark_len);
	if (data)
		memcpy(data, CAPTURE_MARK_TEXT, mark_len);
	describe(ar);
	for_each_format(format)
		format->archive(ar);

	data = kerncov_tar_file(&ar->tar, "", CAPTURE_MANIFEST, ar->manifest.size);
	if (data)
		kerncov_buf_copy(&ar->manifest, data);
	kerncov_buf_free(&ar->manifest);
	kerncov_tar_end(&ar->tar);
	return ar->tar.error ?: ar->manifest.error;
}

/* Keep the size that stat() gives true. Call after units or binaries have changed. */
void kerncov_snapshot_resize(void)
{
	struct kerncov_archive ar = {};

	lockdep_assert_held(&kerncov_lock);

	if (!snapshot_dentry)
		return;
	write_archive(&ar, true);
	i_size_write(d_inode(snapshot_dentry), ar.tar.size);
}

/* Note that counts were taken away, so later captures do not contain earlier ones. */
void kerncov_counts_reset(void)
{
	lockdep_assert_held(&kerncov_lock);

	generation++;
	kerncov_snapshot_resize();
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

static int snapshot_open(struct inode *inode, struct file *file)
{
	struct snapshot *snapshot;
	int err = -EBUSY;

	if (!(file->f_mode & FMODE_READ))
		return -EINVAL;

	snapshot = kzalloc(sizeof(*snapshot), GFP_KERNEL);
	if (!snapshot)
		return -ENOMEM;
	kerncov_buf_init(&snapshot->ar.tar, false);
	snapshot->ar.claim = file->f_mode & FMODE_WRITE;
	file->private_data = snapshot;

	/* This file is removed only at exit, without the lock, so it may take it. */
	mutex_lock(&kerncov_lock);
	if (uuid_is_null(&boot_id))
		uuid_gen(&boot_id);
	if (!snapshot->ar.claim || !claimant) {
		if (snapshot->ar.claim)
			claimant = snapshot;
		err = write_archive(&snapshot->ar, false);
	}
	mutex_unlock(&kerncov_lock);

	if (err)
		snapshot_release(inode, file);
	return err;
}

static ssize_t snapshot_read(struct kiocb *iocb, struct iov_iter *to)
{
	struct snapshot *snapshot = iocb->ki_filp->private_data;
	ssize_t ret = kerncov_buf_read(&snapshot->ar.tar, &iocb->ki_pos, to);

	if (ret > 0 && iocb->ki_pos == snapshot->ar.tar.size)
		WRITE_ONCE(snapshot->read_all, true);
	return ret;
}

static ssize_t snapshot_write(struct kiocb *iocb, struct iov_iter *from)
{
	struct snapshot *snapshot = iocb->ki_filp->private_data;
	size_t len = iov_iter_count(from);

	if (!READ_ONCE(snapshot->read_all))
		return -EINVAL;

	if (mutex_lock_killable(&kerncov_lock))
		return -EINTR;
	if (claimant == snapshot) {
		settle(true);
		kerncov_counts_reset();
	}
	mutex_unlock(&kerncov_lock);

	iov_iter_advance(from, len);
	return len;
}

static loff_t snapshot_llseek(struct file *file, loff_t offset, int whence)
{
	const struct snapshot *snapshot = file->private_data;

	return fixed_size_llseek(file, offset, whence, snapshot->ar.tar.size);
}

static const struct file_operations snapshot_fops = {
	.owner = THIS_MODULE,
	.open = snapshot_open,
	.read_iter = snapshot_read,
	.write_iter = snapshot_write,
	.llseek = snapshot_llseek,
	.release = snapshot_release,
};

int __init kerncov_snapshot_init(struct dentry *dir)
{
	struct dentry *dentry;

	dentry = debugfs_create_file_unsafe("snapshot.tar", 0600, dir, NULL, &snapshot_fops);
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
