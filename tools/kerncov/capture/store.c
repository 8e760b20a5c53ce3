// SPDX-License-Identifier: GPL-2.0
/* Store captures in files that other processes and machines may be adding to. */
#include <fcntl.h>
#include <sys/random.h>
#include <time.h>

#include "capture/capture.h"
#include "capture/input.h"
#include "capture/replace.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/output.h"
#include "lib/path.h"
#include "lib/signal.h"
#include "lib/storage.h"
#include "lib/text.h"

/* A target on its way to the disk. */
struct storing {
	char *path;
	int lock;		/* -1 without one */
	bool first;		/* it is to be added to, and there seemed to be no file yet */
	struct output out;	/* closed if there is nothing to write */
};

/*
 * The lock is on a file beside the target, since the target itself is replaced.
 * That file stays: removing it would let a waiter and a newcomer hold one each.
 * Return NULL, or why there is no lock.
 */
static const char *lock_beside(struct storing *st)
{
	char *dir __scoped = path_dir(st->path);
	struct flock whole = { .l_type = F_WRLCK };

	/* Creating the file will say what is wrong. */
	if (!is_dir(dir))
		return NULL;
	if (storage_of(dir) == STORAGE_LOCKLESS)
		return "locks cannot be trusted on its file system";
	st->lock = open(path_of("%s/.%s.lock", dir, path_base(st->path)),
			O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (st->lock >= 0 && !fcntl(st->lock, F_OFD_SETLKW, &whole))
		return NULL;
	return problem_text("it cannot be locked (%s)", strerror(errno));
}

/* Change *@path to a name that no other writer takes, and that a reader of the folder does. */
static int take_own_name(char **path, const char *why)
{
	char *old __scoped = NULL, *stem __scoped = NULL;
	struct timespec now;
	__u64 random;

	/* A guest that has just booted may have no entropy, and could wait for good. */
	if (getrandom(&random, sizeof(random), GRND_INSECURE) != sizeof(random))
		return fail_errno("cannot get random bytes");
	clock_gettime(CLOCK_REALTIME, &now);
	old = *path;
	stem = path_suffix(old, "");
	*path = format("%s.%016llx%08lx%s", stem, random, now.tv_nsec,
		       is_profraw_name(old) ? ".profraw" : ".tar");
	notice("not adding to %s, as %s; the data is in %s, so give the folder as the input", old,
	       why, *path);
	return 0;
}

static int check_bare(const struct captures *sum, const char *path)
{
	const struct profraw *first = sum->profiles.len ? sum->profiles.at[0] : NULL, *raw;

	/* Beside a raw profile, a build's arcs are only a refinement, which this format lacks. */
	for (size_t i = 0; i < sum->units.len; i++) {
		const struct unit *unit = sum->units.at[i];
		bool profiled = false;

		vec_for_each(raw, &sum->profiles)
			profiled |= vec_has(&unit->ids, raw->shape.id);
		if (!profiled)
			return fail("%s can hold only raw profiles, and there are gcov counts; give a name that does not end in .profraw",
				    path);
	}
	vec_for_each(raw, &sum->profiles) {
		/* llvm-profdata would take them all for the first one's kind, and say nothing. */
		if (raw->shape.version != first->shape.version)
			return fail("%s cannot hold raw profiles of different modes or compilers; use a capture, or %%b",
				    path);
	}
	if (sum->units.len)
		notice("%s holds no exact counts, only raw profiles; a capture holds both", path);
	return 0;
}

/* Replace the capture @blob with what @path is to hold: with @add, its old counts too. */
static int recode(struct blob *blob, const char *path, bool add)
{
	struct captures sum __scoped_captures = { .quiet = true };

	captures_add_blob(&sum, "the new data", *blob);
	sum.quiet = false;
	if (add)
		captures_add(&sum, path);
	captures_finish(&sum);
	if (sum.refused)
		return fail("%s is left as it was", path);
	if (is_profraw_name(path) && check_bare(&sum, path))
		return -1;
	free(blob->data);
	*blob = is_profraw_name(path) ? captures_encode_bare(&sum) : captures_encode(&sum, NULL);
	return 0;
}

static int write_new(struct storing *st, struct blob *blob, bool add)
{
	const char *unlocked = NULL;
	bool old;

	/* What is added to has to be read, which is the better check. */
	if (!add && check_replaceable(st->path, CAPTURE_FILE))
		return -1;
	if (!is_stdout(st->path) && !is_special(st->path))
		unlocked = lock_beside(st);
	if (interrupted || (add && unlocked && take_own_name(&st->path, unlocked)))
		return -1;
	/* Creating a file refreshes what NFS has cached of the folder, so that comes first. */
	if (output_open(&st->out, st->path))
		return -1;
	old = add && is_file(st->path);
	st->first = add && !old && st->out.final;
	if ((old || is_profraw_name(st->path)) && recode(blob, st->path, old))
		return -1;
	if (!blob->size) {
		notice("%s is not written: no binary with a raw profile has run", st->path);
		output_drop(&st->out);
		return 0;
	}
	fwrite(blob->data, 1, blob->size, st->out.file);
	return output_sync(&st->out);
}

/* Leave @target's new contents on disk, under a temporary name. */
static int prepare(struct storing *st, struct captures *all, const struct target *target, bool add)
{
	struct blob blob = captures_encode(all, target->id);
	int result;

	st->path = is_file(target->path) ? path_absolute(target->path) : xstrdup(target->path);
	result = st->path ? write_new(st, &blob, add) : -1;
	free(blob.data);
	return result;
}

static int commit(struct storing *st)
{
	if (!st->out.file)
		return 0;
	if (st->first && !output_claim_name(&st->out) &&
	    take_own_name(&st->out.final, "the file system hid it until now"))
		return -1;
	return output_close(&st->out);
}

static int compare_targets(const void *a, const void *b)
{
	return strcmp((*(struct target **)a)->path, (*(struct target **)b)->path);
}

/* Replace each struct target, or with @add, add to it. If one cannot be written, none is. */
int captures_store(struct captures *all, struct vec *targets, bool add)
{
	struct storing *storing __scoped = xcalloc(targets->len, sizeof(*storing));
	size_t begun = 0;
	int result = 0;

	/* All writers lock in this order. */
	vec_sort(targets, compare_targets);
	for (; !result && begun < targets->len; begun++) {
		storing[begun].lock = -1;
		result = prepare(&storing[begun], all, targets->at[begun], add);
	}
	if (interrupted)
		result = -1;
	for (size_t i = 0; !result && i < begun; i++)
		result = commit(&storing[i]);
	for (size_t i = 0; i < begun; i++) {
		output_drop(&storing[i].out);
		close_scoped(&storing[i].lock);
		free(storing[i].path);
	}
	return result;
}
