// SPDX-License-Identifier: GPL-2.0
/* The guest's files: the host's, read-only, with some of its own on top. */
#include <fcntl.h>
#include <sys/mount.h>

#include "guest/init.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"

#define LOWER		"/lower"	/* the host's root, with nothing mounted on it */
#define ROOT		"/root-to-be"
#define EXCHANGE	"/exchange"
#define OPTIONS_9P	"trans=virtio,version=9p2000.L,msize=512000,access=any"

static int mount_on(const char *source, const char *dir, const char *type, unsigned long flags,
		    const char *options)
{
	if (access(dir, F_OK) && make_dirs(dir))
		return -1;
	if (mount(source, dir, type, flags, options))
		return fail_errno("cannot mount %s on %s in the guest", source, dir);
	return 0;
}

/* Return a descriptor of the share "exchange", or -1. */
int mount_exchange(void)
{
	int fd;

	if (mount_on("exchange", EXCHANGE, "9p", 0, OPTIONS_9P))
		return -1;
	fd = open(EXCHANGE, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? fail_errno("cannot reach the host") : fd;
}

static int mount_own_files(void)
{
	static const char *const mounts[][2] = {
		{ "proc", ROOT "/proc" }, { "sysfs", ROOT "/sys" },
		{ "debugfs", ROOT "/sys/kernel/debug" }, { "devtmpfs", ROOT "/dev" },
		{ "tmpfs", ROOT "/dev/shm" }, { "tmpfs", ROOT "/run" }, { "tmpfs", ROOT "/tmp" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		if (mount_on(mounts[i][0], mounts[i][1], mounts[i][0], 0, NULL))
			return -1;
	}
	if (make_dirs(ROOT "/dev/pts"))
		return -1;
	/* Small kernels have no pseudo-terminals, and most tests need none. */
	mount("devpts", ROOT "/dev/pts", "devpts", 0, NULL);

	return make_link("/proc/self/fd", ROOT "/dev/fd") ?: make_link("fd/0", ROOT "/dev/stdin") ?:
	       make_link("fd/1", ROOT "/dev/stdout") ?: make_link("fd/2", ROOT "/dev/stderr");
}

static int keep_visible(const char *path)
{
	const char *from = path_of(LOWER "%s", path), *to = path_of(ROOT "%s", path);

	if (!access(to, F_OK) || access(from, F_OK))
		return 0;
	if (!is_dir(from) && write_file(to, "", 0))
		return -1;
	return mount_on(from, to, NULL, MS_BIND, NULL);
}

int enter_host_files(const struct plan *plan)
{
	struct vec keep __scoped_vec = plan_all(plan, "keep");
	struct vec shares __scoped_vec = plan_all(plan, "share");
	const char *path;

	if (mount_on("root", LOWER, "9p", MS_RDONLY, OPTIONS_9P ",cache=loose") ||
	    mount_on(LOWER, ROOT, NULL, MS_BIND, NULL) || mount_own_files())
		return -1;
	vec_for_each(path, &keep) {
		if (keep_visible(path))
			return -1;
	}
	for (size_t i = 0; i < shares.len; i++) {
		if (mount_on(path_of("share%zu", i), path_of(ROOT "%s", (char *)shares.at[i]), "9p",
			     0, OPTIONS_9P ",cache=mmap"))
			return -1;
	}
	if (chdir(ROOT) || mount(".", "/", NULL, MS_MOVE, NULL) || chroot("."))
		return fail_errno("cannot enter the host's files");
	return 0;
}
