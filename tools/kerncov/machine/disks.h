/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_DISKS_H
#define KERNCOV_MACHINE_DISKS_H

#include "machine/job.h"

/* A block device of the guest. */
struct disk {
	const char *file;	/* absolute; NULL for an empty disk that lasts for one boot */
	off_t size;		/* of an empty one */
	bool qcow2;
	bool read_only;
};

__must_check int disk_add(struct job *job, const char *word);
const char *disk_file(const struct disk *disk, struct arena *arena, const char *path);

#endif /* KERNCOV_MACHINE_DISKS_H */
