// SPDX-License-Identifier: GPL-2.0
/*
 * Passing standard input to the guest's command.
 *
 * Of a file, a pipe or a socket, only what the command has read is taken. So in
 * "while read x; do kerncov run ...; done", the rest is left for the loop.
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "guest/guest.h"
#include "lib/error.h"
#include "lib/file.h"
#include "machine/feed.h"

#define CHUNK		0x100000
#define STOP_KEY	CTRL(']')

#define feed_path(feed, name)	path_of("%s/%s", (feed)->exchange, name)

static char buffer[CHUNK];

/* A process in the background is stopped if it touches its terminal. */
static bool is_in_background(void)
{
	const pid_t front = tcgetpgrp(STDIN_FILENO);

	return front > 0 && front != getpgrp();
}

/* In "kerncov run ... | less", the keys are for the program that takes them one by one. */
static bool has_other_reader(void)
{
	struct termios settings;

	return !tcgetattr(STDIN_FILENO, &settings) && !(settings.c_lflag & ICANON);
}

/* Whether the command is a shell with nothing to run. */
static bool is_bare_shell(const struct vec *command)
{
	const char *word;

	vec_for_each(word, command) {
		if (i_word ? *word != '-' || (word[1] != '-' && strchr(word, 'c')) :
		    !strstr(" sh ash bash dash fish ksh zsh ", path_of(" %s ", path_base(word))))
			return false;
	}
	return true;
}

/* With @terminal, the user has asked for one. */
enum feed_kind feed_choose(const struct vec *command, bool terminal)
{
	struct stat input, null;

	if (fstat(STDIN_FILENO, &input))
		return FEED_NONE;
	if (terminal || (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && !is_in_background() &&
			 is_bare_shell(command)))
		return FEED_TERMINAL;
	/* nohup leaves an input that is open only for writing. */
	if ((fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_WRONLY)
		return FEED_NONE;
	if (S_ISCHR(input.st_mode) && !stat("/dev/null", &null) && input.st_rdev == null.st_rdev)
		return FEED_NONE;
	return FEED_PIPE;
}

/* The guest must never see a part of it. */
static int publish(const struct feed *feed, const char *name, const void *data, size_t size)
{
	const char *draft = feed_path(feed, "draft");

	if (write_file(draft, data, size))
		return -1;
	return rename(draft, feed_path(feed, name)) ? fail_errno("cannot rename %s", draft) : 0;
}

/* This fails only if QEMU has ended, or if the guest has thousands of rings to catch up with. */
static void ring(const struct feed *feed, char bell)
{
	int fd __scoped_fd = open(feed->bell, O_WRONLY | O_NONBLOCK | O_CLOEXEC);

	dprintf(fd, "%c", bell);
}

static bool window_changed(struct feed *feed)
{
	const struct winsize old = feed->window;

	ioctl(STDIN_FILENO, TIOCGWINSZ, &feed->window);
	return memcmp(&old, &feed->window, sizeof(old));
}

static int publish_window(const struct feed *feed)
{
	return publish(feed, GUEST_WINDOW, &feed->window, sizeof(feed->window));
}

int feed_start(struct feed *feed, enum feed_kind kind, const char *exchange, const char *bell)
{
	*feed = (struct feed){ kind, exchange, bell };
	if (kind == FEED_TERMINAL && window_changed(feed) && publish_window(feed))
		return -1;
	return kind ? publish(feed, GUEST_INPUT, "", 0) : 0;
}

/* Every key goes to the guest, Ctrl-C too, but for one that interrupts the tool. */
static void make_raw(struct feed *feed)
{
	struct termios raw;

	if (tcgetattr(STDIN_FILENO, &feed->saved))
		return;
	notice("Ctrl-] stops the guest");
	raw = feed->saved;
	cfmakeraw(&raw);
	raw.c_lflag |= ISIG;
	raw.c_cc[VINTR] = STOP_KEY;
	raw.c_cc[VQUIT] = _POSIX_VDISABLE;
	raw.c_cc[VSUSP] = _POSIX_VDISABLE;
	feed->raw = !tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

static bool has_input(void)
{
	return poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, 0) > 0;
}

static ssize_t peek_at_pipe(void)
{
	ssize_t size;
	int copy[2];

	if (pipe2(copy, O_CLOEXEC))
		return -1;
	fcntl(copy[1], F_SETPIPE_SZ, CHUNK);
	size = tee(STDIN_FILENO, copy[1], CHUNK, SPLICE_F_NONBLOCK);
	if (size > 0)
		size = read(copy[0], buffer, size);
	close_scoped(&copy[0]);
	close_scoped(&copy[1]);
	return size;
}

/* Fill the buffer as read() would. Where that can be done, leave the bytes in the input. */
static ssize_t peek(struct feed *feed)
{
	struct stat st;
	ssize_t size;

	if (fstat(STDIN_FILENO, &st))
		return -1;
	if (S_ISREG(st.st_mode))
		size = pread(STDIN_FILENO, buffer, CHUNK, lseek(STDIN_FILENO, 0, SEEK_CUR));
	else if (S_ISFIFO(st.st_mode))
		size = peek_at_pipe();
	else if (S_ISSOCK(st.st_mode))
		size = recv(STDIN_FILENO, buffer, CHUNK, MSG_PEEK);
	else
		return read(STDIN_FILENO, buffer, CHUNK);
	feed->peeked = MAX(size, 0);
	return size;
}

/* Take up to @size of the bytes that peek() has left there. */
static void consume(struct feed *feed, size_t size)
{
	ssize_t got;

	size = MIN(size, feed->peeked);
	feed->peeked = 0;
	while (size && has_input() && (got = read(STDIN_FILENO, buffer, size)) > 0)
		size -= got;
}

static int offer_more(struct feed *feed)
{
	ssize_t size;

	/* A pipe that has once been full has a fast writer. Each chunk takes a step. */
	if (feed->peeked >= 0x10000)
		fcntl(STDIN_FILENO, F_SETPIPE_SZ, CHUNK);
	consume(feed, CHUNK);
	if (!has_input())
		return 0;
	size = peek(feed);
	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return 0;
	if (size < 0)
		notice_errno("cannot read standard input, so the command's ends here");
	feed->ended = size <= 0;
	if (publish(feed, GUEST_INPUT, buffer, MAX(size, 0)))
		return -1;
	ring(feed, BELL_INPUT);
	return 0;
}

/* This never waits. */
int feed_step(struct feed *feed)
{
	if (!feed->kind || feed->ended || is_in_background() ||
	    is_file(feed_path(feed, GUEST_INPUT)))
		return 0;
	if (feed->kind == FEED_PIPE && has_other_reader())
		return 0;
	if (feed->kind == FEED_TERMINAL && !feed->raw)
		make_raw(feed);
	if (feed->raw && window_changed(feed)) {
		if (publish_window(feed))
			return -1;
		ring(feed, BELL_WINDOW);
	}
	return offer_more(feed);
}

/* Once the guest is over. It does no harm to call it again. */
void feed_end(struct feed *feed)
{
	char *taken __scoped = NULL;

	if (feed->raw)
		tcsetattr(STDIN_FILENO, TCSANOW, &feed->saved);
	if (feed->peeked) {
		taken = try_read_text(feed_path(feed, GUEST_INPUT_TAKEN));
		consume(feed, is_file(feed_path(feed, GUEST_INPUT)) ?
			strtoul(taken ?: "0", NULL, 10) : CHUNK);
	}
	*feed = (struct feed){};
}
