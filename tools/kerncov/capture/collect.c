// SPDX-License-Identifier: GPL-2.0
/* Save the running kernel's counts as a capture. */
#include <fcntl.h>
#include <linux/kerncov_capture.h>
#include <linux/magic.h>
#include <sys/param.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

#include "capture/capture.h"
#include "capture/collect.h"
#include "capture/input.h"
#include "lib/legacy.h"

#define DEBUGFS		"/sys/kernel/debug"
#define SNAPSHOT	DEBUGFS "/kerncov/snapshot.tar"
#define WINDOW		DEBUGFS "/kerncov/window"
#define STATS		DEBUGFS "/kerncov/stats"
#define GCOV_TREE	DEBUGFS "/gcov"
#define GCOV_RESET	GCOV_TREE "/reset"

#define TAR_BLOCK	512
#define BUSY_USECS	20000
#define BUSY_TRIES	3000

/* The open files of the runtimes, or -1. A kernel's own can have kerncov.ko beside it. */
struct sources {
	const char *path;	/* of @ours */
	int ours;
	int theirs;
};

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
		errx(1, "%s is busy: another 'kerncov collect' is resetting, or running a command; wait for it",
		     path);
	if (error != ENOENT)
		errx(1, "cannot open %s: %s", path, strerror(error));
	if (statfs(DEBUGFS, &fs) || fs.f_type != DEBUGFS_MAGIC)
		errx(1, "debugfs is not mounted; run 'mount -t debugfs none %s' (it needs sysfs and CONFIG_DEBUG_FS)",
		     DEBUGFS);
	if (!access(GCOV_RESET, F_OK))
		errx(1, "the kernel's own runtime cannot measure one command; use 'kerncov install-tree', or collect with --reset before and after");
	errx(1, "this kernel has no coverage runtime; run 'insmod kerncov-out/modules/kerncov.ko' and then load your module");
}

static bool has_own_runtime(void)
{
	return !access(GCOV_RESET, F_OK) &&
	       (access(STATS, F_OK) || !strstr(must_read(STATS).data, "\nunits "));
}

static struct sources open_totals(bool reset)
{
	const int flags = (reset ? O_RDWR : O_RDONLY) | O_CLOEXEC;
	struct sources from = { SNAPSHOT, open(SNAPSHOT, flags), -1 };

	/* Collectors that reset take turns. */
	for (int tries = 0; from.ours < 0 && errno == EBUSY && tries < BUSY_TRIES; tries++) {
		usleep(BUSY_USECS);
		check_interrupted();
		from.ours = open(SNAPSHOT, flags);
	}
	if (from.ours < 0 && (errno != ENOENT || access(GCOV_RESET, F_OK)))
		explain(SNAPSHOT);
	if (has_own_runtime()) {
		from.theirs = open(GCOV_RESET, flags);
		if (from.theirs < 0)
			explain(GCOV_RESET);
	}
	return from;
}

static struct sources open_window(const struct collection *what, int *status)
{
	struct sources from = { WINDOW, -1, -1 };

	if (!access(WINDOW, F_OK) && has_own_runtime())
		warnx("the kernel's own gcov runtime has no windows, so only raw profiles are saved");
	from.ours = open(WINDOW, O_RDWR | O_CLOEXEC);
	if (from.ours < 0)
		explain(WINDOW);
	*status = what->during(what->arg);
	if (write(from.ours, "1", 1) != 1)
		err(1, "cannot end the window through " WINDOW);
	return from;
}

static void read_at(const struct sources *from, void *data, size_t size, off_t at)
{
	if (pread(from->ours, data, size, at) != (ssize_t)size)
		err(1, "cannot read %s", from->path);
}

/* Copy our runtime's capture, with a line more in its last member: the manifest. */
static void copy_named(const struct sources *from, const struct output *out, const char *test)
{
	static char buffer[64 << 10];
	const off_t end = lseek(from->ours, 0, SEEK_END);
	off_t header = end;
	char *manifest;

	/* The manifest's text has no NUL, so no block of it can pass for its header. */
	do {
		header -= TAR_BLOCK;
		read_at(from, buffer, sizeof(CAPTURE_MANIFEST), header);
	} while (memcmp(buffer, CAPTURE_MANIFEST, sizeof(CAPTURE_MANIFEST)));

	for (off_t at = 0; at < header; at += sizeof(buffer)) {
		size_t size = MIN(sizeof(buffer), (size_t)(header - at));

		read_at(from, buffer, size, at);
		write_all(fileno(out->file), out->name, buffer, size);
	}
	manifest = xcalloc(end - header + 4 * strlen(test) + sizeof("test %s\n"), 1);
	read_at(from, manifest, end - header - TAR_BLOCK, header + TAR_BLOCK);
	sprintf(manifest + strlen(manifest), "test %s\n", escape(test));
	tar_finish(tar_start(out->file), manifest);
}

