/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_SHARES_H
#define KERNCOV_MACHINE_SHARES_H

#include "machine/job.h"

/* A folder of the host that the guest can write to. */
struct share {
	const char *path;	/* absolute */
	bool mapped;		/* QEMU keeps owners and modes in extended attributes */
	int lock;		/* if so, held by each run that has it mapped */
	const char *no_owners;	/* why all its files are the host user's in the guest, or NULL */
};

__must_check int share_add(struct job *job, const char *path);
void shares_open(const struct job *job);
__must_check int shares_close(const struct job *job);
void shares_explain(const struct job *job);

#endif /* KERNCOV_MACHINE_SHARES_H */
