// SPDX-License-Identifier: GPL-2.0
/* The entries of a tar or zip file, by libarchive. */
#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#include "capture/entries.h"
#include "lib/alloc.h"

struct entries {
	struct archive *archive;
	bool failed;		/* to open */
	entries_source *source;
	void *arg;
};

static ssize_t read_source(struct archive *unused, void *arg, const void **data)
{
	const struct entries *in = arg;

	return in->source(in->arg, data);
}

struct entries *entries_open(entries_source *source, void *arg)
{
	struct entries *in = xcalloc(1, sizeof(*in));
	static locale_t utf8;

	*in = (struct entries){ must_have(archive_read_new()), .source = source, .arg = arg };
	/* libarchive gives the names in pax and zip files in the locale's encoding. */
	utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	uselocale(utf8);
	archive_read_support_format_tar(in->archive);
	archive_read_support_format_zip_streamable(in->archive);
	/* Captures joined with cat must not pass for the first of them. */
	archive_read_set_format_option(in->archive, "tar", "read_concatenated_archives", "1");
	in->failed = archive_read_open(in->archive, in, NULL, read_source, NULL);
	return in;
}

int entries_next(struct entries *in, struct entry *entry)
{
	struct archive_entry *found;
	int result = in->failed ? ARCHIVE_FATAL : archive_read_next_header(in->archive, &found);

	if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
		return result == ARCHIVE_EOF ? 0 : -1;
	*entry = (struct entry){
		.name = archive_entry_pathname(found) ?: "",
		.link = archive_entry_symlink(found),
		.hard_link = archive_entry_hardlink(found),
		.folder = archive_entry_filetype(found) == AE_IFDIR,
		.size = archive_entry_size(found),
	};
	return 1;
}

ssize_t entries_read(struct entries *in, void *data, size_t size)
{
	const ssize_t got = archive_read_data(in->archive, data, size);

	return got < 0 ? -1 : got;
}

int entries_skip(struct entries *in)
{
	return archive_read_data_skip(in->archive) ? -1 : 0;
}

const char *entries_problem(const struct entries *in)
{
	return archive_error_string(in->archive);
}

void entries_close(struct entries *in)
{
	archive_read_free(in->archive);
	uselocale(LC_GLOBAL_LOCALE);
	free(in);
}
