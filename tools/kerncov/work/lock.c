// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/file.h>

#include "lib/error.h"
#include "lib/file.h"
#include "work/lock.h"

/* Wait for a turn in the folder @dir. Return a descriptor, or -1 on an error. */
int work_lock(const char *dir, enum work_use use)
{
	const int how = use == WORK_BUILD ? LOCK_EX : LOCK_SH;
	int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0 && !flock(fd, how | LOCK_NB))
		return fd;
	if (errno == EWOULDBLOCK) {
		notice("waiting for another kerncov to finish in %s", dir);
		if (!flock(fd, how))
			return fd;
	}
	close_scoped(&fd);
	return fail_errno("cannot lock %s", dir);
}
