/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_BOOT_H
#define KERNCOV_MACHINE_BOOT_H

#include "lib/output.h"
#include "machine/feed.h"
#include "machine/log.h"
#include "machine/relay.h"
#include "machine/room.h"

#define BOOT_POLL_MS	20	/* between two steps of an idle guest */

/* An idle guest has had all its output passed on. */
enum boot_state { BOOT_IDLE, BOOT_BUSY, BOOT_OVER };

/* Why the host has ended a boot. */
enum stop { NOT_STOPPED, STOPPED, LATE };

/*
 * One boot of a guest, or one visit to a machine, and what it left. Whoever runs tests
 * calls either a guest. Zeroed, it is none. It must not move.
 */
struct boot {
	double deadline;	/* by now(), or 0 for none */
	bool may_die;		/* say nothing if it crashes, hangs or is stopped */

	/* From boot_end(). */
	int status;		/* for the tool to exit with */
	bool finished;		/* the guest reached its end */
	bool crashed;
	bool late;		/* it was stopped at the deadline */
	bool no_room;		/* or because $TMPDIR was full */
	bool dropped;		/* only the connection was lost */
	const char *ended_by;	/* an event that is no guest's crash, as in "when ..."; or NULL */
	const char *console;	/* its text */

	const struct job *job;
	const struct machine_ops *ops;
	void *state;		/* theirs */
	struct remote *remote;	/* NULL for QEMU */
	const char *name;	/* for messages */
	int initramfs;
	bool running;
	enum stop stop;
	struct boot_files files;
	struct feed feed;
	struct relay relays[2];
	struct log_reader log;
	struct complaints deaths;	/* of earlier launches, in the user's code */
	struct room room;
	struct temp dir;
	struct arena arena;
};

/**
 * struct machine_ops - what differs between a guest of QEMU and a machine that ssh reaches
 * @start: the files and the relays are ready
 * @step: do what is due, without waiting
 * @stop: begin to end it; the steps go on until it is over
 * @judge: it is over. Return true if this has set its status, and has said why.
 * @mark: a test is about to start
 * @recover: fill @out and close it, with what ran in all, or since the mark
 * @free: end it at once if it is running, and free the state, which may be NULL
 */
struct machine_ops {
	int (*start)(struct boot *boot);
	enum boot_state (*step)(struct boot *boot);
	void (*stop)(struct boot *boot);
	bool (*judge)(struct boot *boot);
	void (*mark)(struct boot *boot);
	int (*recover)(const struct boot *boot, bool since_mark, struct output *out);
	void (*free)(struct boot *boot);
};

extern const struct machine_ops qemu_ops, ssh_ops;

#define __scoped_boot	__cleanup(boot_free)

/* A file of guest.h. As with path_of(), it lasts to the end of the block. */
#define exchange_path(boot, name)	path_of("%s/%s", (boot)->files.exchange, name)

__must_check int boot_start(struct boot *boot, const struct job *job, int initramfs, long slot);
enum boot_state boot_step(struct boot *boot);
void boot_end(struct boot *boot);
__must_check int boot_run(struct boot *boot, const struct job *job, int initramfs);
void boot_take_complaints(struct boot *boot, bool asking, struct complaints *to);
__must_check int boot_save_capture(const struct boot *boot, struct output *out);
void boot_free(struct boot *boot);

#endif /* KERNCOV_MACHINE_BOOT_H */