static void add_gcov_folder(struct archive *tar, const char *dir)
{
	struct vec names = list_dir(dir);
	const char *name;

	vec_for_each(name, &names) {
		char *path = format("%s/%s", dir, name), target[PATH_MAX] = "";
		struct blob blob = {};

		if (readlink(path, target, sizeof(target) - 1) > 0) {
			tar_add(tar, path + 1, target, blob);
		} else if (is_dir(path)) {
			add_gcov_folder(tar, path);
		} else if (ends_with(name, ".gcda")) {
			blob = must_read(path);
			tar_add(tar, path + 1, NULL, blob);
			free(blob.data);
		}
	}
}

/* The kernel's own runtime has only the gcov/ tree, and knows no build IDs. */
static void add_own_runtime(struct captures *all)
{
	struct blob blob;
	FILE *out = open_memstream(&blob.data, &blob.size);
	struct archive *tar = tar_start(out);
	struct utsname uts;

	uname(&uts);
	add_gcov_folder(tar, GCOV_TREE);
	tar_finish(tar, format("format %s\nrelease %s\n", CAPTURE_VERSION, escape(uts.release)));
	if (fclose(out))
		err(1, "cannot allocate memory");
	captures_add_blob(all, GCOV_TREE, blob);
	free(blob.data);
}

static struct captures read_sources(const struct sources *from, const char *test)
{
	struct captures all = { .quiet = true };
	struct blob blob;

	if (from->ours >= 0) {
		blob.size = lseek(from->ours, 0, SEEK_END);
		blob.data = xcalloc(blob.size + 1, 1);
		read_at(from, blob.data, blob.size, 0);
		captures_add_blob(&all, from->path, blob);
		free(blob.data);
	}
	if (from->theirs >= 0)
		add_own_runtime(&all);
	if (all.refused)
		errx(1, "nothing is saved");
	if (test)
		vec_add(&all.tests, test);
	all.nr_runs = 1;
	return all;
}

static void add_target(struct vec *targets, const struct pattern *pattern, const char *id)
{
	struct target *target = xcalloc(1, sizeof(*target));

	*target = (struct target){ pattern_expand(pattern, id), id };
	if (strchr(pattern->text, '%'))
		make_dirs(path_dir(target->path));
	vec_add(targets, target);
}

/* As with LLVM, a pool of bare profiles has files for each binary. */
static struct vec choose_targets(const struct captures *all, const struct pattern *pattern)
{
	const bool split = pattern->by_id || (pattern->pool && is_profraw_name(pattern->text));
	const struct seen_binary *binary;
	struct vec targets = {};
	const struct unit *unit;

	vec_for_each(unit, &all->units) {
		if (!unit->ids.len && (split || pattern->continuous))
			errx(1, "%s needs build IDs, and the kernel's own gcov runtime has none",
			     escape(pattern->text));
	}
	vec_for_each(binary, &all->binaries) {
		if (pattern->continuous && !binary->continuous)
			errx(1, "%s has %%c, but %s was not built with --continuous",
			     escape(pattern->text), escape(binary->name));
		if (split)
			add_target(&targets, pattern, binary->id);
	}
	if (!split)
		add_target(&targets, pattern, NULL);
	else if (!targets.len)
		warnx("no binary has counts, so no file is written");
	return targets;
}

/* Write a capture, and then perhaps take its counts out of the kernel. Return @during's status. */
int collect(const struct collection *what)
{
	const char *name = what->pattern.text;
	const bool plain = !strchr(name, '%') && !is_profraw_name(name);
	struct sources from = {};
	struct output out;
	int status = 0;

	if (!what->during)
		from = open_totals(what->reset);
	/* Before the command, so that a long test is not run for nothing. */
	if (plain)
		output_open(&out, name);
	if (what->during)
		from = open_window(what, &status);

	if (!plain) {
		struct captures all = read_sources(&from, what->test);
		struct vec targets = choose_targets(&all, &what->pattern);

		captures_store(&all, &targets, what->pattern.pool);
	} else if (from.theirs >= 0) {
		struct captures all = read_sources(&from, what->test);
		struct blob blob = captures_encode(&all, NULL);

		fwrite(blob.data, 1, blob.size, out.file);
	} else if (what->test) {
		copy_named(&from, &out, what->test);
	} else {
		copy_fd(from.ours, from.path, fileno(out.file), out.name);
	}
	if (plain)
		output_close(&out);

	if (what->reset && from.ours >= 0 && write(from.ours, "1", 1) != 1)
		err(1, "the capture is saved, but resetting through " SNAPSHOT " failed");
	if (what->reset && from.theirs >= 0) {
		warnx("the kernel's own runtime can only reset everything, so what ran while collecting is lost");
		if (write(from.theirs, "1", 1) != 1)
			err(1, "the capture is saved, but resetting through " GCOV_RESET " failed");
	}
	return status;
}
