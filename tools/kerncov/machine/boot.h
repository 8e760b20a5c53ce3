/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_BOOT_H
#define KERNCOV_MACHINE_BOOT_H

#include "lib/output.h"
#include "lib/process.h"
#include "machine/feed.h"
#include "machine/log.h"
#include "machine/relay.h"
#include "machine/room.h"

#define BOOT_POLL_MS	20	/* between two steps of an idle guest */
#define OTHER_MEMORY	"nothing can be recovered, since --qemu-arg gave the guest other memory"

/* An idle guest has had all its output passed on. */
enum boot_state { BOOT_IDLE, BOOT_BUSY, BOOT_OVER };

/* One boot of a guest, and what it left. Zeroed, it is none. It must not move. */
struct boot {
	double deadline;	/* by now(), or 0 for none */
	bool may_die;		/* say nothing if it crashes, hangs or is stopped */

	/* From boot_end(). */
	int status;		/* for the tool to exit with */
	bool finished;		/* the guest reached its end */
	bool crashed;
	bool late;		/* it was stopped at the deadline */
	bool no_room;		/* or because $TMPDIR was full */
	const char *console;	/* its text */

	const struct job *job;
	pid_t qemu;		/* 0 once it has ended */
	int code;		/* how it did */
	int signal;		/* that it died of, or 0 */
	int nr_launches;
	struct group group;
	struct qemu_files files;
	bool our_memory;	/* QEMU uses @files.ram */
	struct feed feed;
	struct relay relays[2];
	struct log_reader log;
	struct complaints deaths;	/* of earlier launches, in the user's code */
	struct room room;
	struct temp dir;
	struct arena arena;
};

#define __scoped_boot	__cleanup(boot_free)

/* A file of guest.h. As with path_of(), it lasts to the end of the block. */
#define exchange_path(boot, name)	path_of("%s/%s", (boot)->files.exchange, name)

__must_check int boot_start(struct boot *boot, const struct job *job, int initramfs);
enum boot_state boot_step(struct boot *boot);
void boot_end(struct boot *boot);
__must_check int boot_run(struct boot *boot, const struct job *job, int initramfs);
void boot_take_complaints(struct boot *boot, bool asking, struct complaints *to);
__must_check int boot_save_capture(const struct boot *boot, struct output *out);
void boot_free(struct boot *boot);

#endif /* KERNCOV_MACHINE_BOOT_H */
