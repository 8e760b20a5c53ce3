// SPDX-License-Identifier: GPL-2.0
/*
 * The folders of --share, and who owns the files in them.
 *
 * As root, QEMU gives a new file to the guest's user who made it. Any other user
 * cannot give files away, so QEMU must then "map" the share: it notes each file's
 * owner, mode and type in extended attributes. It also stores a link as a plain
 * file, and cannot read real links. So a share that has any is not mapped, and
 * the last run to leave a mapped one turns its files into what they stand for.
 */
#include <fcntl.h>
#include <fts.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "lib/error.h"
#include "lib/file.h"
#include "machine/shares.h"

#define MOST_FILES	20000
#define QEMU_NOTE	"user.virtfs."
/* On the top folder: the notes below are from our runs, and not from the user's own QEMU. */
#define OUR_MARK	"user.kerncov.mapped"

static const char *const notes[] = {
	QEMU_NOTE "uid", QEMU_NOTE "gid", QEMU_NOTE "mode", QEMU_NOTE "rdev",
};

int share_add(struct job *job, const char *path)
{
	struct share *share = arena_alloc(&job->arena, 1, sizeof(*share));

	if (!is_dir(path))
		return fail("--share %s: there is no such folder", path);
	share->path = arena_keep(&job->arena, path_absolute(path));
	vec_add(&job->shares, share);
	return share->path ? 0 : -1;
}

static FTS *start_walk(const struct share *share)
{
	return must_have(fts_open((char *[]){ (char *)share->path, NULL },
				  FTS_PHYSICAL | FTS_NOCHDIR, NULL));
}

static bool has_notes(const char *path)
{
	char names[XATTR_NAME_MAX * 4];
	const ssize_t size = llistxattr(path, names, sizeof(names));

	return size > 0 && memmem(names, size, QEMU_NOTE, strlen(QEMU_NOTE));
}

/* Why the share must not be mapped, or NULL. */
static const char *find_obstacle(const struct share *share)
{
	const bool marked = getxattr(share->path, OUR_MARK, NULL, 0) >= 0;
	FTS *walk = start_walk(share);
	const char *obstacle = NULL;
	const FTSENT *file;

	for (size_t count = 0; !obstacle && (file = fts_read(walk));) {
		if (file->fts_info == FTS_SL)
			obstacle = "it has symbolic links";
		else if (file->fts_info != FTS_DP && ++count > MOST_FILES)
			obstacle = "it has too many files";
		else if (!marked && has_notes(file->fts_path))
			obstacle = "another QEMU keeps owners in it";
	}
	fts_close(walk);
	return obstacle;
}

static const char *map(struct share *share)
{
	const char *obstacle;

	share->lock = open(share->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (share->lock < 0 || flock(share->lock, LOCK_SH))
		obstacle = "it cannot be locked";
	else
		obstacle = find_obstacle(share);
	if (!obstacle && setxattr(share->path, OUR_MARK, "", 0, 0))
		obstacle = "it takes no extended attributes";
	share->mapped = !obstacle;
	if (obstacle)
		close_scoped(&share->lock);
	return obstacle;
}

/* Before the first guest starts. */
void shares_open(const struct job *job)
{
	struct share *share;

	vec_for_each(share, &job->shares)
		share->no_owners = geteuid() ? map(share) : NULL;
}

static int restore_link(const char *path)
{
	char *target __scoped = try_read_text(path);

	return !target || unlink(path) || symlink(target, path);
}

/* This only sets errno. A device, a pipe or a socket stays an empty file. */
static int restore(const char *path)
{
	__u32 mode;
	bool has_mode;

	if (!has_notes(path))
		return 0;
	has_mode = lgetxattr(path, QEMU_NOTE "mode", &mode, sizeof(mode)) == sizeof(mode);
	if (has_mode && S_ISLNK(mode))
		return restore_link(path);
	for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
		if (lremovexattr(path, notes[i]) && errno != ENODATA)
			return -1;
	}
	/* What was to run as the guest's root must not run as this user. */
	return has_mode ? chmod(path, mode & (S_ISDIR(mode) ? ALLPERMS : ACCESSPERMS)) : 0;
}

static int unmap(const struct share *share)
{
	FTS *walk = start_walk(share);
	const FTSENT *file;
	int result = 0;

	/* A folder comes after its files, since its mode may shut them off. */
	while ((file = fts_read(walk))) {
		if ((file->fts_info == FTS_F || file->fts_info == FTS_DP) &&
		    restore(file->fts_path))
			result = fail_errno("cannot give %s the mode that it had in the guest",
					    file->fts_path);
	}
	fts_close(walk);
	if (!result)
		removexattr(share->path, OUR_MARK);
	return result;
}

/* After the last guest has ended. */
int shares_close(const struct job *job)
{
	struct share *share;
	int result = 0;

	vec_for_each(share, &job->shares) {
		if (!share->mapped)
			continue;
		if (!flock(share->lock, LOCK_EX | LOCK_NB) && unmap(share))
			result = -1;
		close(share->lock);
		share->mapped = false;
	}
	return result;
}

/* After a failure, name what may have caused it. */
void shares_explain(const struct job *job)
{
	const struct share *share;

	vec_for_each(share, &job->shares) {
		if (share->no_owners)
			notice("note that a test that is not root cannot own files in %s, as %s",
			       share->path, share->no_owners);
	}
}
