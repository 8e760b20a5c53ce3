// SPDX-License-Identifier: GPL-2.0
/* Files that get their names only once they are whole and on disk. */
#include <fcntl.h>
#include <sys/stat.h>

#include "util.h"

/* The name "-" is standard output. */
void output_open(struct output *out, const char *name)
{
	mode_t mask = umask(0);
	struct stat st;
	bool exists = !stat(name, &st);
	int fd;

	umask(mask);
	*out = (struct output){ .name = name };
	if (!strcmp(name, "-") || !strcmp(name, "/dev/stdout")) {
		out->name = "standard output";
		fd = dup(STDOUT_FILENO);
	} else if (exists && !S_ISREG(st.st_mode)) {
		fd = open(name, O_WRONLY | O_CLOEXEC);
	} else {
		out->final = exists ? path_absolute(name) : format("%s", name);
		out->temp = format("%s/.kerncov-XXXXXX", path_dir(out->final));
		fd = mkostemp(out->temp, O_CLOEXEC);
		if (fd >= 0) {
			remove_at_exit(out->temp);
			/* Some file systems keep no modes. */
			fchmod(fd, exists ? st.st_mode & 0777 : 0666 & ~mask);
		}
	}
	out->file = fd < 0 ? NULL : fdopen(fd, "w");
	if (!out->file)
		err(1, "cannot create %s", escape(out->name));
}

/* Pipes, terminals and some shared file systems have nothing to flush. */
static bool sync_failed(int fd)
{
	return fsync(fd) && errno != EINVAL && errno != EROFS;
}

/* Get the data to the disk, still without its name. */
void output_sync(struct output *out)
{
	if (fflush(out->file) || ferror(out->file) || sync_failed(fileno(out->file)))
		err(1, "cannot write %s", escape(out->name));
}

void output_close(struct output *out)
{
	int dir;

	output_sync(out);
	if (fclose(out->file) || (out->final && rename(out->temp, out->final)))
		err(1, "cannot write %s", escape(out->name));
	if (!out->final)
		return;

	dir = open(path_dir(out->final), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir >= 0 && (sync_failed(dir) || close(dir)))
		err(1, "cannot write %s", escape(out->name));
}

/* Fill @out with the file @from, and close it. */
void output_copy(struct output *out, const char *from)
{
	int fd = open(from, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		err(1, "cannot read %s", escape(from));
	copy_fd(fd, from, fileno(out->file), out->name);
	close(fd);
	output_close(out);
}
