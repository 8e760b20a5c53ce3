// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/kerncov_capture.h>
#include <linux/magic.h>
#include <sys/param.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

#include "capture/debugfs.h"
#include "capture/tar.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/signal.h"
#include "lib/text.h"

#define SNAPSHOT	DEBUGFS "/kerncov/snapshot.tar"
#define WINDOW		DEBUGFS "/kerncov/window"
#define STATS		DEBUGFS "/kerncov/stats"
#define GCOV_TREE	DEBUGFS "/gcov"
#define GCOV_RESET	GCOV_TREE "/reset"

#define BUSY_USECS	20000
#define BUSY_TRIES	3000

/* Say why @path did not open, and what to do about it. */
static int explain(const char *path, int error)
{
	struct statfs fs;

	if (error == EACCES)
		return fail("no permission to open %s; run as root", path);
	if (error == EPERM)
		return fail("%s is refused under kernel lockdown, which allows only a whole capture with no reset; for more, turn off Secure Boot and boot without lockdown=",
			    path);
	if (error == EBUSY)
		return fail("%s is busy: another 'kerncov collect' is resetting, or running a command; wait for it",
			    path);
	if (error != ENOENT)
		return fail("cannot open %s: %s", path, strerror(error));
	if (statfs(DEBUGFS, &fs) || fs.f_type != DEBUGFS_MAGIC)
		return fail("debugfs is not mounted; run 'mount -t debugfs none %s' (it needs sysfs and CONFIG_DEBUG_FS)",
			    DEBUGFS);
	if (!access(GCOV_RESET, F_OK))
		return fail("the kernel's own runtime cannot measure one command; use 'kerncov install-tree', or collect with --reset before and after");
	return fail("this kernel has no coverage runtime; run 'insmod kerncov-out/modules/kerncov.ko' and then load your module");
}

static bool has_own_runtime(void)
{
	struct blob stats;
	bool ours = !try_read_file(STATS, &stats) && strstr(stats.data, "\nunits ");

	free(stats.data);
	return !ours && !access(GCOV_RESET, F_OK);
}

int open_totals(struct runtimes *from, bool reset)
{
	const int flags = (reset ? O_RDWR : O_RDONLY) | O_CLOEXEC;
	int error;

	from->path = SNAPSHOT;
	from->ours = open(SNAPSHOT, flags);
	/* Collectors that reset take turns. */
	for (int tries = 0; from->ours < 0 && errno == EBUSY && tries < BUSY_TRIES; tries++) {
		usleep(BUSY_USECS);
		if (interrupted)
			return -1;
		from->ours = open(SNAPSHOT, flags);
	}
	error = errno;
	if (from->ours < 0 && (error != ENOENT || access(GCOV_RESET, F_OK)))
		return explain(SNAPSHOT, error);
	if (!has_own_runtime())
		return 0;
	from->theirs = open(GCOV_RESET, flags);
	return from->theirs < 0 ? explain(GCOV_RESET, errno) : 0;
}

/* What runs from now until end_window() is then all that @from has. */
int open_window(struct runtimes *from)
{
	if (!access(WINDOW, F_OK) && has_own_runtime())
		notice("the kernel's own gcov runtime has no windows, so only raw profiles are saved");
	from->path = WINDOW;
	from->ours = open(WINDOW, O_RDWR | O_CLOEXEC);
	return from->ours < 0 ? explain(WINDOW, errno) : 0;
}

int end_window(const struct runtimes *from)
{
	if (write(from->ours, "1", 1) != 1)
		return fail_errno("cannot end the window through " WINDOW);
	return 0;
}

static int read_at(const struct runtimes *from, void *data, size_t size, off_t at)
{
	if (pread(from->ours, data, size, at) != (ssize_t)size)
		return fail_errno("cannot read %s", from->path);
	return 0;
}

/* Write the capture's last member, which starts at @header, with the lines about @test. */
static int copy_manifest(const struct runtimes *from, int to, const char *to_name, off_t header,
			 const char *test, const struct outcome *outcome)
{
	const size_t size = lseek(from->ours, 0, SEEK_END) - header - TAR_BLOCK;
	char *old __scoped = xcalloc(size + 1, 1);
	struct blob manifest, blob;
	struct tar tar;
	int result;
	FILE *out;

	if (read_at(from, old, size, header + TAR_BLOCK))
		return -1;
	out = blob_open(&manifest);
	fputs(old, out);
	outcome_put(out, test, outcome);
	blob_close(out);
	tar_start(&tar);
	blob = tar_finish(&tar, manifest.data);
	free(manifest.data);
	result = write_all(to, to_name, blob.data, blob.size);
	free(blob.data);
	return result;
}

