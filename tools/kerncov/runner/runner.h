/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RUNNER_RUNNER_H
#define KERNCOV_RUNNER_RUNNER_H

#include "machine/boot.h"
#include "runner/ktap.h"
#include "runner/results.h"

/* What the guests of a run of tests share. */
struct batch {
	const struct job *job;
	int initramfs;
	struct results *results;
	struct queue queue;
	struct ktap ktap;
	struct vec wholes;	/* files: the whole capture of each guest that served */
	size_t nr_guests;	/* so far */
	bool served;		/* a guest has got through its set-up */
	bool stuck;		/* a guest never got to ask for a test, so no other would */
	bool must_list;		/* and it died in a KUnit suite, which hides the later ones */
	bool no_room;		/* $TMPDIR is full, which ends the run */
	int status;		/* of the first failure that was not a test's */
};

enum role {
	ROLE_SERVE,		/* run tests until none is left */
	ROLE_BOOT,		/* boot with only the next test, which is a suite */
	ROLE_LIST,		/* boot with none, to learn their names */
};

/* One guest of a batch. It must not move. */
struct runner {
	struct batch *batch;
	enum role role;
	size_t number;
	struct job job;			/* borrows all but its kernel's arguments */
	struct boot boot;
	unsigned long turn;		/* orders so far */
	bool dismissed;			/* the last of them was to end */
	bool spent;			/* its kernel may keep a complaint to itself */

	struct listed_test *test;	/* that is running, or NULL */
	double started;
	off_t console_at;		/* its size at that time */
	struct section *section;	/* that its output goes to */
	int logs[2];
};

struct runner *runner_start(struct batch *batch, enum role role, long slot);
enum boot_state runner_step(struct runner *runner);
void runner_end(struct runner *runner);

#endif /* KERNCOV_RUNNER_RUNNER_H */
