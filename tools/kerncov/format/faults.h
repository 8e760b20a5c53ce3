/* SPDX-License-Identifier: GPL-2.0 */
/* What the runtime's file "faults" says. Documentation/debugfs.rst has the keys. */
#ifndef KERNCOV_FORMAT_FAULTS_H
#define KERNCOV_FORMAT_FAULTS_H

#include "lib/vec.h"

/* A call as the user wrote it. */
struct frame {
	unsigned long line;
	unsigned long first_line, last_line;	/* of @function */
	const char *function;
	const char *callee;
	const char *file;
	struct frame *caller;
};

struct noted_call {
	const char *value;	/* of a chain, its key; of an allocation, its blocks left */
	struct frame *frame;
};

enum fired { NOT_FIRED, FIRED_LIVE, FIRED_LOADING };

/* Its texts are not its own. Zeroed, it is empty. */
struct fault_state {
	enum fired fired;
	bool full;		/* some notes are missing */
	bool blind;		/* leaks cannot be seen */
	bool in_vmlinux;	/* that has switches */
	bool module_loaded;	/* one with switches is */
	struct vec chains;	/* struct noted_call, as are the next two */
	struct vec unlisted;
	struct vec left;

	/* private: for faults.c */
	struct frame **tail;
	struct arena arena;
};

bool fault_state_parse(struct fault_state *state, const char *key, char *value);
struct frame *frames_copy(struct arena *arena, const struct frame *frame);
void fault_state_free(struct fault_state *state);

#endif /* KERNCOV_FORMAT_FAULTS_H */
