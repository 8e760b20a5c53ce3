// SPDX-License-Identifier: GPL-2.0
/* Unpacking with no library: by the machine's own gzip, bzip2, xz or zstd. */
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>

#include "lib/file.h"
#include "lib/process.h"
#include "lib/text.h"
#include "lib/unpack.h"

#define CHUNK		(32 << 10)

struct unpack {
	int fd;			/* the file, or else the program's output */
	const char *program;
	pid_t pid;		/* 0 if it is not running */
	char *problem;
	size_t waiting;		/* in @data, from unpack_open() */
	char data[CHUNK];
};

/* This takes over @problem. */
static ssize_t give_up(struct unpack *unpack, char *problem)
{
	unpack->problem = problem;
	return -1;
}

static ssize_t fill(struct unpack *unpack)
{
	ssize_t size = 0, got;

	do {
		got = read(unpack->fd, unpack->data + size, CHUNK - size);
		if (got < 0)
			return give_up(unpack, xstrdup(strerror(errno)));
		size += got;
	} while (got && size < CHUNK);
	return size;
}

/* A descriptor that gives the last @size bytes again, and then the rest. -1 on an error. */
static int take_back(const struct unpack *unpack, ssize_t size)
{
	int copy;

	if (lseek(unpack->fd, -size, SEEK_CUR) >= 0)
		return fcntl(unpack->fd, F_DUPFD_CLOEXEC, 0);
	copy = memfd_create("input", MFD_CLOEXEC);
	if (copy >= 0 && !write_all(copy, "memory", unpack->data, size) &&
	    !copy_fd(unpack->fd, "the input", copy, "memory") && !lseek(copy, 0, SEEK_SET))
		return copy;
	close_scoped(&copy);
	return -1;
}

/* Return 0 or an error number. */
static int start_program(struct unpack *unpack, ssize_t size)
{
	char *const argv[] = { (char *)unpack->program, "-dc", NULL };
	int input __scoped_fd = take_back(unpack, size);
	posix_spawn_file_actions_t actions;
	int ends[2], error;

	if (input < 0 || pipe2(ends, O_CLOEXEC))
		return errno;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	error = posix_spawnp(&unpack->pid, *argv, &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	close(unpack->fd);
	unpack->fd = ends[0];
	return error;
}

/* Take over @fd. An error shows at the first read. */
struct unpack *unpack_open(int fd)
{
	struct unpack *unpack = xcalloc(1, sizeof(*unpack));
	ssize_t size;
	int error;

	unpack->fd = fd;
	size = fill(unpack);
	if (size < 0)
		return unpack;
	unpack->program = compressor_of(unpack->data, size);
	unpack->waiting = unpack->program ? 0 : size;
	error = unpack->program ? start_program(unpack, size) : 0;
	if (error)
		give_up(unpack, format("kerncov-static needs the program %s to unpack it: %s",
				       unpack->program, strerror(error)));
	return unpack;
}

static int end_program(struct unpack *unpack)
{
	const int code = unpack->pid ? wait_for(unpack->pid) : 0;

	unpack->pid = 0;
	return code;
}

/* Point *@data at the next bytes. Return how many, 0 at the end, or -1 for a problem. */
ssize_t unpack_read(struct unpack *unpack, const void **data)
{
	const ssize_t size = unpack->problem ? -1 : (ssize_t)unpack->waiting ?: fill(unpack);

	*data = unpack->data;
	unpack->waiting = 0;
	if (!size && end_program(unpack))
		return give_up(unpack,
			       format("its %s data is cut short or damaged", unpack->program));
	return size;
}

/* Why a read failed, or NULL. It lasts until unpack_close(). */
const char *unpack_problem(const struct unpack *unpack)
{
	return unpack->problem;
}

void unpack_close(struct unpack *unpack)
{
	close(unpack->fd);
	end_program(unpack);
	free(unpack->problem);
	free(unpack);
}
