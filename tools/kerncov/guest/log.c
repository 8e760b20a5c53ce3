// SPDX-License-Identifier: GPL-2.0
/* Sending the kernel's log to the host, a stretch at a time. */
#include <fcntl.h>

#include "guest/init.h"
#include "lib/file.h"
#include "lib/text.h"

#define RECORD_SIZE	8192
#define MOST_BYTES	(2 << 20)	/* of a stretch, or a flood could go on for ever */
#define GAP		"gap\n"

/* Write the records that are new since the last call to the file @name, if there are any. */
int log_send(const char *name)
{
	static char record[RECORD_SIZE];
	static int kmsg = -1;
	char *text __scoped = NULL;
	struct blob log;
	FILE *out = blob_open(&log);
	ssize_t got;

	if (kmsg < 0)
		kmsg = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	/* After EPIPE, the records' numbers show that some have been overwritten. */
	do {
		got = read(kmsg, record, sizeof(record));
		if (got > 0)
			fwrite(record, 1, got, out);
	} while (got > 0 ? ftell(out) < MOST_BYTES : got && errno == EPIPE);
	if (got >= 0 || errno != EAGAIN) {
		fputs(GAP, out);
		if (kmsg >= 0)
			lseek(kmsg, 0, SEEK_END);
	}
	blob_close(out);
	text = log.data;
	return log.size ? tell_host(name, text, log.size) : 0;
}
