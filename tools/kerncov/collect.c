// SPDX-License-Identifier: GPL-2.0
/* Save the running kernel's counts as a capture. */
#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <linux/kerncov_capture.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <time.h>

#include "collect.h"

#define DEBUGFS		"/sys/kernel/debug"
#define SNAPSHOT	DEBUGFS "/kerncov/snapshot.tar"
#define GCOV_TREE	DEBUGFS "/gcov"
#define GCOV_RESET	GCOV_TREE "/reset"

/* Say why @path did not open, and what to do about it. */
static __noreturn void explain(const char *path)
{
	int error = errno;
	struct statfs fs;

	if (error == EACCES)
		errx(1, "no permission to open %s; run as root", path);
	if (error == EPERM)
		errx(1, "%s is refused, as debugfs is under kernel lockdown; turn off Secure Boot, and boot without lockdown=",
		     path);
	if (error == EBUSY)
		errx(1, "another 'kerncov collect --reset' has %s open; wait for it", path);
	if (error != ENOENT)
		errx(1, "cannot open %s: %s", path, strerror(error));
	if (statfs(DEBUGFS, &fs) || fs.f_type != DEBUGFS_MAGIC)
		errx(1, "debugfs is not mounted; run 'mount -t debugfs none %s' (it needs sysfs and CONFIG_DEBUG_FS)",
		     DEBUGFS);
	errx(1, "this kernel has no coverage runtime; run 'insmod kerncov-out/modules/kerncov.ko' and then load your module");
}

static struct archive *start_tar(const struct output *out)
{
	struct archive *tar = archive_write_new();

	if (archive_write_set_format_gnutar(tar) || archive_write_open_FILE(tar, out->file))
		errx(1, "cannot write %s: %s", escape(out->name), archive_error_string(tar));
	return tar;
}

static void check_written(bool failed, const struct output *out)
{
	if (failed)
		err(1, "cannot write %s", escape(out->name));
}

/* Add a link to @target, or if that is NULL, a file. */
static void add_member(struct archive *tar, const struct output *out, const char *name,
		       const char *target, struct blob blob)
{
	struct archive_entry *entry = archive_entry_new();

	archive_entry_copy_pathname(entry, name);
	archive_entry_copy_symlink(entry, target);
	archive_entry_set_mode(entry, (target ? AE_IFLNK : AE_IFREG) | 0644);
	archive_entry_set_size(entry, (la_int64_t)blob.size);
	archive_entry_set_mtime(entry, time(NULL), 0);
	check_written(archive_write_header(tar, entry) < ARCHIVE_WARN ||
		      archive_write_data(tar, blob.data, blob.size) != (ssize_t)blob.size, out);
	archive_entry_free(entry);
}

static void add_text(struct archive *tar, const struct output *out, const char *name, char *text)
{
	add_member(tar, out, name, NULL, (struct blob){ text, strlen(text) });
}

static void finish_tar(struct archive *tar, const struct output *out, const char *manifest,
		       const char *test)
{
	add_text(tar, out, CAPTURE_MANIFEST,
		 format("%s%s", manifest, test ? format("test %s\n", escape(test)) : ""));
	check_written(archive_write_close(tar), out);
	archive_write_free(tar);
}

/* Copy the snapshot member by member, to put the test's name in its manifest. */
static void copy_named(int snapshot, const struct output *out, const char *test)
{
	struct archive *in = archive_read_new(), *tar = start_tar(out);
	struct archive_entry *entry;
	char rest[BUFSIZ];

	archive_read_support_format_tar(in);
	archive_read_open_fd(in, snapshot, 64 << 10);
	for (;;) {
		struct blob blob;

		if (archive_read_next_header(in, &entry) != ARCHIVE_OK)
			errx(1, "cannot read " SNAPSHOT ": %s", archive_error_string(in));
		blob.size = archive_entry_size(entry);
		blob.data = xcalloc(blob.size + 1, 1);
		if (archive_read_data(in, blob.data, blob.size) != (ssize_t)blob.size)
			errx(1, "cannot read " SNAPSHOT ": %s", archive_error_string(in));
		if (!strcmp(archive_entry_pathname(entry), CAPTURE_MANIFEST)) {
			finish_tar(tar, out, blob.data, test);
			break;
		}
		add_member(tar, out, archive_entry_pathname(entry), archive_entry_symlink(entry),
			   blob);
		free(blob.data);
	}
	archive_read_free(in);
	/* The runtime gives up counts only to a reader that has seen the end. */
	while (read(snapshot, rest, sizeof(rest)) > 0)
		;
}

static void add_gcov_folder(struct archive *tar, const struct output *out, const char *dir)
{
	struct vec names = list_dir(dir);
	const char *name;

	vec_for_each(name, &names) {
		char *path = format("%s/%s", dir, name), target[PATH_MAX] = "";
		struct blob blob = {};

		if (readlink(path, target, sizeof(target) - 1) > 0) {
			add_member(tar, out, path + 1, target, blob);
		} else if (is_dir(path)) {
			add_gcov_folder(tar, out, path);
		} else if (ends_with(name, ".gcda")) {
			if (read_file(path, &blob))
				err(1, "cannot read %s", escape(path));
			add_member(tar, out, path + 1, NULL, blob);
			free(blob.data);
		}
	}
}

/* The kernel's own runtime has only the gcov/ tree, and knows no build IDs. */
static void copy_gcov_tree(const struct output *out, const char *test)
{
	struct archive *tar = start_tar(out);
	struct utsname uts;

	uname(&uts);
	add_text(tar, out, CAPTURE_MARK, CAPTURE_MARK_TEXT);
	add_gcov_folder(tar, out, GCOV_TREE);
	finish_tar(tar, out,
		   format("format %s\nrelease %s\nruns 1\npartial 0\nrecovered 0\n",
			  CAPTURE_VERSION, escape(uts.release)), test);
}

/* Write a capture to @output, and with @reset, then take its counts out of the kernel. */
void collect(const char *output, const char *test, bool reset)
{
	const int flags = (reset ? O_RDWR : O_RDONLY) | O_CLOEXEC;
	const char *path = SNAPSHOT;
	int fd = open(path, flags);
	bool own_runtime = fd < 0 && errno == ENOENT;
	struct output out;

	if (own_runtime) {
		path = GCOV_RESET;
		fd = open(path, flags);
	}
	if (fd < 0)
		explain(path);

	output_open(&out, output);
	if (own_runtime)
		copy_gcov_tree(&out, test);
	else if (test)
		copy_named(fd, &out, test);
	else
		copy_fd(fd, path, fileno(out.file), out.name);
	output_close(&out);

	if (reset && own_runtime)
		warnx("the kernel's own runtime can only reset everything, so what ran while collecting is lost");
	if (reset && write(fd, "1", 1) != 1)
		err(1, "the capture is saved, but resetting through %s failed", path);
	close(fd);
}
