// SPDX-License-Identifier: GPL-2.0
#include <archive.h>
#include <archive_entry.h>

#include "lib/error.h"
#include "lib/file.h"
#include "machine/cpio.h"

/* This frees the blob's data. */
static int add(struct archive *cpio, const char *name, const struct stat *st, const char *link,
	       struct blob blob)
{
	struct archive_entry *entry = must_have(archive_entry_new());
	int result = 0;

	archive_entry_copy_pathname(entry, name);
	archive_entry_copy_symlink(entry, link);
	archive_entry_set_mode(entry, st->st_mode);
	archive_entry_set_uid(entry, st->st_uid);
	archive_entry_set_gid(entry, st->st_gid);
	archive_entry_set_mtime(entry, st->st_mtime, 0);
	archive_entry_set_nlink(entry, 1);
	archive_entry_set_size(entry, (la_int64_t)blob.size);
	if (archive_write_header(cpio, entry) < ARCHIVE_WARN ||
	    (blob.size && archive_write_data(cpio, blob.data, blob.size) != (ssize_t)blob.size))
		result = fail("cannot write the initramfs: %s", archive_error_string(cpio));
	archive_entry_free(entry);
	free(blob.data);
	return result;
}

/* Add a plain file, and free the blob's data. */
int cpio_add(struct archive *cpio, const char *name, mode_t mode, struct blob blob)
{
	return add(cpio, name, &(struct stat){ .st_mode = S_IFREG | mode }, NULL, blob);
}

int cpio_add_folder(struct archive *cpio, const char *name)
{
	return add(cpio, name, &(struct stat){ .st_mode = S_IFDIR | 0755 }, NULL, (struct blob){});
}

int cpio_add_link(struct archive *cpio, const char *name, const char *target)
{
	return add(cpio, name, &(struct stat){ .st_mode = S_IFLNK | 0777 }, target,
		   (struct blob){});
}

/* Add a file, a link or a bare folder of the host, with its owner, mode and time. */
int cpio_add_copy(struct archive *cpio, const char *name, const char *path)
{
	char link[PATH_MAX] = "";
	struct blob blob = {};
	struct stat st;

	if (lstat(path, &st) || (S_ISLNK(st.st_mode) && readlink(path, link, sizeof(link) - 1) < 0))
		return fail_errno("cannot read %s", path);
	if (S_ISREG(st.st_mode) && read_file(path, &blob))
		return -1;
	return add(cpio, name, &st, *link ? link : NULL, blob);
}
