// SPDX-License-Identifier: GPL-2.0
/*
 * Passing the commands' output to the host, in the segments of guest.h.
 *
 * Commands write to pipes, since "> /dev/stderr" would truncate a file. The
 * same two pipes serve all commands, so a daemon can go on writing.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "guest/init.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"

/* A request to the host costs as much as copying many pages, so there must be few. */
#define PIPE_SIZE	0x100000
#define BULK		4096		/* after this much in one go, let more gather */
#define NAP_USECS	10000
#define CHECK_SECONDS	0.2		/* between looks for GUEST_CLOSED */
#define WRITE_TRIES	100

static struct stream {
	int number;
	int pipe[2];		/* the reading end is -1 once the stream is closed */
	int segment;		/* or -1 between two */
	unsigned long sent;
	double checked;
} streams[] = { { STDOUT_FILENO }, { STDERR_FILENO } };

static int exchange_fd;
static FILE *real_stderr;

/* Pass on the @result of writing to the host. If that had no room, wait to be stopped. */
int check_room(int result)
{
	if (result < 0 && lacks_room(errno) && !unlinkat(exchange_fd, GUEST_ROOM, 0)) {
		for (;;)
			pause();
	}
	return result;
}

/* Make it the current folder. This only sets errno. */
int enter_exchange(void)
{
	return fchdir(exchange_fd);
}

/* Write a file of guest.h. */
int tell_host(const char *name, const void *data, size_t size)
{
	link_send(LINK_FILE, name, data, size);
	return link_is_open() ? 0 : check_room(write_file(name, data, size));
}

/* As in a shell's pipeline, whoever writes more then gets SIGPIPE. */
static void close_stream(struct stream *stream)
{
	close(stream->pipe[0]);
	stream->pipe[0] = -1;
}

static bool is_open(struct stream *stream)
{
	if (stream->pipe[0] >= 0 && now() > stream->checked + CHECK_SECONDS) {
		stream->checked = now();
		if (!faccessat(exchange_fd, path_of(GUEST_CLOSED, stream->number), F_OK, 0))
			close_stream(stream);
	}
	return stream->pipe[0] >= 0;
}

/* Return how much of @data the host has got, or -1. */
static ssize_t send_some(struct stream *stream, const char *data, size_t size)
{
	const size_t room = GUEST_SEGMENT_SIZE - stream->sent % GUEST_SEGMENT_SIZE;
	ssize_t done;

	if (link_is_open()) {
		link_send(stream->number, "", data, size);
		return (ssize_t)size;
	}
	if (stream->segment < 0)
		stream->segment = openat(exchange_fd,
					 path_of(GUEST_SEGMENT, stream->number,
						 stream->sent / GUEST_SEGMENT_SIZE),
					 O_WRONLY | O_CLOEXEC);
	done = stream->segment < 0 ? -1 : write(stream->segment, data, MIN(size, room));
	if (done < 0)
		return check_room(-1);
	stream->sent += done;
	if ((size_t)done == room) {
		close(stream->segment);
		stream->segment = -1;
	}
	return done;
}

/* Memory may be short only for a moment. */
static void send_all(struct stream *stream, const char *data, size_t size)
{
	for (int tries = 0; size && is_open(stream);) {
		ssize_t done = send_some(stream, data, size);

		if (done >= 0) {
			data += done;
			size -= done;
			tries = 0;
		} else if (errno == ENOENT || ++tries < WRITE_TRIES) {
			usleep(NAP_USECS);
		} else {
			fprintf(real_stderr, "kerncov: cannot pass on the command's output: %m\n");
			close_stream(stream);
		}
	}
}

/* Pass on what the pipe holds now, and no more: a busy writer must not hold up the caller. */
static size_t pass_on(struct stream *stream)
{
	static char buffer[PIPE_SIZE / 4];
	int waiting = 0, left;
	ssize_t got;

	ioctl(stream->pipe[0], FIONREAD, &waiting);
	for (left = waiting; left > 0; left -= (int)got) {
		got = read(stream->pipe[0], buffer, sizeof(buffer));
		if (got <= 0)
			break;
		send_all(stream, buffer, got);
	}
	return waiting;
}

void streams_flush(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(streams); i++)
		pass_on(&streams[i]);
}

/*
 * Pass output on, after waiting for some, for a signal, or for @fd. Return whether @fd is ready.
 * An agent also serves its link, and waits for a second at most.
 */
bool streams_wait(int fd)
{
	enum { WANTED, LINK, LOG, FEEDER = LOG + 1 + ARRAY_SIZE(streams) };
	struct pollfd fds[FEEDER + FEEDER_FDS] = {
		{ fd, POLLIN }, { link_fd(), POLLIN }, { log_fd(), POLLIN },
		{ streams[0].pipe[0], POLLIN }, { streams[1].pipe[0], POLLIN },
	};
	sigset_t none;
	size_t size;

	sigemptyset(&none);
	feeder_watch(fds + FEEDER);
	ppoll(fds, ARRAY_SIZE(fds), link_is_open() ? &(struct timespec){ .tv_sec = 1 } : NULL,
	      &none);
	if (fds[LOG].revents)
		log_pass_on();
	if (fds[LINK].revents)
		link_receive();
	feeder_serve(fds + FEEDER);
	size = pass_on(&streams[0]);
	size += pass_on(&streams[1]);
	/* Single lines go at once, as the kernel may be about to crash. */
	if (size >= BULK && size < PIPE_SIZE / 2)
		usleep(NAP_USECS);
	return fds[WANTED].revents;
}

/* Add to the standard output. */
void streams_send(const char *data, size_t size)
{
	send_all(&streams[0], data, size);
}

bool streams_closed(void)
{
	return streams[0].pipe[0] < 0 || streams[1].pipe[0] < 0;
}

static ssize_t send_message(void *stream, const char *text, size_t size)
{
	send_all(stream, text, size);
	return (ssize_t)size;
}

/* From here on, this process's messages go to the host too. It must not wait on its own pipe. */
int streams_open(int exchange)
{
	exchange_fd = exchange;
	for (size_t i = 0; i < ARRAY_SIZE(streams); i++) {
		struct stream *stream = &streams[i];

		if (pipe2(stream->pipe, O_CLOEXEC) || fcntl(stream->pipe[0], F_SETFL, O_NONBLOCK))
			return fail_errno("cannot make a pipe");
		fcntl(stream->pipe[0], F_SETPIPE_SZ, PIPE_SIZE);
		/* Or only root could open /dev/stdout. */
		fchmod(stream->pipe[0], 0666);
		stream->segment = -1;
	}
	real_stderr = stderr;
	stderr = must_have(fopencookie(&streams[1], "w",
				       (cookie_io_functions_t){ .write = send_message }));
	setlinebuf(stderr);
	return 0;
}

/* In a child: make the pipes its standard output and error. */
int streams_attach(void)
{
	stderr = real_stderr;
	link_leave();
	for (size_t i = 0; i < ARRAY_SIZE(streams); i++) {
		close(streams[i].pipe[0]);
		/* An earlier command may have left it non-blocking. */
		if (fcntl(streams[i].pipe[1], F_SETFL, 0) ||
		    dup2(streams[i].pipe[1], streams[i].number) < 0)
			return fail_errno("cannot start the command");
	}
	return 0;
}
