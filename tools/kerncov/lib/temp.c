// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/storage.h"
#include "lib/temp.h"
#include "lib/text.h"

/*
 * After the prefix comes whether the owner's lock can be seen by all who share
 * the folder. Where it cannot, only its age shows that a file was left behind.
 */
#define DIR_PREFIX	"kerncov-"
#define FILE_PREFIX	".kerncov-"
#define LOCKED		"local-"
#define UNLOCKED	"remote-"
#define RANDOM		"XXXXXX"
#define OLD_AGE		(24L * 60 * 60)

/* A signal handler reads this list, so each change to it is one store. */
static struct temp *_Atomic temps;

/* Links are removed, never followed. Only system calls, since a signal handler calls this. */
static int remove_at(int parent, const char *name)
{
	char buffer[1024] __aligned(__alignof__(struct dirent64));
	int fd __scoped_fd = -1;
	ssize_t got;

	if (!unlinkat(parent, name, 0) || errno == ENOENT)
		return 0;
	if (errno != EISDIR)
		return -1;
	if (!unlinkat(parent, name, AT_REMOVEDIR))
		return 0;
	/* What is mounted there is not ours. */
	if (errno == EBUSY)
		return -1;
	fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	while (fd >= 0 && (got = getdents64(fd, buffer, sizeof(buffer))) > 0) {
		for (const char *at = buffer; at < buffer + got;) {
			const struct dirent64 *entry = (const struct dirent64 *)at;

			if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
				remove_at(fd, entry->d_name);
			at += entry->d_reclen;
		}
	}
	return unlinkat(parent, name, AT_REMOVEDIR);
}

/* Remove a file, or a folder with all that it holds. It need not exist. */
int remove_tree(const char *path)
{
	return remove_at(AT_FDCWD, path) ? fail_errno("cannot remove %s", path) : 0;
}

/* Whether @name is @kind and then as much as mkstemp() fills in. */
static bool is_kind(const char *name, const char *kind)
{
	name = after(name, kind);
	return name && strlen(name) == strlen(RANDOM);
}

static void clear_if_left(const char *path, bool locked)
{
	int fd __scoped_fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) || st.st_uid != geteuid())
		return;
	if (locked ? !flock(fd, LOCK_EX | LOCK_NB) : time(NULL) - st.st_mtime > OLD_AGE)
		remove_at(AT_FDCWD, path);
}

static void clear_leftovers(const char *path, const char *prefix, bool local)
{
	/* A command may write thousands of files in one folder. */
	static char cleared[PATH_MAX + 1];
	const char *key = path_of("%s/%s", path, prefix), *rest;
	const struct dirent *entry;
	DIR *dir;

	if (!strcmp(cleared, key))
		return;
	path_print(cleared, "%s", key);
	dir = opendir(path);
	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		rest = after(entry->d_name, prefix);
		if (rest && (is_kind(rest, LOCKED) || is_kind(rest, UNLOCKED)))
			clear_if_left(path_of("%s/%s", path, entry->d_name),
				      local && is_kind(rest, LOCKED));
	}
	closedir(dir);
}

static int create_dir(char *path)
{
	return mkdtemp(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
}

static int create_file(char *path)
{
	return mkostemp(path, O_CLOEXEC);
}

static int make(struct temp *temp, const char *dir, const char *prefix, int (*create)(char *path))
{
	bool local = storage_of(dir) == STORAGE_LOCAL;

	clear_leftovers(dir, prefix, local);
	/* Until it is locked, another command may take it for a leftover. */
	for (int tries = 0; tries < 3; tries++) {
		char *path __scoped = format("%s/%s%s" RANDOM, dir, prefix,
					     local ? LOCKED : UNLOCKED);
		int fd = create(path);

		if (fd >= 0 && local)
			flock(fd, LOCK_EX);
		if (fd >= 0 && !access(path, F_OK)) {
			*temp = (struct temp){ steal(path), fd, temps };
			temps = temp;
			return 0;
		}
		close_scoped(&fd);
	}
	return -1;
}

/* Make a folder in $TMPDIR. Its path is absolute. */
int temp_dir(struct temp *temp)
{
	const char *top = getenv("TMPDIR") ?: "/tmp";
	char *real __scoped = realpath(top, NULL);

	if (!real || make(temp, real, DIR_PREFIX, create_dir))
		return fail_errno("cannot create a folder in %s", top);
	return 0;
}

/* Make a hidden file in @dir. This only sets errno. */
int try_temp_file(struct temp *temp, const char *dir)
{
	return make(temp, dir, FILE_PREFIX, create_file);
}

/* Whether @name, without a folder, is one that try_temp_file() gives. */
bool is_temp_file(const char *name)
{
	name = after(name, FILE_PREFIX);
	return name && (is_kind(name, LOCKED) || is_kind(name, UNLOCKED));
}

/* Let go of one that has been renamed. */
void temp_forget(struct temp *temp)
{
	if (!temp->path)
		return;
	if (temps == temp)
		temps = temp->next;
	for (struct temp *before = temps; before; before = before->next) {
		if (before->next == temp)
			before->next = temp->next;
	}
	close(temp->fd);
	free(temp->path);
	*temp = (struct temp){};
}

void temp_remove(struct temp *temp)
{
	if (temp->path)
		remove_tree(temp->path);
	temp_forget(temp);
}

/* For a signal handler, before the tool dies. */
void temp_remove_all(void)
{
	for (const struct temp *temp = temps; temp; temp = temp->next)
		remove_at(AT_FDCWD, temp->path);
}
