// SPDX-License-Identifier: GPL-2.0
/* Passing the guest's output on, without ever waiting long for its reader. */
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>

#include "guest/guest.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "machine/relay.h"

/* Of each stream, this many exist at a time. */
#define SEGMENTS	2

#define segment_path(relay, number) \
	path_of("%s/" GUEST_SEGMENT, (relay)->exchange, (relay)->stream, number)

/* For a new guest, which writes from the start. */
int relay_restart(struct relay *relay)
{
	relay->taken = 0;
	for (unsigned long number = 0; number < SEGMENTS; number++) {
		if (write_file(segment_path(relay, number), "", 0))
			return -1;
	}
	return 0;
}

int relay_start(struct relay *relay, const char *exchange, int stream)
{
	*relay = (struct relay){ exchange, stream, stream };
	return relay_restart(relay);
}

/* Return how much the reader took. A pipe that poll() finds ready has room for PIPE_BUF. */
static size_t offer(struct relay *relay, const char *data, size_t size, int wait_ms)
{
	struct pollfd reader = { relay->to, POLLOUT };
	size_t done = 0;

	while (done < size && poll(&reader, 1, wait_ms) > 0) {
		ssize_t wrote = write(relay->to, data + done, MIN(size - done, PIPE_BUF));

		if (wrote < 0) {
			relay->error = errno == EINTR || errno == EAGAIN ? 0 : errno;
			break;
		}
		done += wrote;
	}
	return done;
}

static int tell_closed(const struct relay *relay)
{
	errno = relay->error;
	if (errno != EPIPE)
		notice_errno("cannot write the guest's output");
	return write_file(path_of("%s/" GUEST_CLOSED, relay->exchange, relay->stream), "", 0);
}

/*
 * Pass on some of what the guest has written. Return how much there was, even if
 * the reader took none within @wait_ms, or -1 on an error.
 */
ssize_t relay_step(struct relay *relay, int wait_ms)
{
	static char buffer[256 << 10];
	const unsigned long number = relay->taken / GUEST_SEGMENT_SIZE;
	const size_t at = relay->taken % GUEST_SEGMENT_SIZE;
	const char *path = segment_path(relay, number);
	int fd __scoped_fd = -1;
	ssize_t got;

	if (relay->error)
		return 0;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	got = fd < 0 ? -1 :
	      pread(fd, buffer, MIN(sizeof(buffer), GUEST_SEGMENT_SIZE - at), (off_t)at);
	if (got < 0)
		return fail_errno("cannot read %s", path);

	relay->taken += offer(relay, buffer, got, wait_ms);
	if (relay->error)
		return tell_closed(relay);
	if (relay->taken / GUEST_SEGMENT_SIZE == number)
		return got;
	unlink(path);
	return write_file(segment_path(relay, number + SEGMENTS), "", 0) ?: got;
}
