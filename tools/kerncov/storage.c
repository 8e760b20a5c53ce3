// SPDX-License-Identifier: GPL-2.0
/* What kind of file system a file is on, and mapping it where that is safe. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "util.h"

/* statfs() on a 9p share gives the type of the host's file system, so this reads mountinfo. */
enum storage storage_of(const char *path)
{
	static struct blob mounts;
	char device[32];
	const char *type;
	struct stat st;

	if (stat(path, &st) || (!mounts.size && read_file("/proc/self/mountinfo", &mounts)))
		return STORAGE_LOCKLESS;

	/* "ID PARENT MAJOR:MINOR ROOT POINT OPTIONS... - TYPE SOURCE"; a name's space is octal. */
	snprintf(device, sizeof(device), " %u:%u ", major(st.st_dev), minor(st.st_dev));
	type = strstr(mounts.data, device);
	type = type ? strstr(type, " - ") : NULL;
	if (!type)
		return STORAGE_LOCAL;
	if (after(type, " - 9p ") || after(type, " - fuse") || after(type, " - virtiofs "))
		return STORAGE_LOCKLESS;
	if (after(type, " - nfs") || after(type, " - cifs ") || after(type, " - smb3 "))
		return STORAGE_REMOTE;
	return STORAGE_LOCAL;
}

/* Return false if @path must be read instead: a remote file can change under a mapping. */
bool map_file(const char *path, struct blob *blob)
{
	void *data = MAP_FAILED;
	struct stat st;
	int fd;

	if (getenv("LLVM_PROFILE_NO_MMAP") || !is_file(path) || storage_of(path) != STORAGE_LOCAL)
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	if (!fstat(fd, &st))
		data = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (data == MAP_FAILED)
		return false;
	*blob = (struct blob){ data, st.st_size };
	return true;
}
