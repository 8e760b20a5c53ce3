// SPDX-License-Identifier: GPL-2.0
/* Sending the kernel's log to the host, a stretch at a time. */
#include <fcntl.h>

#include "guest/init.h"
#include "lib/file.h"
#include "lib/text.h"

#define RECORD_SIZE	8192
#define MOST_BYTES	(2 << 20)	/* of a stretch, or a flood could go on for ever */
#define GAP		"gap\n"
#define AT_A_TIME	256		/* records for the console, between two looks at the link */

static char record[RECORD_SIZE];
static int kmsg = -1;
static int console = -1;	/* stands for a machine's, which the host cannot see */

static int open_log(void)
{
	return open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* On a machine, what the kernel has said before is not about this run. */
void log_follow(void)
{
	kmsg = open_log();
	console = open_log();
	if (kmsg >= 0)
		lseek(kmsg, 0, SEEK_END);
	if (console >= 0)
		lseek(console, 0, SEEK_END);
}

/* What log_pass_on() waits for, or -1. */
int log_fd(void)
{
	return console;
}

void log_pass_on(void)
{
	for (int i = 0; console >= 0 && i < AT_A_TIME; i++) {
		const ssize_t got = read(console, record, sizeof(record));

		if (got > 0)
			link_send(LINK_RECORD, "", record, got);
		else if (!got || errno != EPIPE)
			break;
	}
}

/* Write the records that are new since the last call to the file @name, if there are any. */
int log_send(const char *name)
{
	char *text __scoped = NULL;
	struct blob log;
	FILE *out = blob_open(&log);
	ssize_t got;
	int error;

	log_pass_on();
	if (kmsg < 0)
		kmsg = open_log();
	do {
		got = kmsg < 0 ? 0 : read(kmsg, record, sizeof(record));
		error = got < 0 ? errno : 0;
		if (got > 0)
			fwrite(record, 1, got, out);
		else if (error == EPIPE)
			fputs(GAP, out);
	} while (got > 0 ? ftell(out) < MOST_BYTES : error == EPIPE);
	if (error != EAGAIN) {
		fputs(GAP, out);
		if (kmsg >= 0)
			lseek(kmsg, 0, SEEK_END);
	}
	blob_close(out);
	text = log.data;
	return log.size ? tell_host(name, text, log.size) : 0;
}
