// SPDX-License-Identifier: GPL-2.0
/*
 * The machine's shell gets one fixed script, so none of the user's text passes through it.
 * That greets, takes the agent's file from its input, and starts it as root.
 */
#include <signal.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/process.h"
#include "lib/text.h"
#include "machine/connection.h"

#define GREETING	"\nkerncov-greeting "
#define CHUNK		0x40000
#define CLOSE_TRIES	500
#define CLOSE_USECS	2000

/* It has no character that a login shell, such as csh or fish, would take within single quotes. */
#define SCRIPT \
	"sh -c 'f=${TMPDIR:-/tmp}/" GUEST_AGENT "%016llx; n=%zu; s=; " \
	"test \"$(id -u)\" = 0 || s=\"sudo -n\"; " \
	"echo; echo kerncov-greeting $(uname -m) $(uname -r); umask 077; set -C; " \
	"head -c $n >\"$f\" && test $(wc -c <\"$f\") = $n && chmod 700 \"$f\" && $s \"$f\"; " \
	"r=$?; rm -f \"$f\"; exit $r'"

/* ssh's own messages go to the file @errors, or if that is NULL, to ours. */
int connection_open(struct connection *conn, const char *destination, size_t agent_size,
		    const char *errors)
{
	const char *command = getenv("KERNCOV_SSH");
	struct vec argv __scoped_items = {};
	__u64 random = 0;
	int ends[2];

	if (command && *command)
		vec_add_all(&argv, xstrdup("sh"), xstrdup("-c"), format("%s \"$@\"", command),
			    xstrdup("KERNCOV_SSH"));
	else
		vec_add_all(&argv, need_program("ssh", "openssh-client"), xstrdup("-T"));
	if (!argv.len)
		return -1;
	if (getrandom(&random, sizeof(random), 0) < 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno("cannot start ssh");
	vec_add_all(&argv, xstrdup(destination), format(SCRIPT, random, agent_size));
	*conn = (struct connection){
		spawn(&argv, (struct spawn){ .err = errors, .link = ends[1] }), ends[0],
	};
	close(ends[1]);
	if (conn->ssh > 0)
		return 0;
	close(ends[0]);
	*conn = (struct connection){};
	return -1;
}

/* Return room for @size more. */
static char *make_room(struct bytes *bytes, size_t size)
{
	const size_t used = bytes->end - bytes->start;

	if (bytes->end + size > bytes->room) {
		if (used)
			memmove(bytes->data, bytes->data + bytes->start, used);
		bytes->start = 0;
		bytes->end = used;
	}
	if (bytes->end + size > bytes->room) {
		bytes->room = MAX(2 * bytes->room, used + size);
		bytes->data = must_have(realloc(bytes->data, bytes->room));
	}
	return bytes->data + bytes->end;
}

void connection_write(struct connection *conn, const void *data, size_t size)
{
	if (size)
		memcpy(make_room(&conn->out, size), data, size);
	conn->out.end += size;
}

void connection_send(struct connection *conn, enum link_kind kind, const char *name,
		     const void *data, size_t size)
{
	struct link_head head = { kind, size };

	snprintf(head.name, sizeof(head.name), "%s", name);
	connection_write(conn, &head, sizeof(head));
	connection_write(conn, data, size);
}

/* Return whether any bytes have moved. While a frame waits to be taken, no more are read. */
bool connection_pump(struct connection *conn)
{
	struct bytes *out = &conn->out;
	ssize_t sent = 0, got;
	struct link_head head;

	if (out->start < out->end)
		sent = send(conn->socket, out->data + out->start, out->end - out->start,
			    MSG_DONTWAIT | MSG_NOSIGNAL);
	out->start += MAX(sent, 0);
	if (conn->ended || connection_peek(conn, &head))
		return sent > 0;
	got = recv(conn->socket, make_room(&conn->in, CHUNK), CHUNK, MSG_DONTWAIT);
	conn->in.end += MAX(got, 0);
	conn->ended = !got || (got < 0 && errno != EAGAIN && errno != EINTR) ||
		      conn->in.end - conn->in.start > 2 * FILE_LIMIT;
	return sent > 0 || got > 0;
}

/* Return true once, when it has come. What a login script has printed before it is passed over. */
bool connection_greeting(struct connection *conn, struct greeting *greeting)
{
	struct bytes *in = &conn->in;
	char *line = conn->greeted || !in->end ? NULL :
		     memmem(in->data, in->end, GREETING, strlen(GREETING));
	char *end = line ? memchr(line + 1, '\n', in->data + in->end - line - 1) : NULL;

	if (!end)
		return false;
	*end = '\0';
	*greeting = (struct greeting){};
	conn->greeted = sscanf(line + strlen(GREETING), "%31s %127s", greeting->arch,
			       greeting->release) == 2;
	in->start = end + 1 - in->data;
	return conn->greeted;
}

/* The data of the next frame, or NULL if that is not whole yet. */
const char *connection_peek(struct connection *conn, struct link_head *head)
{
	const struct bytes *in = &conn->in;

	if (!conn->greeted || in->end - in->start < sizeof(*head))
		return NULL;
	memcpy(head, in->data + in->start, sizeof(*head));
	head->name[sizeof(head->name) - 1] = '\0';
	return in->end - in->start - sizeof(*head) < head->size ? NULL :
	       in->data + in->start + sizeof(*head);
}

void connection_drop(struct connection *conn, const struct link_head *head)
{
	conn->in.start += sizeof(*head) + head->size;
}

/* Return ssh's exit status. One that has closed its output gets a moment to exit by itself. */
int connection_close(struct connection *conn)
{
	int status = 0, tries = conn->ended ? CLOSE_TRIES : 0;

	if (!conn->ssh)
		return 0;
	close(conn->socket);
	while (!waitpid(conn->ssh, &status, WNOHANG)) {
		if (tries-- <= 0)
			kill(conn->ssh, tries > -CLOSE_TRIES ? SIGTERM : SIGKILL);
		usleep(CLOSE_USECS);
	}
	free(conn->in.data);
	free(conn->out.data);
	*conn = (struct connection){};
	return exit_code(status);
}
