// SPDX-License-Identifier: GPL-2.0
/* Between an agent's frames and the host's exchange, which then looks as a guest's does. */
#include <fcntl.h>
#include <sys/param.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/record.h"
#include "lib/signal.h"
#include "lib/text.h"
#include "machine/qemu.h"
#include "machine/ssh.h"

#define NAME_CHARACTERS	"abcdefghijklmnopqrstuvwxyz0123456789-."
#define NOT_NOW		1

/* Return whether the exchange has it. */
static bool give_file(struct boot *boot, const char *name)
{
	struct visit *visit = boot->state;
	struct blob file;

	if (try_read_file(exchange_path(boot, name), &file))
		return false;
	connection_send(&visit->conn, LINK_FILE, name, file.data, file.size);
	free(file.data);
	return true;
}

/* Answer an agent's hello. */
int mirror_greet(struct boot *boot)
{
	struct visit *visit = boot->state;
	struct connection *conn = &visit->conn;
	char *name __scoped = escape(boot->name), *text __scoped = format("machine %s\n", name);
	struct blob archive;

	connection_send(conn, LINK_FILE, GUEST_VISIT, text, strlen(text));
	if (visit->lost) {
		char *id __scoped = baseline_boot(boot);
		char *all __scoped = format("%s%s%s", visit->hello, id ? "boot " : "", id ?: "");

		connection_send(conn, LINK_FILE, GUEST_REVISIT, all, strlen(all));
	}
	give_file(boot, GUEST_WINDOW);
	give_file(boot, GUEST_INPUT);
	if (read_file(path_of(FD_PATH, boot->initramfs), &archive))
		return -1;
	connection_send(conn, LINK_FILE, GUEST_ARCHIVE, archive.data, archive.size);
	free(archive.data);
	return 0;
}

/* Send what the runner, the feed and the relays have put in the exchange. */
void mirror_give(struct boot *boot)
{
	struct visit *visit = boot->state;
	char bell;

	if (*visit->order && give_file(boot, visit->order)) {
		unlink(exchange_path(boot, visit->order));
		*visit->order = '\0';
	}
	while (read(visit->bell, &bell, 1) == 1) {
		give_file(boot, bell == BELL_INPUT ? GUEST_INPUT : GUEST_WINDOW);
		connection_send(&visit->conn, LINK_BELL, "", &bell, 1);
	}
	for (int i = 0; i < 2; i++) {
		if (boot->relays[i].error && !visit->closed[i])
			visit->closed[i] = give_file(boot, path_of(GUEST_CLOSED, i + 1));
	}
}

static int append(const char *path, const char *data, size_t size)
{
	int fd __scoped_fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	return fd < 0 ? fail_errno("cannot write %s", path) : write_all(fd, path, data, size);
}

#define segment_path(boot, stream, at) \
	exchange_path(boot, path_of(GUEST_SEGMENT, stream, (at) / GUEST_SEGMENT_SIZE))

/* A reader that has stalled holds the agent up, unless that is to stop. */
static int take_output(struct boot *boot, int stream, const char *data, size_t size)
{
	unsigned long *written = &((struct visit *)boot->state)->written[stream - 1];

	if (boot->relays[stream - 1].error)
		return 0;
	if (size && !is_file(segment_path(boot, stream, *written + size - 1)))
		return interrupted || size > GUEST_SEGMENT_SIZE ? 0 : NOT_NOW;
	while (size) {
		const size_t part = MIN(size, GUEST_SEGMENT_SIZE - *written % GUEST_SEGMENT_SIZE);

		if (append(segment_path(boot, stream, *written), data, part))
			return -1;
		*written += part;
		data += part;
		size -= part;
	}
	return 0;
}

static int take_record(const struct boot *boot, const char *data, size_t size)
{
	char *record __scoped = xcopy(data, size), *line __scoped = log_console_line(record);

	return append(boot->files.console, line, strlen(line));
}

static int take_file(struct boot *boot, const char *name, const char *data, size_t size)
{
	struct visit *visit = boot->state;
	const char *turn = after(name, "request-"), *part;

	if (!strcmp(name, GUEST_HELLO)) {
		char **hello = visit->lost ? &visit->later_hello : &visit->hello;

		free(*hello);
		*hello = xcopy(data, size);
		return mirror_greet(boot);
	}
	if (visit->lost ? strcmp(name, GUEST_PREVIOUS) : turn && boot->stop)
		return 0;
	if (turn)
		snprintf(visit->order, sizeof(visit->order), GUEST_ORDER, strtoul(turn, NULL, 10));
	if (!strcmp(name, GUEST_PART) || !strcmp(name, GUEST_TEST_CAPTURE)) {
		part = arena_format(&boot->arena, "%s/part-%zu.tar", boot->dir.path,
				    visit->parts.len);
		if (write_file(part, data, size))
			return -1;
		vec_add(&visit->parts, part);
	}
	return write_file(exchange_path(boot, name), data, size);
}

/* Return 0, NOT_NOW or -1. */
static int take_frame(struct boot *boot, const struct link_head *head, const char *data)
{
	struct visit *visit = boot->state;

	if (head->name[strspn(head->name, NAME_CHARACTERS)] || head->kind > LINK_END)
		return fail("%s has sent something that is not kerncov's; does its ssh give a terminal?",
			    boot->name);
	visit->ended |= head->kind == LINK_END;
	if (head->kind == LINK_STDOUT || head->kind == LINK_STDERR)
		return take_output(boot, (int)head->kind, data, head->size);
	if (head->kind == LINK_RECORD && !visit->lost)
		return take_record(boot, data, head->size);
	if (head->kind == LINK_REMOVE)
		unlink(exchange_path(boot, head->name));
	return head->kind == LINK_FILE ? take_file(boot, head->name, data, head->size) : 0;
}

/* Take the frames that have come. Return whether there were any, or -1. */
int mirror_take(struct boot *boot)
{
	struct connection *conn = &((struct visit *)boot->state)->conn;
	struct link_head head;
	const char *data;
	int any = 0;

	while ((data = connection_peek(conn, &head))) {
		const int result = take_frame(boot, &head, data);

		if (result)
			return result < 0 ? -1 : any;
		connection_drop(conn, &head);
		any = 1;
	}
	return any;
}
