// SPDX-License-Identifier: GPL-2.0
/*
 * The agent's end of the link; see guest.h. In a guest there is none, and all of this does
 * nothing. The current folder is the exchange.
 */
#include <fcntl.h>

#include "guest/init.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/signal.h"

/* For a killed command to go. One that is stuck in the kernel is then left behind. */
#define PATIENCE_SECONDS	8
#define WAIT_MS			1000	/* after which a signal that came just before is seen */

static struct {
	int in, out;		/* -1 without a link */
	int bell[2];
	bool broken;
	double stopped_at;	/* or 0 */
} state = { -1, -1 };

/* It is the standard input and output, which no command must get. */
int link_open(void)
{
	int null __scoped_fd = open("/dev/null", O_RDWR | O_CLOEXEC);

	state.in = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	state.out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (null < 0 || state.in < 0 || state.out < 0 ||
	    dup2(null, STDIN_FILENO) < 0 || dup2(null, STDOUT_FILENO) < 0 ||
	    fcntl(state.in, F_SETFL, O_NONBLOCK) || fcntl(state.out, F_SETFL, O_NONBLOCK) ||
	    pipe2(state.bell, O_CLOEXEC | O_NONBLOCK))
		return fail_errno("cannot use the connection");
	return 0;
}

/* In a child, which may outlast the agent. */
void link_leave(void)
{
	close_scoped(&state.in);
	close_scoped(&state.out);
	state.in = -1;
	state.out = -1;
}

bool link_is_open(void)
{
	return state.in >= 0;
}

/* Whether the host wants no more, or is gone. */
bool link_is_ending(void)
{
	if (link_is_open() && !state.stopped_at && (state.broken || interrupted))
		state.stopped_at = now();
	return state.stopped_at > 0;
}

/* Whether it has been ending for so long that no command is worth waiting for. */
bool link_is_overdue(void)
{
	return link_is_ending() && now() > state.stopped_at + PATIENCE_SECONDS;
}

/* Each step of the clean-up that follows gets its own time. */
void link_renew_patience(void)
{
	state.stopped_at = link_is_ending() ? now() : 0;
}

/* A signal breaks the link, since it comes from a later agent when the host has lost this one. */
static void transfer(short event, char *data, size_t size)
{
	struct pollfd end = { event == POLLIN ? state.in : state.out, event };

	while (size && !state.broken) {
		const ssize_t done = event == POLLIN ? read(end.fd, data, size) :
						       write(end.fd, data, size);

		if (done > 0) {
			data += done;
			size -= done;
		} else if (!done || interrupted || (errno != EAGAIN && errno != EINTR)) {
			state.broken = true;
		} else {
			poll(&end, 1, WAIT_MS);
		}
	}
}

void link_send(enum link_kind kind, const char *name, const void *data, size_t size)
{
	struct link_head head = { kind, size };

	if (!link_is_open())
		return;
	snprintf(head.name, sizeof(head.name), "%s", name);
	transfer(POLLOUT, (char *)&head, sizeof(head));
	transfer(POLLOUT, (char *)data, size);
}

/* Move the file @name to the host's exchange, if there is one. */
void link_pass(const char *name)
{
	struct blob file;

	if (!link_is_open() || try_read_file(name, &file))
		return;
	link_send(LINK_FILE, name, file.data, file.size);
	free(file.data);
	unlink(name);
}

int link_bell(void)
{
	return state.bell[0];
}

/* What link_receive() waits for, or -1. */
int link_fd(void)
{
	return state.broken ? -1 : state.in;
}

/* Take one frame. */
void link_receive(void)
{
	char *data __scoped = NULL;
	struct link_head head = {};

	transfer(POLLIN, (char *)&head, sizeof(head));
	data = xcalloc(state.broken ? 1 : head.size + 1UL, 1);
	transfer(POLLIN, data, head.size);
	if (state.broken)
		return;
	if (head.kind == LINK_FILE)
		state.broken = write_file(head.name, data, head.size);
	else if (head.kind == LINK_BELL)
		state.broken = write(state.bell[1], data, head.size) < 0;
	else if (head.kind == LINK_END)
		state.stopped_at = state.stopped_at ?: now();
}
