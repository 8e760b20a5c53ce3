// SPDX-License-Identifier: GPL-2.0
/* Reading, writing, copying and removing files. */
#include <archive.h>
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>

#include "util.h"

bool is_file(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISREG(st.st_mode);
}

bool is_dir(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISDIR(st.st_mode);
}

/*
 * Read a regular file to its end, whatever size it states: debugfs may say 0.
 * Return 0, or -1 with errno set. The caller may free the data.
 */
int read_file(const char *path, struct blob *blob)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), error = 0;
	struct stat st;
	size_t room;
	ssize_t got;

	*blob = (struct blob){};
	if (fd < 0)
		return -1;
	if (fstat(fd, &st) || !S_ISREG(st.st_mode))
		error = EINVAL;
	else if ((size_t)st.st_size > FILE_LIMIT)
		error = EFBIG;

	room = error ? 0 : st.st_size + BUFSIZ;
	blob->data = xcalloc(room + 1, 1);
	while (!error && (got = read(fd, blob->data + blob->size, room - blob->size))) {
		if (got < 0) {
			error = errno;
			break;
		}
		blob->size += got;
		if (blob->size > FILE_LIMIT) {
			error = EFBIG;
		} else if (blob->size == room) {
			room *= 2;
			blob->data = xgrow(blob->data, blob->size, room + 1, 1);
		}
	}
	close(fd);
	errno = error;
	return error ? -1 : 0;
}

struct blob must_read(const char *path)
{
	struct blob blob;

	if (read_file(path, &blob))
		err(1, "cannot read %s", escape(path));
	return blob;
}

/* Read a file, or for "-" standard input, compressed or not. Return NULL, or why not. */
const char *read_decompressed(const char *path, size_t limit, struct blob *blob)
{
	FILE *out = open_memstream(&blob->data, &blob->size);
	struct archive *in = archive_read_new();
	struct archive_entry *entry;
	const char *problem = NULL;
	char buffer[BUFSIZ];
	size_t size = 0;
	ssize_t got;

	archive_read_support_filter_bzip2(in);
	archive_read_support_filter_gzip(in);
	archive_read_support_filter_xz(in);
	archive_read_support_filter_zstd(in);
	archive_read_support_format_empty(in);
	archive_read_support_format_raw(in);
	got = archive_read_open_filename(in, strcmp(path, "-") ? path : NULL, sizeof(buffer)) ?:
	      archive_read_next_header(in, &entry);
	if (!got) {
		while (size <= limit && (got = archive_read_data(in, buffer, sizeof(buffer))) > 0)
			size += fwrite(buffer, 1, got, out);
	}
	if (size > limit)
		problem = format("is larger than the limit of %zu MiB", limit >> 20);
	else if (got < 0)
		problem = format("cannot be read: %s", archive_error_string(in) ?: "it is cut short");
	if (ferror(out) || fclose(out))
		err(1, "cannot allocate memory");
	archive_read_free(in);
	return problem;
}

bool same_file(const char *a, const char *b)
{
	struct stat x, y;

	return !stat(a, &x) && !stat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

/* Whether two files differ, or for two folders, any file that both have. */
bool files_differ(const char *a, const char *b)
{
	struct vec names = is_dir(b) ? list_dir(a) : (struct vec){};
	bool different = false;
	const char *name;

	if (is_file(a) && is_file(b)) {
		struct blob x = must_read(a), y = must_read(b);

		different = x.size != y.size || memcmp(x.data, y.data, x.size);
		free(x.data);
		free(y.data);
	}
	vec_for_each(name, &names)
		different |= files_differ(format("%s/%s", a, name), format("%s/%s", b, name));
	return different;
}

void write_all(int fd, const char *name, const char *data, size_t size)
{
	while (size) {
		ssize_t done = write(fd, data, size);

		if (done < 0)
			err(1, "cannot write %s", escape(name));
		data += done;
		size -= done;
	}
}

/* Write a scratch file, making its folder. */
void write_file(const char *path, const void *data, size_t size)
{
	int fd;

	make_dirs(path_dir(path));
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0)
		err(1, "cannot create %s", escape(path));
	write_all(fd, path, data, size);
	if (close(fd))
		err(1, "cannot write %s", escape(path));
}

/* Replace a file in one step, unless it has this content: make watches its time. */
void update_file(const char *path, const void *data, size_t size)
{
	struct output out;
	struct blob old;
	bool same = !read_file(path, &old) && old.size == size && !memcmp(old.data, data, size);

	free(old.data);
	if (same)
		return;
	make_dirs(path_dir(path));
	output_open(&out, path);
	fwrite(data, 1, size, out.file);
	output_close(&out);
}

/* Copy until @from has no more for now. */
void copy_fd(int from, const char *from_name, int to, const char *to_name)
{
	static char buffer[64 << 10];
	ssize_t got;

	while ((got = read(from, buffer, sizeof(buffer))) > 0)
		write_all(to, to_name, buffer, got);
	if (got < 0 && errno != EAGAIN)
		err(1, "cannot read %s", escape(from_name));
}

/* Copy a file with its mode and time, making the copy's folder. */
void copy_file(const char *from, const char *to)
{
	int in = open(from, O_RDONLY | O_CLOEXEC), out;
	struct stat st;

	if (in < 0 || fstat(in, &st))
		err(1, "cannot read %s", escape(from));
	make_dirs(path_dir(to));
	unlink(to);
	out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (st.st_mode & 0777) | 0200);
	if (out < 0)
		err(1, "cannot create %s", escape(to));
	copy_fd(in, from, out, to);
	if (futimens(out, (struct timespec[]){ st.st_atim, st.st_mtim }) || close(out))
		err(1, "cannot write %s", escape(to));
	close(in);
}

void make_dirs(const char *path)
{
	if (is_dir(path))
		return;
	make_dirs(path_dir(path));
	if (mkdir(path, 0777) && !is_dir(path))
		err(1, "cannot create the folder %s", escape(path));
}

void make_link(const char *target, const char *path)
{
	make_dirs(path_dir(path));
	if (symlink(target, path))
		err(1, "cannot create the link %s", escape(path));
}

/* The names in a folder, sorted. If it cannot be read, none, with errno set; else errno is 0. */
struct vec list_dir(const char *path)
{
	struct dirent **entries;
	int count = scandir(path, &entries, NULL, alphasort);
	struct vec names = {};

	if (count < 0)
		return names;
	for (int i = 0; i < count; i++) {
		if (strcmp(entries[i]->d_name, ".") && strcmp(entries[i]->d_name, ".."))
			vec_add(&names, format("%s", entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	errno = 0;
	return names;
}

static int remove_one(const char *path, const struct stat *st, int type, struct FTW *ftw)
{
	if (remove(path))
		warn("cannot remove %s", escape(path));
	return 0;
}

/* Links are removed, never followed. */
void remove_tree(const char *path)
{
	nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

static struct vec doomed;

static void remove_doomed(void)
{
	const char *path;

	vec_for_each(path, &doomed)
		remove_tree(path);
}

void remove_at_exit(const char *path)
{
	if (!doomed.len)
		atexit(remove_doomed);
	vec_add(&doomed, path);
}

/* In a child: they are the parent's to do. */
void forget_removals(void)
{
	doomed = (struct vec){};
}

char *make_temp_dir(void)
{
	char *path = format("%s/kerncov-XXXXXX", getenv("TMPDIR") ?: "/tmp");

	if (!mkdtemp(path))
		err(1, "cannot create %s", escape(path));
	path = path_absolute(path);
	remove_at_exit(path);
	return path;
}
