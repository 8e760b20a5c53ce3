// SPDX-License-Identifier: GPL-2.0
/*
 * Mounting at any path of the guest, although its root is read-only.
 *
 * A read-only folder that lacks a mount point is replaced with a tmpfs, in which
 * each of its entries is mounted again. Unlike an overlay, that works on any kernel.
 * The current folder is the initramfs throughout, so relative paths lead there.
 */
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "guest/init.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"

#define STAGE	"stage"

/* This only sets errno, as does the next. */
static int create(const char *path, bool folder)
{
	return folder ? mkdir(path, 0755) : mknod(path, S_IFREG | 0644, 0);
}

static int repeat_entry(const char *from, const char *to)
{
	char link[PATH_MAX];
	struct stat st;
	ssize_t size;

	if (lstat(from, &st))
		return errno == ENOENT ? 0 : -1;
	if (!S_ISLNK(st.st_mode))
		return create(to, S_ISDIR(st.st_mode)) ?:
		       mount(from, to, NULL, MS_BIND | MS_REC, NULL);
	size = readlink(from, link, sizeof(link) - 1);
	if (size < 0)
		return -1;
	link[size] = '\0';
	return symlink(link, to);
}

/* Move the mount at @source to the real path @dir, which may be the root. */
int move_mount_to(const char *source, const char *dir)
{
	int here __scoped_fd = open(".", O_PATH | O_CLOEXEC);

	if (chdir(source) || mount(".", dir, NULL, MS_MOVE, NULL) ||
	    (!strcmp(dir, "/") && chroot(".")) || fchdir(here))
		return fail_errno("cannot mount %s in the guest", dir);
	return 0;
}

static int replace_with_tmpfs(const char *dir)
{
	struct vec names __scoped_items = {};
	char *real __scoped = path_absolute(dir);
	const char *name;

	if (!real || mount_on("tmpfs", STAGE, "tmpfs", 0, "mode=755"))
		return -1;
	if (try_list_dir(real, &names))
		return fail_errno("cannot read %s in the guest", real);
	vec_for_each(name, &names) {
		if (repeat_entry(path_of("%s/%s", real, name), path_of(STAGE "/%s", name)))
			return fail_errno("cannot mount %s/%s in the guest", real, name);
	}
	return move_mount_to(STAGE, real);
}

static int make_mount_point(const char *path, bool folder)
{
	char *parent __scoped = path_dir(path);

	if (!access(path, F_OK))
		return 0;
	if (make_mount_point(parent, true))
		return -1;
	if (!create(path, folder))
		return 0;
	if (errno == EROFS && replace_with_tmpfs(parent))
		return -1;
	return create(path, folder) ? fail_errno("cannot create %s in the guest", path) : 0;
}

int mount_on(const char *source, const char *dir, const char *type, unsigned long flags,
	     const char *options)
{
	if (make_mount_point(dir, !(flags & MS_BIND) || is_dir(source)))
		return -1;
	if (mount(source, dir, type, flags, options))
		return fail_errno("cannot mount %s on %s in the guest", type ?: source, dir);
	return 0;
}
