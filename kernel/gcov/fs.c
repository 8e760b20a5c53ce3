// SPDX-License-Identifier: GPL-2.0
/* What reading and writing the files under gcov/ does. */
#include <linux/fs.h>
#include <linux/slab.h>

#include "gcov.h"

/**
 * struct data_file - an open .gcda; constant after the open
 * @copy: the contents at the open, or none if it was only for writing; must be first
 * @node: holds a reference, and may have left the tree since
 */
struct data_file {
	struct kerncov_buf copy;
	struct gcov_node *node;
};

/* debugfs keeps the node in the tree for as long as this runs. */
static int data_open(struct inode *inode, struct file *file)
{
	struct data_file *data = kmalloc(sizeof(*data), GFP_KERNEL);
	int err;

	if (!data)
		return -ENOMEM;
	data->node = inode->i_private;
	kerncov_buf_init(&data->copy, false);

	if (file->f_mode & FMODE_READ) {
		mutex_lock(&kerncov_data_lock);
		kerncov_node_encode(data->node, &data->copy);
		mutex_unlock(&kerncov_data_lock);
	}
	err = data->copy.error;
	if (err) {
		kerncov_buf_free(&data->copy);
		kfree(data);
		return err;
	}

	kref_get(&data->node->ref);
	file->private_data = data;
	return 0;
}

static ssize_t data_write(struct kiocb *iocb, struct iov_iter *from)
{
	const struct data_file *data = iocb->ki_filp->private_data;
	struct gcov_unit *unit, *next;

	if (mutex_lock_killable(&kerncov_lock))
		return -EINTR;
	list_for_each_entry_safe(unit, next, &data->node->units, in_node) {
		struct kerncov_binary *binary = unit->binary;

		kerncov_unit_reset(unit);
		kerncov_binary_tidy(binary);
	}
	/* Not a new generation: captures from before and after overlap in all other files. */
	kerncov_note_erasure();
	mutex_unlock(&kerncov_lock);
	return kerncov_ignore_input(from);
}

static int data_release(struct inode *inode, struct file *file)
{
	struct data_file *data = file->private_data;

	/*
	 * A shell's ">" truncates, which clears the size. A ->setattr() of our
	 * own could prevent that, but an inode can outlive this module.
	 */
	if (!i_size_read(inode)) {
		mutex_lock(&kerncov_lock);
		if (data->node->dentry)
			kerncov_node_changed(data->node);
		mutex_unlock(&kerncov_lock);
	}
	kerncov_node_put(data->node);
	kerncov_buf_free(&data->copy);
	kfree(data);
	return 0;
}

const struct file_operations kerncov_gcov_data_fops = {
	.owner = THIS_MODULE,
	.open = data_open,
	.read_iter = kerncov_read_copy,
	.write_iter = data_write,
	.llseek = kerncov_seek_copy,
	.release = data_release,
};

static ssize_t reset_write(struct kiocb *iocb, struct iov_iter *from)
{
	if (mutex_lock_killable(&kerncov_lock))
		return -EINTR;
	kerncov_reset(&kerncov_gcov_format, NULL);
	mutex_unlock(&kerncov_lock);
	return kerncov_ignore_input(from);
}

const struct file_operations kerncov_gcov_reset_fops = {
	.owner = THIS_MODULE,
	.read_iter = kerncov_read_nothing,
	.write_iter = reset_write,
	.llseek = noop_llseek,
};
