// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "build/cache.h"
#include "build/private.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/hash.h"
#include "lib/temp.h"
#include "lib/text.h"
#include "lib/version.h"
#include "work/lock.h"

/* In a work folder, the file that names its private folder. */
#define POINTER	"compiled-in"

/* The real name of the folder @name in @parent, if private folders can be there; or NULL. */
static char *try_top(const char *parent, const char *name, const struct work *work)
{
	char *real __scoped = parent ? realpath(parent, NULL) : NULL;
	const char *top = path_of("%s/%s", real ?: "", name);
	struct stat st;

	if (!real || !kbuild_accepts_path(top) || path_below(top, work->dir))
		return NULL;
	mkdir(top, 0700);
	if (lstat(top, &st) || !S_ISDIR(st.st_mode) || st.st_uid != geteuid() ||
	    (st.st_mode & 077) || access(top, W_OK))
		return NULL;
	return xstrdup(top);
}

/* The folder that holds the user's private folders, to be freed. NULL on an error. */
static char *find_top(const struct work *work)
{
	const char *name = path_of("kerncov-private-%u", geteuid());
	char *cache __scoped = cache_top();
	char *top = try_top(cache, "private", work) ?: try_top(getenv("TMPDIR"), name, work) ?:
		    try_top("/tmp", name, work);

	if (!top)
		notice("there is no private place to compile in; set XDG_CACHE_HOME to a folder of yours, with no space in its name");
	return top;
}

/* Whether the work folder that @dir was made for has gone, or has another now. */
static bool is_abandoned(const char *dir)
{
	char *work __scoped = try_read_text(path_of("%s/" PRIVATE_INDEX, dir));
	char *named __scoped = work ? try_read_text(path_of("%s/" POINTER, work)) : NULL;

	return !named || strcmp(named, path_of("%s\n", dir));
}

/* A folder's time is that of its last use. */
static void remove_unused(const char *top)
{
	struct vec names __scoped_items = {};
	const char *name;

	try_list_dir(top, &names);
	vec_for_each(name, &names) {
		const char *dir = path_of("%s/%s", top, name);
		int lock __scoped_fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		struct stat st;

		if (lock >= 0 && !flock(lock, LOCK_EX | LOCK_NB) && !fstat(lock, &st) &&
		    (time(NULL) - st.st_mtime > UNUSED_AGE || is_abandoned(dir)))
			remove_tree(dir);
	}
}

/* Take the private folder of @work. It needs private_close() after an error too. */
int private_open(struct private_folder *folder, const struct work *work)
{
	const char *owner = path_of("%s %s", KERNCOV_VERSION, work->dir), *line;
	char *top __scoped = find_top(work), *key __scoped = data_sha256(owner, strlen(owner));
	int turn __scoped_fd = top ? open(top, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	if (!top)
		return -1;
	/* A folder that is only just being made looks abandoned. */
	if (turn < 0 || flock(turn, LOCK_EX))
		return fail_errno("cannot lock %s", top);
	remove_unused(top);

	folder->dir = format("%s/%.16s", top, key);
	line = path_of("%s\n", folder->dir);
	if (write_file(private_path(folder, PRIVATE_INDEX), work->dir, strlen(work->dir)) ||
	    write_file(work_path(work, POINTER), line, strlen(line)))
		return -1;
	utimensat(AT_FDCWD, folder->dir, NULL, 0);
	flock(turn, LOCK_UN);

	/* Containers that share a cache may each have a work folder of this name. */
	folder->lock = work_lock(folder->dir, WORK_BUILD);
	return folder->lock < 0 ? -1 : 0;
}

void private_close(struct private_folder *folder)
{
	free(steal(folder->dir));
	close_scoped(&folder->lock);
}
