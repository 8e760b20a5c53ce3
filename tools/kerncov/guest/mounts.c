// SPDX-License-Identifier: GPL-2.0
/* The guest's files: the host's, read-only, with some of its own on top. */
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "guest/init.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"

/* In the initramfs. */
#define HOST		"host"		/* the host's root, with nothing mounted on it */
#define ROOT		"root-to-be"
#define EXCHANGE	"exchange"
#define LAYERS		"layers"
#define OVERLAY		"overlay"

#define OPTIONS_9P	"trans=virtio,version=9p2000.L,msize=512000"
#define OPTIONS_ROOT	OPTIONS_9P ",access=any,cache=loose"
/* Here QEMU has to know which user makes a file. */
#define OPTIONS_SHARE	OPTIONS_9P ",access=user,cache=mmap"

#define on_host(path)	path_of(HOST "%s", path)

/* Return a descriptor of the share "exchange", or -1. */
int mount_exchange(void)
{
	int fd;

	if (mount_on("exchange", EXCHANGE, "9p", 0, OPTIONS_9P ",access=any"))
		return -1;
	fd = open(EXCHANGE, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? fail_errno("cannot reach the host") : fd;
}

static int mount_again(const char *from, const char *to)
{
	return mount_on(from, to, NULL, MS_BIND, NULL);
}

/* Show @lower at @dir, and keep what is written there in memory. */
static int mount_overlay(const char *lower, const char *dir)
{
	struct stat st;

	/* Through a bind mount, no byte of the folder's name gets into the options. */
	if (mount_on("tmpfs", LAYERS, "tmpfs", 0, NULL) || mount_again(lower, LAYERS "/lower") ||
	    make_dirs(LAYERS "/upper") || make_dirs(LAYERS "/work"))
		return -1;
	/* The top folder has the upper layer's owner and mode. */
	if (stat(lower, &st) || chown(LAYERS "/upper", st.st_uid, st.st_gid) ||
	    chmod(LAYERS "/upper", st.st_mode))
		return fail_errno("cannot make %s writable in the guest", dir);
	/* Without redirect_dir, a folder of the host could not be renamed. */
	return mount_on("overlay", dir, "overlay", 0,
			"lowerdir=" LAYERS "/lower,upperdir=" LAYERS "/upper,workdir=" LAYERS
			"/work,redirect_dir=on");
}

static bool is_folder(const struct plan *plan, const char *how)
{
	return !strcmp(plan_one(plan, "folder") ?: "", how);
}

/* If the current folder is the root, its overlay has to lie below all other mounts. */
static int enter_root(const struct plan *plan)
{
	if (mount_on("host", HOST, "9p", MS_RDONLY, OPTIONS_ROOT))
		return -1;
	if (plan_one(plan, "root") ? mount_on("root", ROOT, "9p", MS_RDONLY, OPTIONS_ROOT) :
				     mount_again(HOST, ROOT))
		return -1;
	if (!is_folder(plan, "overlay") || strcmp(plan_one(plan, "dir"), "/"))
		return move_mount_to(ROOT, "/");
	return mount_overlay(ROOT, OVERLAY) ?: move_mount_to(OVERLAY, "/");
}

static int mount_own_files(void)
{
	static const char *const mounts[][2] = {
		{ "proc", "/proc" }, { "sysfs", "/sys" }, { "debugfs", "/sys/kernel/debug" },
		{ "devtmpfs", "/dev" }, { "tmpfs", "/dev/shm" }, { "tmpfs", "/run" },
		{ "tmpfs", "/tmp" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		if (mount_on(mounts[i][0], mounts[i][1], mounts[i][0], 0, NULL))
			return -1;
	}
	if (make_dirs("/dev/pts"))
		return -1;
	/* Small kernels have no pseudo-terminals, and most tests need none. */
	mount("devpts", "/dev/pts", "devpts", 0, NULL);

	return make_link("/proc/self/fd", "/dev/fd") ?: make_link("fd/0", "/dev/stdin") ?:
	       make_link("fd/1", "/dev/stdout") ?: make_link("fd/2", "/dev/stderr");
}

static int mount_current_folder(const struct plan *plan)
{
	const char *dir = plan_one(plan, "dir");

	if (is_folder(plan, "copy"))
		return mount_again(GUEST_FOLDER, dir);
	if (is_folder(plan, "overlay") && strcmp(dir, "/"))
		return mount_overlay(on_host(dir), dir);
	return 0;
}

static int mount_index(const struct plan *plan)
{
	const char *index = plan_one(plan, "index"), *modules = plan_one(plan, "kernel-modules");

	if (modules && mount_again(on_host(modules), GUEST_KERNEL_MODULES))
		return -1;
	return index ? mount_again(GUEST_INDEX, index) : 0;
}

/* The current folder is the initramfs, and stays so, outside the new root. */
int enter_host_files(const struct plan *plan)
{
	struct vec keep __scoped_vec = plan_all(plan, "keep");
	struct vec show __scoped_vec = plan_all(plan, "show");
	struct vec shares __scoped_vec = plan_all(plan, "share");
	const char *path;

	if (enter_root(plan) || mount_own_files())
		return -1;
	vec_for_each(path, &keep) {
		if (access(path, F_OK) && !access(on_host(path), F_OK) &&
		    mount_again(on_host(path), path))
			return -1;
	}
	if (mount_current_folder(plan))
		return -1;
	vec_for_each(path, &show) {
		if (mount_again(on_host(path), path))
			return -1;
	}
	if (mount_index(plan))
		notice("modprobe will not find this kernel's modules");
	vec_for_each(path, &shares) {
		if (mount_on(path_of("share%zu", i_path), path, "9p", 0, OPTIONS_SHARE))
			return -1;
	}
	return 0;
}
