// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/output.h"
#include "lib/path.h"

bool is_stdout(const char *name)
{
	return !strcmp(name, "-") || !strcmp(name, "/dev/stdout");
}

/* @old is the file that is being replaced, or NULL. */
static int open_beside(struct output *out, const struct stat *old)
{
	char *dir __scoped = NULL;
	mode_t mask = umask(0);

	umask(mask);
	out->final = old ? realpath(out->name, NULL) : xstrdup(out->name);
	if (!out->final)
		return -1;
	dir = path_dir(out->final);
	if (try_temp_file(&out->temp, dir))
		return -1;
	/* Some file systems keep no modes. */
	fchmod(out->temp.fd, old ? old->st_mode & 0777 : 0666 & ~mask);
	return fcntl(out->temp.fd, F_DUPFD_CLOEXEC, 0);
}

/* The name "-" is standard output. */
int output_open(struct output *out, const char *name)
{
	struct stat st;
	bool exists = !stat(name, &st);
	int fd;

	*out = (struct output){ .name = xstrdup(is_stdout(name) ? "standard output" : name) };
	if (is_stdout(name))
		fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (exists && !S_ISREG(st.st_mode))
		fd = open(name, O_WRONLY | O_CLOEXEC);
	else
		fd = open_beside(out, exists ? &st : NULL);
	out->file = fd < 0 ? NULL : fdopen(fd, "w");
	if (out->file)
		return 0;
	notice_errno("cannot create %s", out->name);
	close_scoped(&fd);
	output_drop(out);
	return -1;
}

/* Pipes, terminals and some shared file systems have nothing to flush. */
static bool sync_failed(int fd)
{
	return fsync(fd) && errno != EINVAL && errno != EROFS;
}

/* Get the data to the disk, still without its name. */
int output_sync(struct output *out)
{
	if (fflush(out->file) || ferror(out->file) ||
	    (!out->renewable && sync_failed(fileno(out->file))))
		return fail_errno("cannot write %s", out->name);
	return 0;
}

static int give_name(struct output *out)
{
	char *path __scoped = path_dir(out->final);
	int dir __scoped_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (rename(out->temp.path, out->final))
		return -1;
	/* rename() does nothing if both names are links to one file. */
	if (out->linked)
		unlink(out->temp.path);
	temp_forget(&out->temp);
	return dir >= 0 && !out->renewable && sync_failed(dir) ? -1 : 0;
}

/* Give the file its name. It is closed after an error too. */
int output_close(struct output *out)
{
	int result = output_sync(out);

	if (!result && (fclose(steal(out->file)) || (out->final && give_name(out))))
		result = fail_errno("cannot write %s", out->name);
	output_drop(out);
	return result;
}

/*
 * Between output_sync() and output_close(), for a name that seemed to be free.
 * Return false if it is not. Unlike a look-up, which NFS may answer from its
 * cache, link() always asks the server.
 */
bool output_claim_name(struct output *out)
{
	out->linked = !link(out->temp.path, out->final);
	return out->linked || errno != EEXIST;
}

/* Close it, and leave the old file as it was. */
void output_drop(struct output *out)
{
	if (out->file)
		fclose(out->file);
	temp_remove(&out->temp);
	free(out->name);
	free(out->final);
	*out = (struct output){};
}

/* Fill @out with the file @from, and close it. */
int output_copy(struct output *out, const char *from)
{
	int fd __scoped_fd = open(from, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		notice_errno("cannot read %s", from);
	else if (!copy_fd(fd, from, fileno(out->file), out->name))
		return output_close(out);
	output_drop(out);
	return -1;
}

/* Replace a file in one step, unless it has this content: make watches its time. */
int update_file(const char *path, const void *data, size_t size)
{
	struct output out;
	struct blob old;
	bool same = !try_read_file(path, &old) && old.size == size && !memcmp(old.data, data, size);

	free(old.data);
	if (same)
		return 0;
	if (make_parent(path) || output_open(&out, path))
		return -1;
	fwrite(data, 1, size, out.file);
	return output_close(&out);
}