/* Copy our runtime's capture without holding it in memory. Name @test in it, unless NULL. */
int copy_capture(const struct runtimes *from, int to, const char *to_name, const char *test,
		 const struct outcome *outcome)
{
	char buffer[64 << 10];
	off_t header;

	if (!test)
		return copy_fd(from->ours, from->path, to, to_name);

	/* The manifest's text has no NUL, so no block of it can pass for its header. */
	header = lseek(from->ours, 0, SEEK_END);
	do {
		header -= TAR_BLOCK;
		if (read_at(from, buffer, sizeof(CAPTURE_MANIFEST), header))
			return -1;
	} while (memcmp(buffer, CAPTURE_MANIFEST, sizeof(CAPTURE_MANIFEST)));

	for (off_t at = 0; at < header; at += sizeof(buffer)) {
		size_t size = MIN(sizeof(buffer), (size_t)(header - at));

		if (read_at(from, buffer, size, at) || write_all(to, to_name, buffer, size))
			return -1;
	}
	return copy_manifest(from, to, to_name, header, test, outcome);
}

static int add_gcov_folder(struct tar *tar, const char *dir)
{
	struct vec names __scoped_items = {};
	const char *name;

	if (try_list_dir(dir, &names))
		return fail_errno("cannot read %s", dir);
	vec_for_each(name, &names) {
		char *path __scoped = format("%s/%s", dir, name), target[PATH_MAX] = "";
		struct blob blob = {};

		if (readlink(path, target, sizeof(target) - 1) > 0) {
			tar_add(tar, path + 1, target, blob);
		} else if (is_dir(path)) {
			if (add_gcov_folder(tar, path))
				return -1;
		} else if (ends_with(name, ".gcda")) {
			if (read_file(path, &blob))
				return -1;
			tar_add(tar, path + 1, NULL, blob);
			free(blob.data);
		}
	}
	return 0;
}

/*
 * The kernel's own runtime has only the gcov/ tree. It knows no build IDs and counts
 * no resets, so each capture stands for a boot of its own, which only its copies share.
 */
static int read_own_runtime(struct blob *blob)
{
	char *boot __scoped = try_read_text("/proc/sys/kernel/random/uuid");
	char *manifest __scoped = NULL;
	struct utsname uts;
	struct tar tar;
	int result;

	uname(&uts);
	manifest = format("format " CAPTURE_VERSION "\nrelease %s\nboot %.36s\ngeneration 0\n",
			  uts.release, boot ?: "0");
	tar_start(&tar);
	result = add_gcov_folder(&tar, GCOV_TREE);
	*blob = tar_finish(&tar, manifest);
	return result;
}

int read_runtimes(const struct runtimes *from, struct captures *all)
{
	struct arena arena __scoped_arena = {};
	struct blob blob;

	if (from->ours >= 0) {
		blob.size = lseek(from->ours, 0, SEEK_END);
		blob.data = arena_alloc(&arena, blob.size + 1, 1);
		if (read_at(from, blob.data, blob.size, 0))
			return -1;
		captures_add_blob(all, from->path, blob);
	}
	if (from->theirs >= 0) {
		const int result = read_own_runtime(&blob);

		arena_keep(&arena, blob.data);
		if (result)
			return -1;
		captures_add_blob(all, GCOV_TREE, blob);
	}
	captures_finish(all);
	return all->refused ? fail("nothing is saved") : 0;
}

/* Take what has been read out of the kernel's totals. */
int reset_runtimes(const struct runtimes *from)
{
	if (from->ours >= 0 && write(from->ours, "1", 1) != 1)
		return fail_errno("the capture is saved, but resetting through " SNAPSHOT " failed");
	if (from->theirs < 0)
		return 0;
	notice("the kernel's own runtime can only reset everything, so what ran while collecting is lost");
	if (write(from->theirs, "1", 1) != 1)
		return fail_errno("the capture is saved, but resetting through " GCOV_RESET " failed");
	return 0;
}

void close_runtimes(struct runtimes *from)
{
	close_scoped(&from->ours);
	close_scoped(&from->theirs);
}
