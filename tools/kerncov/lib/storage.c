// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "lib/file.h"
#include "lib/storage.h"
#include "lib/text.h"

/* Mount options with which a network file system keeps its locks to one machine. */
static bool locks_stay_here(char *options)
{
	const char *option, *which;

	while ((option = strsep(&options, ", "))) {
		which = after(option, "local_lock=");
		if (!strcmp(option, "nolock") || !strcmp(option, "nobrl") ||
		    (which && strcmp(which, "none")))
			return true;
	}
	return false;
}

/* @mountinfo's lines are "ID PARENT MAJOR:MINOR ROOT POINT OPTIONS... - TYPE SOURCE OPTIONS". */
enum storage storage_in(const char *mountinfo, dev_t device)
{
	/* A space in a name is in octal, so neither text can be part of one. */
	char *number __scoped = format(" %u:%u ", major(device), minor(device));
	const char *line = strstr(mountinfo, number);
	char *type __scoped = NULL;

	line = line ? strstr(line, " - ") : NULL;
	if (!line)
		return STORAGE_LOCAL;
	line += strlen(" - ");
	type = xcopy(line, strcspn(line, "\n"));
	if (after(type, "9p ") || after(type, "fuse") || after(type, "virtiofs "))
		return STORAGE_LOCKLESS;
	if (after(type, "nfs") || after(type, "cifs ") || after(type, "smb3 "))
		return locks_stay_here(strrchr(type, ' ')) ? STORAGE_LOCKLESS : STORAGE_REMOTE;
	return STORAGE_LOCAL;
}

/* statfs() on a 9p share gives the type of the host's file system, so this reads mountinfo. */
enum storage storage_of(const char *path)
{
	/* Thousands of inputs are on one device. */
	static __thread struct { bool known; dev_t device; enum storage storage; } last;
	struct blob mounts;
	struct stat st;

	if (stat(path, &st))
		return STORAGE_LOCKLESS;
	if (last.known && last.device == st.st_dev)
		return last.storage;
	if (try_read_file("/proc/self/mountinfo", &mounts))
		return STORAGE_LOCKLESS;
	last = (typeof(last)){ true, st.st_dev, storage_in(mounts.data, st.st_dev) };
	free(mounts.data);
	return last.storage;
}
