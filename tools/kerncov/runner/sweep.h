/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RUNNER_SWEEP_H
#define KERNCOV_RUNNER_SWEEP_H

#include "capture/capture.h"
#include "machine/boot.h"
#include "runner/results.h"
#include "runner/trial.h"

/* What the guests of a sweep share. First some run the surveys, and then others the faults. */
struct sweep {
	const struct job *job;
	int initramfs;
	struct results *results;
	struct queue tests;
	struct faults faults;
	bool injecting;		/* the surveys are over */
	struct queue queue;	/* of the faults' results */
	struct ktap ktap;
	struct vec suspects;	/* struct fault: each waits for a new guest to confirm it */
	size_t nr_done;
	struct vec wholes[2];	/* files, by @injecting: the capture of each guest */
	struct captures injected;	/* the findings, and in the end the sum of wholes[1] */
	size_t nr_guests;
	int status;		/* of the first failure that ends the sweep */
};

/* One guest of a sweep. It must not move. */
struct sweeper {
	struct sweep *sweep;
	size_t number;
	struct job job;		/* borrows all */
	struct boot boot;
	unsigned long turn;	/* orders so far */
	bool dismissed;		/* the last of them was to end */
	struct trial trial;	/* none unless it has a job */
	off_t console_at;	/* the console's size when that began */
	int log;		/* that the guest's output goes to */
};

/* sweep.c */
int run_sweep(const struct job *job, int initramfs, struct results *results);

/* sweeper.c */
struct sweeper *sweeper_start(struct sweep *sweep, long slot);
enum boot_state sweeper_step(struct sweeper *sweeper);
void sweeper_end(struct sweeper *sweeper);

/* verdicts.c */
size_t sweep_nr_waiting(const struct sweep *sweep);
bool sweep_next_trial(struct sweep *sweep, bool new_guest, struct trial *trial);
const char *trial_stem(const struct trial *trial);
void sweep_end_trial(struct sweep *sweep, const struct trial *trial, const char *console);

#define trial_log(sweep, trial)	path_of("%s/%s.log", (sweep)->results->logs, trial_stem(trial))

#endif /* KERNCOV_RUNNER_SWEEP_H */
