// SPDX-License-Identifier: GPL-2.0
/*
 * The cache of kerncov.ko, which all work folders of a user share.
 *
 * An entry is a folder in which the runtime was compiled. Its name is a hash of
 * what is known beforehand: source, kernel, compiler and settings. Its stamp,
 * which is written last, covers the kernel's files that Kbuild turned out to read.
 */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "build/cache.h"
#include "build/stamp.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/hash.h"
#include "lib/path.h"
#include "lib/signal.h"
#include "lib/temp.h"
#include "lib/text.h"

#define STAMP		"stamp"
#define LOCK		".lock"

/* kerncov's folder in the user's cache, which may be unusable. The caller frees it. */
char *cache_top(void)
{
	const char *home = getenv("XDG_CACHE_HOME") ?: "";
	char *top;

	home = *home ? home : path_of("%s/.cache", getenv("HOME") ?: "/nonexistent");
	top = format("%s/kerncov", home);
	mkdir(home, 0700);
	mkdir(top, 0777);
	return top;
}

/* Where the user's cache cannot serve, the private folder has its own. The caller frees it. */
static char *cache_dir(const struct kbuild *kb)
{
	char *top __scoped = cache_top(), *real;
	const char *dir = path_of("%s/runtimes", top);

	mkdir(dir, 0777);
	real = realpath(dir, NULL);
	if (real && kbuild_accepts_path(real) && !access(real, W_OK))
		return real;
	free(real);
	return format("%s/cache", kb->runtime);
}

static void put_hash(FILE *out, const char *dir, const char *name)
{
	char *hash __scoped = file_sha256(path_of("%s/%s", dir, name));

	fprintf(out, "%s %s\n", name, hash ?: "");
}

/* The caller frees it. */
static char *make_key(const struct kbuild *kb)
{
	const char *name;
	struct blob text;
	FILE *out = blob_open(&text);
	char *key;

	kbuild_describe(kb, out);
	vec_for_each(name, &kb->runtime_files) {
		/* The other scripts are for the code that is measured. */
		if (!after(name, "scripts/") || strstr(name, "foreign"))
			put_hash(out, kb->runtime, name);
	}
	blob_close(out);
	key = data_sha256(text.data, text.size);
	free(text.data);
	return key;
}

/* A lock file's time is that of the entry's last use. It stays, since another may be waiting. */
static void remove_unused(const char *cache)
{
	struct vec names __scoped_items = {};
	const char *name;

	try_list_dir(cache, &names);
	vec_for_each(name, &names) {
		int lock __scoped_fd = open(path_of("%s/%s" LOCK, cache, name), O_RDWR | O_CLOEXEC);
		struct stat st;

		if (lock >= 0 && !flock(lock, LOCK_EX | LOCK_NB) && !fstat(lock, &st) &&
		    time(NULL) - st.st_mtime > UNUSED_AGE)
			remove_tree(path_of("%s/%s", cache, name));
	}
}

static int fill(const struct kbuild *kb, const char *entry)
{
	struct stamp stamp __scoped_stamp = {};
	const char *name;

	if (remove_tree(entry))
		return -1;
	vec_for_each(name, &kb->runtime_files) {
		if (copy_file(path_of("%s/%s", kb->runtime, name), path_of("%s/%s", entry, name)))
			return -1;
	}
	if (kbuild_runtime(kb, entry))
		return -1;
	stamp_add_toolchain(&stamp, kb);
	stamp_add_dependencies(&stamp, entry, kb->kernel.dir);
	stamp_add(&stamp, path_of("%s/kerncov.ko", entry));
	stamp_add(&stamp, path_of("%s/Module.symvers", entry));
	return stamp_write(&stamp, path_of("%s/" STAMP, entry));
}

static int take(const struct kbuild *kb, const char *entry, const char *name)
{
	return copy_file(path_of("%s/%s", entry, name), path_of("%s/%s", kb->runtime, name));
}

/* make inherits the lock, so that what a killed build leaves running still keeps others out. */
static int lock_entry(const char *entry)
{
	const char *path = path_of("%s" LOCK, entry);
	int fd = open(path, O_RDWR | O_CREAT, 0666);

	if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB))
		return fd;
	if (fd >= 0 && errno == EWOULDBLOCK) {
		if (!is_file(path_of("%s/" STAMP, entry)))
			notice("waiting for another kerncov to build kerncov.ko");
		if (!flock(fd, LOCK_EX))
			return fd;
	}
	close_scoped(&fd);
	return interrupted ? -1 : fail_errno("cannot lock %s", path);
}

/* Put kerncov.ko and its Module.symvers in the private folder's runtime/. */
int cache_get_runtime(const struct kbuild *kb)
{
	char *cache __scoped = cache_dir(kb), *key __scoped = make_key(kb);
	const char *entry = path_of("%s/%.32s", cache, key);
	int lock __scoped_fd = make_dirs(cache) ?: lock_entry(entry);
	int result = 0;

	if (lock < 0)
		return -1;
	futimens(lock, NULL);
	if (!stamp_holds(path_of("%s/" STAMP, entry))) {
		remove_unused(cache);
		result = fill(kb, entry);
	}
	result = result ?: take(kb, entry, "kerncov.ko") ?: take(kb, entry, "Module.symvers");
	/* A compiler's wrapper may have left a server running. */
	flock(lock, LOCK_UN);
	return result;
}
