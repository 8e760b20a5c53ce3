// SPDX-License-Identifier: GPL-2.0
/*
 * Counts that name no boot are known by their files. Equal counts prove nothing,
 * since a test may give the same each time.
 */
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <time.h>

#include "capture/input.h"
#include "lib/clock.h"
#include "lib/path.h"

/* A file's time moves in steps of up to this. */
#define TICK_USECS	10000

/* @origin, with @text mixed in. */
__u64 mix_origin(__u64 origin, const char *text)
{
	return origin == NO_ORIGIN ? NO_ORIGIN : hash_text(path_of("%llx %s", origin, text)) | 1;
}

/* @origin, with the file @path as it is now. A pipe has none, nor has a file that is live. */
__u64 add_origin(__u64 origin, const char *path)
{
	const bool named = strcmp(path, "-");
	struct timespec now;
	struct statfs fs;
	struct stat st;

	if ((named ? stat(path, &st) : fstat(STDIN_FILENO, &st)) || !S_ISREG(st.st_mode) ||
	    (named && !statfs(path, &fs) && fs.f_type == DEBUGFS_MAGIC))
		return NO_ORIGIN;
	/* What is written to it after this command must get another time. */
	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	if (!is_later(now, st.st_ctim) && now.tv_sec + 1 >= st.st_ctim.tv_sec)
		usleep(TICK_USECS);
	return mix_origin(origin, path_of("%llx %llx %llx.%lx", (__u64)st.st_ino, (__u64)st.st_size,
					  (__u64)st.st_ctim.tv_sec, st.st_ctim.tv_nsec));
}
