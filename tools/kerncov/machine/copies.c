// SPDX-License-Identifier: GPL-2.0
/* The files of --copy, for the folder in which a machine's commands start. */
#include <fts.h>
#include <sys/stat.h>

#include "guest/guest.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"
#include "machine/copies.h"

#define MOST_BYTES	(256LL << 20)

struct copier {
	struct archive *cpio;
	const struct job *job;
	struct dict sources;	/* the real path, by the name on the machine */
	long long size;
	struct arena arena;
};

/* A path below the current folder stays as it is, and of any other only the last part does. */
static char *name_of(const struct job *job, const char *path)
{
	char *whole __scoped = path_clean(*path == '/' ? path : path_of("%s/%s", job->dir, path));

	return xstrdup(path_below(whole, job->dir) ?: path_of("/%s", path_base(whole)));
}

static int copy_entry(struct copier *copier, const FTSENT *file, const char *name)
{
	const char *earlier = dict_get(&copier->sources, name);

	if (file->fts_info == FTS_DP || (earlier && !strcmp(earlier, file->fts_path)))
		return 0;
	if (earlier)
		return fail("--copy: %s and %s would have one name on the machine", earlier,
			    file->fts_path);
	if (file->fts_info != FTS_D && file->fts_info != FTS_F && file->fts_info != FTS_SL)
		return fail("--copy: %s is no file, folder or link that can be read",
			    file->fts_path);
	copier->size += file->fts_statp->st_size;
	if (copier->size > MOST_BYTES)
		return fail("--copy takes at most %lld MiB in all; put larger files on the machine yourself",
			    MOST_BYTES >> 20);
	dict_put(&copier->sources, name, arena_text(&copier->arena, file->fts_path));
	return cpio_add_copy(copier->cpio, name, file->fts_path);
}

/* A work folder that is inside @path stays home. */
static int copy_tree(struct copier *copier, const char *path)
{
	char *real __scoped = realpath(path, NULL), *name __scoped = name_of(copier->job, path);
	int result = 0;
	FTSENT *file;
	FTS *walk;

	if (!real)
		return fail_errno("--copy %s", path);
	walk = must_have(fts_open((char *[]){ real, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
	while (!result && (file = fts_read(walk))) {
		if (file->fts_level && file->fts_info == FTS_D &&
		    is_file(path_of("%s/" WORK_INDEX, file->fts_path)))
			fts_set(walk, file, FTS_SKIP);
		else
			result = copy_entry(copier, file,
					    path_of(GUEST_FOLDER "%s%s", name,
						    path_below(file->fts_path, real)));
	}
	fts_close(walk);
	return result;
}

int pack_copies(struct archive *cpio, const struct job *job)
{
	struct copier copier = { cpio, job };
	const char *path;
	int result = 0;

	vec_for_each(path, &job->copies)
		result = result ?: copy_tree(&copier, path);
	dict_free(&copier.sources);
	arena_free(&copier.arena);
	return result;
}
