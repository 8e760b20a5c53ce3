// SPDX-License-Identifier: GPL-2.0
/* kerncov/previous.tar: the region's data from an earlier boot, until a write discards it. */
#include <linux/debugfs.h>
#include <linux/kerncov_capture.h>
#include <linux/slab.h>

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

/* Whether a later block, from @at on, has a raw profile of another build of @block's binary. */
static bool has_rival(const struct region_boot *boot, const struct region_block *block, u64 at)
{
	const struct region_block *other;

	while ((other = kerncov_region_next(boot, &at))) {
		if (!other->discarded && other->path_size == 1 && !strcmp(other->name, block->name))
			return true;
	}
	return false;
}

static void add_block(struct kerncov_archive *ar, const struct region_block *block, bool apart)
{
	char prefix[CAPTURE_FOLDER_MAX];
	char name[sizeof(block->name) + sizeof(".profraw")], *notes;
	const char *path = (const char *)(block + 1), *link = path + block->path_size;
	u8 *out, *bitmap;

	capture_folder(prefix, *path ? CAPTURE_GCOV_DIR : CAPTURE_PROFILES_DIR, block->id, apart);
	sprintf(name, "%s.profraw", block->name);
	kerncov_manifest_add(ar, "binary", block->id, "", block->name);
	kerncov_manifest_add(ar, "member", block->id, prefix, *path ? path : name);

	out = kerncov_tar_file(&ar->tar, prefix, *path ? path : name, block->data_size);
	if (out) {
		memcpy(out, region_data(block), block->data_size);
		bitmap = out + block->live_at + block->live_size - block->spare_size;
		for (size_t i = 0; i < block->spare_size; i++)
			bitmap[i] |= region_spare(block)[i];
	}
	if (!*path || apart)
		return;

	notes = kasprintf(GFP_KERNEL, "%.*sno", (int)(strlen(path) - strlen("da")), path);
	if (notes)
		kerncov_tar_link(&ar->tar, prefix, notes, link);
	else
		ar->tar.error = -ENOMEM;
	kfree(notes);
}

static int write_capture(struct kerncov_archive *ar, const struct region_boot *boot, bool dry)
{
	struct kerncov_facts facts = boot->facts;
	const struct region_block *block;
	u64 at = 0;

	facts.release[sizeof(facts.release) - 1] = '\0';
	kerncov_capture_start(ar, &facts, dry);
	while ((block = kerncov_region_next(boot, &at))) {
		if (!block->discarded)
			add_block(ar, block, block->path_size > 1 ? block->apart :
								    has_rival(boot, block, at));
		cond_resched();
	}
	return kerncov_capture_finish(ar, facts.partial || boot->incomplete || boot->outside ||
				      at != boot->used, true);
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
	boot = kerncov_region_oldest();
	if (boot) {
		previous->nonce = boot->nonce;
		err = write_capture(&previous->ar, boot, !(file->f_mode & FMODE_READ));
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
	boot = kerncov_region_oldest();
	if (boot && boot->nonce == previous->nonce) {
		debugfs_remove(dentry);
		kerncov_region_forget(boot);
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
	const struct region_boot *boot = kerncov_region_oldest();
	struct kerncov_archive ar = {};

	lockdep_assert_held(&kerncov_lock);

	folder = dir;
	if (!boot)
		return;
	write_capture(&ar, boot, true);
	dentry = debugfs_create_file_unsafe("previous.tar", 0600, dir, NULL, &previous_fops);
	if (IS_ERR(dentry)) {
		pr_err("cannot create previous.tar: %pe\n", dentry);
		return;
	}
	i_size_write(d_inode(dentry), ar.tar.size);
	pr_notice("kerncov/previous.tar has an earlier boot's counts\n");
}
