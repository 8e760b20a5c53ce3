// SPDX-License-Identifier: GPL-2.0
/* kerncov/previous.tar: the region's data from an earlier boot, until a write discards it. */
#include <linux/debugfs.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "region.h"

/**
 * struct previous - an open file; constant after the open
 * @ar: the capture; must be first
 * @nonce: of the boot that it is from
 */
struct previous {
	struct kerncov_archive ar;
	u64 nonce;
};

/* Both protected by kerncov_lock. */
static struct dentry *folder, *dentry;

/* 0 if two blocks have the same file name. */
static int compare_names(const struct region_block *a, const struct region_block *b)
{
	return strcmp(region_path(a), region_path(b)) ?:
	       *region_path(a) ? 0 : strcmp(a->name, b->name);
}

static int compare_blocks(const void *a, const void *b)
{
	const struct region_block *const *x = a, *const *y = b;

	return compare_names(*x, *y) ?: (*x > *y) - (*x < *y);
}

/* Return false if no format knows the blocks. */
static bool recall(struct kerncov_archive *ar, const struct region_block **blocks, size_t count)
{
	const struct kerncov_format *format;

	for (size_t i = 0; i < count; i++)
		kerncov_manifest_add(ar, "binary", blocks[i]->id, "", blocks[i]->name);
	for_each_format(format) {
		if (format->recall(ar, blocks, count))
			return true;
	}
	pr_warn_once("an earlier boot left counts in a format that this runtime is built without\n");
	return false;
}

/* Write a capture of an earlier @boot, or with @dry only measure it. The caller frees @ar->tar. */
int kerncov_previous_write(struct kerncov_archive *ar, const struct kerncov_region *region,
			   const struct region_boot *boot, bool dry)
{
	const size_t most = min(boot->used, region->size) / sizeof(struct region_block);
	const struct region_block **blocks, *block;
	struct kerncov_facts facts = boot->facts;
	bool partial = facts.partial || boot->incomplete || boot->outside;
	size_t count = 0;
	u64 at = 0;

	kerncov_assert_either_lock();

	facts.release[sizeof(facts.release) - 1] = '\0';
	kerncov_capture_start(ar, &facts, dry);
	blocks = kvmalloc_array(most, sizeof(*blocks), GFP_KERNEL | __GFP_NOWARN);
	if (!blocks)
		ar->tar.error = -ENOMEM;
	while (blocks && count < most && (block = kerncov_region_next(region, boot, &at))) {
		if (!block->discarded)
			blocks[count++] = block;
		cond_resched();
	}

	sort(blocks, count, sizeof(*blocks), compare_blocks, NULL);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !compare_names(blocks[first], blocks[end]))
			end++;
		partial |= !recall(ar, blocks + first, end - first);
		cond_resched();
	}
	kvfree(blocks);
	return kerncov_capture_finish(ar, partial || at != boot->used, true);
}

static int previous_release(struct inode *inode, struct file *file)
{
	struct previous *previous = file->private_data;

	kerncov_buf_free(&previous->ar.tar);
	kfree(previous);
	return 0;
}

static int previous_open(struct inode *inode, struct file *file)
{
	struct previous *previous = kzalloc(sizeof(*previous), GFP_KERNEL);
	const struct region_boot *boot;
	int err = -ENOENT;

	if (!previous)
		return -ENOMEM;
	kerncov_buf_init(&previous->ar.tar, false);
	file->private_data = previous;

	mutex_lock(&kerncov_data_lock);
	boot = kerncov_region_oldest(&kerncov_region);
	if (boot) {
		previous->nonce = boot->nonce;
		err = kerncov_previous_write(&previous->ar, &kerncov_region, boot,
					     !(file->f_mode & FMODE_READ));
		/* A shell's ">" may have cleared the size. */
		i_size_write(inode, previous->ar.tar.size);
	}
	mutex_unlock(&kerncov_data_lock);

	if (err)
		previous_release(inode, file);
	return err;
}

/* However many writes a program makes, only the boot that it opened goes. */
static ssize_t previous_write(struct kiocb *iocb, struct iov_iter *from)
{
	const struct previous *previous = iocb->ki_filp->private_data;
	struct region_boot *boot;

	if (mutex_lock_killable(&kerncov_lock))
		return -EINTR;
	boot = kerncov_region_oldest(&kerncov_region);
	if (boot && boot->nonce == previous->nonce) {
		debugfs_remove(dentry);
		kerncov_region_forget(&kerncov_region, boot);
		kerncov_snapshot_resize();
		kerncov_previous_offer(folder);
	}
	mutex_unlock(&kerncov_lock);
	return kerncov_ignore_input(from);
}

static const struct file_operations previous_fops = {
	.owner = THIS_MODULE,
	.open = previous_open,
	.read_iter = kerncov_read_copy,
	.write_iter = previous_write,
	.llseek = kerncov_seek_copy,
	.release = previous_release,
};

/* Create the file in @dir, if any earlier boot's data is left. */
void kerncov_previous_offer(struct dentry *dir)
{
	const struct region_boot *boot = kerncov_region_oldest(&kerncov_region);
	struct kerncov_archive ar = {};

	lockdep_assert_held(&kerncov_lock);

	folder = dir;
	if (!boot)
		return;
	kerncov_previous_write(&ar, &kerncov_region, boot, true);
	dentry = debugfs_create_file_unsafe("previous.tar", 0600, dir, NULL, &previous_fops);
	if (IS_ERR(dentry)) {
		pr_err("cannot create previous.tar: %pe\n", dentry);
		return;
	}
	i_size_write(d_inode(dentry), ar.tar.size);
	pr_notice("kerncov/previous.tar has an earlier boot's counts\n");
}
