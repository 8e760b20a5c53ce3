// SPDX-License-Identifier: GPL-2.0
/* Store captures in files that other processes and machines may be adding to. */
#include <fcntl.h>
#include <sys/random.h>
#include <time.h>

#include "capture/capture.h"
#include "capture/input.h"
#include "lib/legacy.h"

/*
 * The lock is on a file beside @path, since @path itself is replaced. It stays:
 * removing it would let a waiter and a newcomer hold one each. It is held until
 * the tool exits. Return NULL, or why there is none.
 */
static const char *lock_beside(const char *path)
{
	struct flock whole = { .l_type = F_WRLCK };
	int fd;

	if (storage_of(path_dir(path)) == STORAGE_LOCKLESS)
		return "locks cannot be trusted on its file system";
	fd = open(format("%s/.%s.lock", path_dir(path), path_base(path)),
		  O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (fd >= 0 && !fcntl(fd, F_OFD_SETLKW, &whole))
		return NULL;
	check_interrupted();
	return format("it cannot be locked (%s)", strerror(errno));
}

/* A name that no other writer takes, and that a reader of the folder does. */
static char *own_name(const char *path)
{
	struct timespec now;
	__u8 random[8];

	/* A guest that has just booted may have no entropy, and could wait for good. */
	if (getrandom(random, sizeof(random), GRND_INSECURE) != sizeof(random))
		err(1, "cannot get random bytes");
	clock_gettime(CLOCK_REALTIME, &now);
	return format("%s.%s%08lx%s", path_suffix(path, ""), hex(random, sizeof(random)),
		      now.tv_nsec, is_profraw_name(path) ? ".profraw" : ".tar");
}

static struct blob encode_bare(struct captures *sum, const char *path)
{
	const struct profraw *first = sum->profiles.len ? sum->profiles.at[0] : NULL, *raw;

	if (sum->units.len)
		errx(1, "%s can hold only raw profiles, and there are gcov counts; give a name that does not end in .profraw",
		     escape(path));
	vec_for_each(raw, &sum->profiles) {
		/* llvm-profdata would take them all for the first one's kind, and say nothing. */
		if (raw->shape.version != first->shape.version)
			errx(1, "%s cannot hold raw profiles of different modes or compilers; use a capture, or %%b",
			     escape(path));
	}
	return captures_encode_bare(sum);
}

/* Leave @target's new contents on disk in @out, under a temporary name. Return false if none. */
static bool prepare(struct captures *all, const struct target *target, bool add, struct output *out)
{
	const char *path = is_file(target->path) ? path_absolute(target->path) : target->path;
	struct blob blob = captures_encode(all, target->id);
	const char *unlocked = NULL;
	struct captures sum = { .quiet = true };
	bool old;

	if (strcmp(path, "-") && (is_file(path) || access(path, F_OK)))
		unlocked = is_dir(path_dir(path)) ? lock_beside(path) : NULL;
	if (add && unlocked) {
		path = own_name(path);
		warnx("not adding to %s, as %s; the data is in %s, so give the folder as the input",
		      escape(target->path), unlocked, escape(path));
	}

	old = add && is_file(path);
	if (old || is_profraw_name(path)) {
		captures_add_blob(&sum, "the new data", blob);
		free(blob.data);
		sum.quiet = false;
		if (old)
			captures_add(&sum, path);
		if (sum.refused)
			errx(1, "%s is left as it was", escape(path));
		blob = is_profraw_name(path) ? encode_bare(&sum, path) :
					       captures_encode(&sum, NULL);
	}
	if (!blob.size) {
		warnx("%s is not written: no binary with a raw profile has run", escape(path));
		return false;
	}
	output_open(out, path);
	fwrite(blob.data, 1, blob.size, out->file);
	output_sync(out);
	free(blob.data);
	return true;
}

static int compare_targets(const void *a, const void *b)
{
	return strcmp((*(struct target **)a)->path, (*(struct target **)b)->path);
}

/* Replace each struct target, or with @add, add to it. If one cannot be written, none is. */
void captures_store(struct captures *all, struct vec *targets, bool add)
{
	struct output *outs = xcalloc(targets->len, sizeof(*outs));
	const struct target *target;
	size_t ready = 0;

	/* All writers lock in this order. */
	vec_sort(targets, compare_targets);
	vec_for_each(target, targets)
		ready += prepare(all, target, add, &outs[ready]);
	check_interrupted();
	for (size_t i = 0; i < ready; i++)
		output_close(&outs[i]);
}
