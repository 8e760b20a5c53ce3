// SPDX-License-Identifier: GPL-2.0
/* The command's standard input, from the chunks of guest.h: through a pipe, or a terminal. */
#include <fcntl.h>
#include <pty.h>
#include <sys/stat.h>

#include "guest/init.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"

static struct {
	int bell;		/* -1 if the command gets no input, as for the next two */
	int ours;		/* the end that we write to; -1 once the input is over */
	int theirs;
	bool terminal;
	struct blob chunk;	/* no data while we wait for the bell */
	size_t written;
} feeder = { -1, -1, -1 };

/* The console is also the kernel's log, so it must not echo. */
static int open_bell(const char *device)
{
	struct termios settings;

	if (link_is_open()) {
		feeder.bell = link_bell();
		return 0;
	}
	feeder.bell = open(device, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	if (feeder.bell < 0 || tcgetattr(feeder.bell, &settings))
		return -1;
	settings.c_lflag = 0;
	return tcsetattr(feeder.bell, TCSANOW, &settings);
}

static void set_window(void)
{
	struct blob size;

	if (!try_read_file(GUEST_WINDOW, &size) && size.size == sizeof(struct winsize))
		ioctl(feeder.ours, TIOCSWINSZ, size.data);
	free(size.data);
}

static int open_terminal(void)
{
	struct termios settings;

	if (openpty(&feeder.ours, &feeder.theirs, NULL, NULL, NULL) ||
	    tcgetattr(feeder.theirs, &settings))
		return -1;
	settings.c_iflag |= IUTF8;
	set_window();
	return tcsetattr(feeder.theirs, TCSANOW, &settings) ?:
	       fcntl(feeder.ours, F_SETFD, FD_CLOEXEC) ?: fcntl(feeder.theirs, F_SETFD, FD_CLOEXEC);
}

/* A pipe of one page has room only when it is empty. So poll() tells when all has been read. */
static int open_pipe(void)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	feeder.theirs = ends[0];
	feeder.ours = ends[1];
	return fcntl(feeder.ours, F_SETPIPE_SZ, 1) < 0 ? -1 : fchmod(feeder.theirs, 0666);
}

static int ask_for_input(void)
{
	link_send(LINK_REMOVE, GUEST_INPUT, "", 0);
	return unlink(GUEST_INPUT);
}

/* The current folder is the exchange. */
int feeder_open(const struct plan *plan)
{
	const char *bell = plan_one(plan, "bell");

	if (!bell)
		return 0;
	feeder.terminal = plan_one(plan, "terminal");
	if (open_bell(bell) || (feeder.terminal ? open_terminal() : open_pipe()) ||
	    fcntl(feeder.ours, F_SETFL, O_NONBLOCK) || ask_for_input())
		return fail_errno("cannot give the command its %s",
				  feeder.terminal ? "terminal" : "standard input");
	return 0;
}

/* In a child that leads a session. */
int feeder_attach(void)
{
	const int input = feeder.theirs < 0 ? open("/dev/null", O_RDONLY | O_CLOEXEC) :
					      feeder.theirs;

	if (input < 0 || dup2(input, STDIN_FILENO) < 0 ||
	    (feeder.terminal && (ioctl(input, TIOCSCTTY, 0) || dup2(input, STDOUT_FILENO) < 0 ||
				 dup2(input, STDERR_FILENO) < 0)))
		return fail_errno("cannot start the command");
	return 0;
}

/* Say what feeder_serve() waits for. */
void feeder_watch(struct pollfd fds[FEEDER_FDS])
{
	const int events = (feeder.chunk.data ? POLLOUT : 0) | (feeder.terminal ? POLLIN : 0);

	fds[0] = (struct pollfd){ feeder.bell, POLLIN };
	fds[1] = (struct pollfd){ feeder.ours, (short)events };
}

static void close_our_end(void)
{
	close_scoped(&feeder.ours);
	feeder.ours = -1;
	free(steal(feeder.chunk.data));
}

static void take_chunk(void)
{
	if (feeder.chunk.data || feeder.ours < 0)
		return;
	feeder.written = 0;
	if (read_file(GUEST_INPUT, &feeder.chunk) || (!feeder.chunk.size && !feeder.terminal))
		close_our_end();
	else if (!feeder.chunk.size)
		feeder.chunk.data[feeder.chunk.size++] = CEOF;
}

static void answer_bells(void)
{
	char bell;

	while (read(feeder.bell, &bell, 1) == 1) {
		if (bell == BELL_INPUT)
			take_chunk();
		else if (bell == BELL_WINDOW)
			set_window();
	}
}

static void write_some(void)
{
	const size_t left = feeder.chunk.size - feeder.written;
	const char *rest = feeder.chunk.data + feeder.written;
	const ssize_t done = left ? write(feeder.ours, rest, left) : 0;

	if (done > 0)
		feeder.written += done;
	if (left)
		return;
	free(steal(feeder.chunk.data));
	ask_for_input();
}

/* Return whether the terminal had output. If nobody reads that any more, hang up. */
static bool show_some(void)
{
	char data[4096];
	const ssize_t size = read(feeder.ours, data, sizeof(data));

	if (size > 0)
		streams_send(data, size);
	if (streams_closed())
		close_our_end();
	return size > 0;
}

void feeder_serve(const struct pollfd fds[FEEDER_FDS])
{
	if (fds[1].revents & POLLOUT)
		write_some();
	if (fds[1].revents & POLLIN)
		show_some();
	if (fds[0].revents)
		answer_bells();
}

/* Once the command and all that it started have ended. */
void feeder_close(void)
{
	char *taken __scoped = NULL;
	int unread = 0;

	while (feeder.terminal && show_some())
		;
	if (!feeder.chunk.data || ioctl(feeder.theirs, FIONREAD, &unread) ||
	    (size_t)unread >= feeder.written)
		return;
	taken = format("%zu", feeder.written - unread);
	if (tell_host(GUEST_INPUT_TAKEN, taken, strlen(taken)))
		notice("the host's input keeps what the command has read");
}
