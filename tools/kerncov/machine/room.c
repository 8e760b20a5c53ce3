// SPDX-License-Identifier: GPL-2.0
/* Noticing that $TMPDIR has filled. A guest can then neither log nor answer, and seems to hang. */
#include <fcntl.h>
#include <sys/param.h>
#include <sys/statvfs.h>

#include "guest/guest.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "machine/room.h"

#define CHECK_SECONDS	0.2
#define RESERVE		(16ULL << 20)

#define room_path(room, name)	path_of("%s/%s", (room)->exchange, name)

/* The results are often on the same disk, so some of it is held back for them, where it can be. */
int room_watch(struct room *room, const char *exchange)
{
	struct statvfs fs;

	*room = (struct room){ exchange, open(exchange, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600) };
	if (write_file(room_path(room, GUEST_ROOM), "", 0))
		return -1;
	if (!fstatvfs(room->reserve, &fs))
		fallocate(room->reserve, FALLOC_FL_KEEP_SIZE, 0,
			  (off_t)MIN(RESERVE, fs.f_bavail * fs.f_frsize / 8));
	return 0;
}

/* Unlike statvfs(), a try also meets quotas, and the blocks that only root may use. */
static bool write_fails(const char *path)
{
	static const char block[4096];
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	bool failed = (fd < 0 || write(fd, block, sizeof(block)) < 0) && lacks_room(errno);

	failed |= fd >= 0 && close(fd) && lacks_room(errno);
	unlink(path);
	return failed;
}

/* Unless @at_once, it looks only now and then. Once it is true, it stays so. */
bool room_is_full(struct room *room, bool at_once)
{
	if (room->full || !room->exchange || (!at_once && now() < room->checked + CHECK_SECONDS))
		return room->full;
	room->checked = now();
	room->full = write_fails(room_path(room, "probe")) ||
		     (!is_file(room_path(room, GUEST_ROOM)) && is_dir(room->exchange));
	return room->full;
}

/* Give the reserve back, and watch no more. */
void room_release(struct room *room)
{
	if (room->exchange)
		close_scoped(&room->reserve);
	room->exchange = NULL;
}
