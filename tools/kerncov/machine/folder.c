// SPDX-License-Identifier: GPL-2.0
/*
 * Making the current folder writable in the guest, with the host's untouched.
 * That takes an overlay. A kernel that has none gets a copy, if the folder is small.
 */
#include <fts.h>
#include <sys/stat.h>

#include "lib/error.h"
#include "lib/file.h"
#include "machine/folder.h"
#include "machine/shares.h"

#define MOST_FILES	1000
#define MOST_BYTES	(8 << 20)

/* Whether the guest has @dir from a share, or has its own. */
static bool is_provided(const struct job *job, const char *dir)
{
	const struct share *share;

	vec_for_each(share, &job->shares) {
		if (path_below(dir, share->path))
			return true;
	}
	return path_below(dir, "/proc") || path_below(dir, "/sys") ||
	       (path_below(dir, "/dev") && !path_below(dir, "/dev/shm"));
}

/* A user's overlay.ko is under test: it has to unload, and to count only the tests' work. */
static bool may_use_overlay(const struct job *job)
{
	const char *value = config_value(&job->config, "OVERLAY_FS");
	char *modules __scoped = NULL;

	if (strcmp(value, "m"))
		return !strcmp(value, "y");
	if (!job->module_root ||
	    (job->module_dir && is_file(path_of("%s/overlay.ko", job->module_dir))))
		return false;
	modules = try_read_text(path_of("%s/lib/modules/%s/modules.dep", job->module_root,
					job->release));
	return modules && strstr(modules, "/overlay.ko");
}

static bool can_copy(const FTSENT *file)
{
	return file->fts_info == FTS_D || file->fts_info == FTS_SL ||
	       (file->fts_info == FTS_F && !access(file->fts_path, R_OK));
}

/* Return whether the list is whole. */
static bool list_files(struct job *job, const struct work *work)
{
	FTS *walk = must_have(fts_open((char *[]){ (char *)job->dir, NULL },
				       FTS_PHYSICAL | FTS_NOCHDIR, NULL));
	FTSENT *file;
	off_t size = 0;

	while ((file = fts_read(walk))) {
		if (file->fts_info == FTS_DP)
			continue;
		if (!can_copy(file) || job->copied.len > MOST_FILES)
			break;
		size += file->fts_info == FTS_F ? file->fts_statp->st_size : 0;
		if (size > MOST_BYTES)
			break;
		vec_add(&job->copied, arena_text(&job->arena, file->fts_path));
		if (file->fts_level && work->dir && !strcmp(file->fts_path, work->dir)) {
			job->not_copied = arena_text(&job->arena, work->dir);
			fts_set(walk, file, FTS_SKIP);
		}
	}
	fts_close(walk);
	return !file;
}

/* After job_find_kernel(). */
int folder_choose(struct job *job, const struct work *work)
{
	job->dir = arena_keep(&job->arena, path_absolute("."));
	if (!job->dir)
		return -1;
	if (job->remotes.len || is_provided(job, job->dir))
		job->folder = FOLDER_AS_IT_IS;
	else if (may_use_overlay(job))
		job->folder = FOLDER_OVERLAY;
	else
		job->folder = list_files(job, work) ? FOLDER_COPY : FOLDER_READ_ONLY;
	return 0;
}

/* After a failure, name what may have caused it. */
void folder_explain(const struct job *job)
{
	if (job->folder == FOLDER_READ_ONLY)
		notice("note that the current folder was read-only in the guest: without the kernel's CONFIG_OVERLAY_FS it is copied, up to %d plain files and %d MiB; --share . lets the guest write to it",
		       MOST_FILES, MOST_BYTES >> 20);
}
