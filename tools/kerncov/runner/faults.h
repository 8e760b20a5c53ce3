/* SPDX-License-Identifier: GPL-2.0 */
/* The faults of a sweep: each is one call, reached through one chain of callers. */
#ifndef KERNCOV_RUNNER_FAULTS_H
#define KERNCOV_RUNNER_FAULTS_H

#include "format/faults.h"
#include "runner/ktap.h"

/* What a test does when no call fails. */
struct survey {
	struct listed_test *test;
	size_t number;			/* in the list, from 1 */
	unsigned long long longest;	/* milliseconds, of any of its steps */
	bool unloads;			/* the modules can be unloaded after it */
	struct vec faults;		/* struct fault, as they were reached */
};

struct fault {
	const char *key;		/* for the runtime */
	const struct frame *frame;
	const struct survey *survey;	/* of the quickest test that reaches it */
	bool in_second_run;		/* that test does so only when it runs again */
	struct listed_test result;
	struct section *section;	/* from its first trial on */
	const char *suspicion;		/* what a first trial has shown, for a second to confirm */
	bool was_complaint;		/* that came from the kernel itself */
};

/* Zeroed, it is empty. */
struct faults {
	struct survey *surveys;		/* one for each test */
	size_t nr_surveys;
	struct vec chosen;		/* struct fault, after faults_choose() */
	size_t nr_reached;
	struct dict left;		/* size_t, by place: the most blocks a survey has left */
	struct vec leaking;		/* struct frame, of those places */
	struct vec unlisted;		/* struct frame, one for each callee */
	bool full, blind, in_vmlinux;	/* as in any struct fault_state */
	const char *top;		/* the folder that names start from */
	struct arena arena;
};

void faults_note(struct faults *faults, struct survey *survey, const struct fault_state *state,
		 bool second_run);
void faults_note_left(struct faults *faults, const struct fault_state *state);
size_t faults_left_at(const struct faults *faults, const struct frame *frame);
void faults_choose(struct faults *faults, const struct job *job);
const char *faults_place(struct faults *faults, const struct frame *frame);
void faults_free(struct faults *faults);

#endif /* KERNCOV_RUNNER_FAULTS_H */
