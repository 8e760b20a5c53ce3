// SPDX-License-Identifier: GPL-2.0
/*
 * What makedumpfile -F and QEMU write where they cannot seek: after a header, the
 * pieces of a dump, each with its place in that.
 */
#include <endian.h>
#include <fcntl.h>
#include <sys/sendfile.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/temp.h"
#include "recover/flattened.h"

#define HEADER_SIZE	4096
#define LAST_PIECE	(~0ULL)

/* Its bytes follow. */
struct piece {
	__be64 offset;
	__be64 size;
};

static const char *no_copy(void)
{
	return problem_text("is flattened, and cannot be copied to $TMPDIR to be read: %s",
			    strerror(errno));
}

static const char *copy_pieces(const struct dump *dump, __u64 file_size, int to)
{
	struct piece piece;

	for (off_t at = HEADER_SIZE; dump_read_file(dump, at, &piece, sizeof(piece));) {
		const __u64 offset = be64toh(piece.offset), size = be64toh(piece.size);

		at += sizeof(piece);
		if (offset == LAST_PIECE)
			return NULL;
		if (size > file_size - at)
			break;
		/* Each page of the dump takes some bytes of the file, however well it packs. */
		if (offset / HEADER_SIZE > file_size || lseek(to, (off_t)offset, SEEK_SET) < 0)
			return "is damaged";
		for (const off_t end = at + (off_t)size; at < end;) {
			if (sendfile(to, dump->fd, &at, end - at) <= 0)
				return no_copy();
		}
	}
	/* A missing piece would read as zeros, which are counts too. */
	return "is cut short";
}

/* Replace the file of @dump with a temporary one in the usual form. Return NULL, or why not. */
const char *unflatten(struct dump *dump, __u64 file_size)
{
	struct temp dir __scoped_temp = {};
	const char *problem;
	int copy;

	copy = temp_dir(&dir) ?:
	       open(path_of("%s/dump", dir.path), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (copy < 0)
		return no_copy();
	problem = copy_pieces(dump, file_size, copy);
	close(dump->fd);
	dump->fd = copy;
	return problem;
}
