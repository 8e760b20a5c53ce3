// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

void close_scoped(const int *fd)
{
	int error = errno;

	if (*fd >= 0)
		close(*fd);
	errno = error;
}

bool is_file(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISREG(st.st_mode);
}

/* It exists, and is no plain file. One look, since another process may be creating it. */
bool is_special(const char *path)
{
	struct stat st;

	return !stat(path, &st) && !S_ISREG(st.st_mode);
}

bool is_dir(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISDIR(st.st_mode);
}

bool is_link(const char *path)
{
	struct stat st;

	return !lstat(path, &st) && S_ISLNK(st.st_mode);
}

bool same_file(const char *a, const char *b)
{
	struct stat x, y;

	return !stat(a, &x) && !stat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

/* What tells a plain file from all others, by whichever name, for the caller to free; or NULL. */
char *file_identity(const char *path)
{
	struct stat st;

	if ((strcmp(path, "-") ? stat(path, &st) : fstat(STDIN_FILENO, &st)) ||
	    !S_ISREG(st.st_mode))
		return NULL;
	return format("%llx:%llx", (__u64)st.st_dev, (__u64)st.st_ino);
}

/* Whether @path is the file @outer, or is in that folder, by whichever names. */
bool is_within(const char *path, const char *outer)
{
	char *inner __scoped = realpath(path, NULL), *real __scoped = realpath(outer, NULL);

	return same_file(path, outer) || (inner && real && path_below(inner, real));
}

/*
 * Read a regular file to its end, whatever size it states: debugfs may say 0.
 * The caller frees the data, of which there is none after an error.
 */
int try_read_file(const char *path, struct blob *blob)
{
	int fd __scoped_fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char *data __scoped = NULL;
	size_t room, size = 0;
	struct stat st;
	ssize_t got;

	*blob = (struct blob){};
	if (fd < 0 || fstat(fd, &st))
		return -1;
	if (!S_ISREG(st.st_mode) || (size_t)st.st_size > FILE_LIMIT) {
		errno = S_ISREG(st.st_mode) ? EFBIG : S_ISDIR(st.st_mode) ? EISDIR : EINVAL;
		return -1;
	}

	room = st.st_size + BUFSIZ;
	data = must_have(malloc(room + 1));
	while ((got = read(fd, data + size, room - size))) {
		if (got < 0)
			return -1;
		size += got;
		if (size > FILE_LIMIT) {
			errno = EFBIG;
			return -1;
		}
		if (size == room) {
			room *= 2;
			data = xgrow(data, size, room + 1, 1);
		}
	}
	data[size] = '\0';
	*blob = (struct blob){ steal(data), size };
	return 0;
}

/* Likewise, for text. NULL if it cannot be read. */
char *try_read_text(const char *path)
{
	struct blob blob;

	return try_read_file(path, &blob) ? NULL : blob.data;
}

int read_file(const char *path, struct blob *blob)
{
	return try_read_file(path, blob) ? fail_errno("cannot read %s", path) : 0;
}

/* Add the names in a folder, sorted, to @names, which then owns them. */
int try_list_dir(const char *path, struct vec *names)
{
	struct dirent **entries;
	int count = scandir(path, &entries, NULL, alphasort);

	if (count < 0)
		return -1;
	for (int i = 0; i < count; i++) {
		if (strcmp(entries[i]->d_name, ".") && strcmp(entries[i]->d_name, ".."))
			vec_add(names, xstrdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return 0;
}

/* 1 if two files differ, or for two folders, any file that both have. -1 on an error. */
int files_differ(const char *a, const char *b)
{
	struct vec names __scoped_items = {};
	struct blob x = {}, y = {};
	int result = 0;

	if (is_file(a) && is_file(b)) {
		result = read_file(a, &x) ?: read_file(b, &y) ?:
			 x.size != y.size || memcmp(x.data, y.data, x.size);
		free(x.data);
		free(y.data);
	} else if (is_dir(a) && is_dir(b) && try_list_dir(a, &names)) {
		return fail_errno("cannot read %s", a);
	}
	for (size_t i = 0; !result && i < names.len; i++) {
		const char *name = names.at[i];

		result = files_differ(path_of("%s/%s", a, name), path_of("%s/%s", b, name));
	}
	return result;
}

int write_all(int fd, const char *name, const char *data, size_t size)
{
	while (size) {
		ssize_t done = write(fd, data, size);

		if (done < 0)
			return fail_errno("cannot write %s", name);
		data += done;
		size -= done;
	}
	return 0;
}

/* Close @fd after writing to it gave @result. */
static int finish_writing(int fd, const char *name, int result)
{
	return close(fd) && !result ? fail_errno("cannot write %s", name) : result;
}

/* Write a scratch file, making its folder. */
int write_file(const char *path, const void *data, size_t size)
{
	int fd;

	if (make_parent(path))
		return -1;
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0)
		return fail_errno("cannot create %s", path);
	return finish_writing(fd, path, write_all(fd, path, data, size));
}

/* Copy until @from has no more for now. */
int copy_fd(int from, const char *from_name, int to, const char *to_name)
{
	char buffer[64 << 10];
	ssize_t got;

	while ((got = read(from, buffer, sizeof(buffer))) > 0) {
		if (write_all(to, to_name, buffer, got))
			return -1;
	}
	return got < 0 && errno != EAGAIN ? fail_errno("cannot read %s", from_name) : 0;
}

/* Copy a file with its mode and time, making the copy's folder. */
int copy_file(const char *from, const char *to)
{
	int in __scoped_fd = open(from, O_RDONLY | O_CLOEXEC);
	struct stat st;
	int out, result;

	if (in < 0 || fstat(in, &st))
		return fail_errno("cannot read %s", from);
	if (make_parent(to))
		return -1;
	unlink(to);
	out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (st.st_mode & 0777) | 0200);
	if (out < 0)
		return fail_errno("cannot create %s", to);
	result = copy_fd(in, from, out, to);
	if (!result && futimens(out, (struct timespec[]){ st.st_atim, st.st_mtim }))
		result = fail_errno("cannot write %s", to);
	return finish_writing(out, to, result);
}

int make_dirs(const char *path)
{
	int error;

	if (is_dir(path))
		return 0;
	if (strchr(path, '/') && make_parent(path))
		return -1;
	error = mkdir(path, 0777) ? errno : 0;
	if (!error || is_dir(path))
		return 0;
	errno = error;
	return fail_errno("cannot create the folder %s", path);
}

/* Make the folder that @path is in. */
int make_parent(const char *path)
{
	char *dir __scoped = path_dir(path);

	return make_dirs(dir);
}

int make_link(const char *target, const char *path)
{
	if (make_parent(path))
		return -1;
	return symlink(target, path) ? fail_errno("cannot create the link %s", path) : 0;
}
