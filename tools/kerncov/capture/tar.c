// SPDX-License-Identifier: GPL-2.0
#include <archive.h>
#include <archive_entry.h>
#include <linux/kerncov_capture.h>
#include <time.h>

#include "capture/tar.h"
#include "lib/text.h"

/* GNU's format holds any name and size, so only memory can be short. */
static void check(bool failed)
{
	if (failed)
		must_have(NULL);
}

void tar_start(struct tar *tar)
{
	tar->file = blob_open(&tar->blob);
	tar->archive = must_have(archive_write_new());
	/* With no blocking, nothing pads the end. */
	check(archive_write_set_format_gnutar(tar->archive) ||
	      archive_write_set_bytes_per_block(tar->archive, 0) ||
	      archive_write_open_FILE(tar->archive, tar->file));
}

/* Add a link to @link, or if that is NULL, a file. */
void tar_add(struct tar *tar, const char *name, const char *link, struct blob blob)
{
	struct archive_entry *entry = must_have(archive_entry_new());

	archive_entry_copy_pathname(entry, name);
	archive_entry_copy_symlink(entry, link);
	archive_entry_set_mode(entry, (link ? AE_IFLNK : AE_IFREG) | 0644);
	archive_entry_set_size(entry, (la_int64_t)blob.size);
	archive_entry_set_mtime(entry, time(NULL), 0);
	check(archive_write_header(tar->archive, entry) < ARCHIVE_WARN ||
	      archive_write_data(tar->archive, blob.data, blob.size) != (ssize_t)blob.size);
	archive_entry_free(entry);
}

/* Add the last member. The caller frees the result's data. */
struct blob tar_finish(struct tar *tar, const char *manifest)
{
	tar_add(tar, CAPTURE_MANIFEST, NULL, (struct blob){ (char *)manifest, strlen(manifest) });
	check(archive_write_close(tar->archive));
	archive_write_free(tar->archive);
	blob_close(tar->file);
	return tar->blob;
}
