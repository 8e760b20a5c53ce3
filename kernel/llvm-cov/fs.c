// SPDX-License-Identifier: GPL-2.0
/* The files under llvm-cov/. */
#include <linux/debugfs.h>
#include <linux/slab.h>

#include "profile.h"

static struct dentry *root, *whole;	/* constant after start-up */

/**
 * struct profile_file - an open file; constant after the open
 * @copy: the contents at the open; must be first
 * @name: of the binary that it is for; empty for all of them
 *
 * It keeps a name and no pointer, so the profile is free to go.
 */
struct profile_file {
	struct kerncov_buf copy;
	char name[MODULE_NAME_LEN];
};

/* Note the files' sizes, after values have come or gone, or a shell has truncated one. */
void kerncov_profile_resize(struct raw_profile *profile)
{
	size_t total = 0;

	lockdep_assert_held(&kerncov_data_lock);

	profile->size = kerncov_profraw_encode(&profile->shape, &profile->saved, NULL);
	if (profile->dentry)
		i_size_write(d_inode(profile->dentry), profile->size);
	list_for_each_entry(profile, &kerncov_profiles, list)
		total += profile->dentry ? profile->size : 0;
	i_size_write(d_inode(whole), total);
}

static void append(struct kerncov_buf *buf, struct raw_profile *profile)
{
	struct profraw_counts counts;
	void *out;

	if (kerncov_counts_alloc(profile, &counts)) {
		buf->error = -ENOMEM;
		return;
	}
	kerncov_counts_read(profile, &counts);
	kerncov_profile_resize(profile);
	out = kerncov_buf_grow(buf, profile->size);
	if (out)
		kerncov_profraw_encode(&profile->shape, &counts, out);
	kerncov_counts_free(&counts);
}

/* debugfs keeps a binary's profile for as long as this runs. */
static int profile_open(struct inode *inode, struct file *file)
{
	struct profile_file *data = kzalloc(sizeof(*data), GFP_KERNEL);
	struct raw_profile *own = inode->i_private, *profile;
	int err;

	if (!data)
		return -ENOMEM;
	kerncov_buf_init(&data->copy, false);
	if (own)
		strscpy(data->name, own->binary->name, sizeof(data->name));

	mutex_lock(&kerncov_data_lock);
	list_for_each_entry(profile, &kerncov_profiles, list) {
		if ((file->f_mode & FMODE_READ) && (own ? profile == own : !!profile->dentry))
			append(&data->copy, profile);
	}
	mutex_unlock(&kerncov_data_lock);

	err = data->copy.error;
	if (err) {
		kerncov_buf_free(&data->copy);
		kfree(data);
		return err;
	}
	file->private_data = data;
	return 0;
}

/* Reset every build of the binary @name, or with "", everything. */
static ssize_t reset_by_name(const char *name, struct iov_iter *from)
{
	if (mutex_lock_killable(&kerncov_lock))
		return -EINTR;
	kerncov_reset(&kerncov_profile_format, *name ? name : NULL);
	mutex_unlock(&kerncov_lock);
	return kerncov_ignore_input(from);
}

static ssize_t profile_write(struct kiocb *iocb, struct iov_iter *from)
{
	const struct profile_file *data = iocb->ki_filp->private_data;

	return reset_by_name(data->name, from);
}

static int profile_release(struct inode *inode, struct file *file)
{
	struct profile_file *data = file->private_data;

	kerncov_buf_free(&data->copy);
	kfree(data);
	return 0;
}

static const struct file_operations profile_fops = {
	.owner = THIS_MODULE,
	.open = profile_open,
	.read_iter = kerncov_read_copy,
	.write_iter = profile_write,
	.llseek = kerncov_seek_copy,
	.release = profile_release,
};

static ssize_t reset_write(struct kiocb *iocb, struct iov_iter *from)
{
	return reset_by_name("", from);
}

static const struct file_operations reset_fops = {
	.owner = THIS_MODULE,
	.read_iter = kerncov_read_nothing,
	.write_iter = reset_write,
	.llseek = noop_llseek,
};

static void set_dentry(struct raw_profile *profile, struct dentry *dentry)
{
	lockdep_assert_held(&kerncov_lock);

	mutex_lock(&kerncov_data_lock);
	profile->dentry = dentry;
	kerncov_profile_resize(profile);
	mutex_unlock(&kerncov_data_lock);
}

void kerncov_profile_unpublish(struct raw_profile *profile)
{
	struct dentry *dentry = profile->dentry;

	set_dentry(profile, NULL);
	debugfs_remove(dentry);
}

/* Give @profile the file of its binary's name. */
int kerncov_profile_publish(struct raw_profile *profile)
{
	char name[PROFILE_NAME_MAX];
	struct raw_profile *other;
	struct dentry *dentry;

	lockdep_assert_held(&kerncov_lock);

	if (profile->dentry)
		return 0;

	snprintf(name, sizeof(name), "%s.profraw", profile->binary->name);
	list_for_each_entry(other, &kerncov_profiles, list) {
		if (!other->dentry || strcmp(other->binary->name, profile->binary->name))
			continue;
		pr_notice("%s is from a new build; the earlier counts are kept apart in snapshot.tar\n",
			  name);
		kerncov_profile_unpublish(other);
	}

	dentry = debugfs_create_file_unsafe(name, 0600, root, profile, &profile_fops);
	set_dentry(profile, IS_ERR(dentry) ? NULL : dentry);
	return PTR_ERR_OR_ZERO(dentry);
}

int kerncov_profile_fs_init(void)
{
	struct dentry *file;

	root = debugfs_create_dir("llvm-cov", NULL);
	whole = debugfs_create_file_unsafe("profraw", 0400, root, NULL, &profile_fops);
	file = IS_ERR(whole) ? whole :
	       debugfs_create_file_unsafe("reset", 0600, root, NULL, &reset_fops);
	if (IS_ERR(file))
		debugfs_remove(root);
	return PTR_ERR_OR_ZERO(file);
}

void kerncov_profile_fs_exit(void)
{
	debugfs_remove(root);
}
