// SPDX-License-Identifier: GPL-2.0
/* File operations that the runtime's files share. */
#include <linux/fs.h>
#include <linux/uio.h>

#include "core.h"

/* These two are for a file whose private data starts with a finished struct kerncov_buf. */
ssize_t kerncov_read_copy(struct kiocb *iocb, struct iov_iter *to)
{
	return kerncov_buf_read(iocb->ki_filp->private_data, &iocb->ki_pos, to);
}

loff_t kerncov_seek_copy(struct file *file, loff_t offset, int whence)
{
	const struct kerncov_buf *copy = file->private_data;

	return fixed_size_llseek(file, offset, whence, copy->size);
}

/* A reset file reads as empty, so that copying a whole folder works. */
ssize_t kerncov_read_nothing(struct kiocb *iocb, struct iov_iter *to)
{
	return 0;
}

/* The end of a ->write_iter(): what is written never matters. */
ssize_t kerncov_ignore_input(struct iov_iter *from)
{
	size_t len = iov_iter_count(from);

	iov_iter_advance(from, len);
	return len;
}
