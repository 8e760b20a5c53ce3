/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_VM_QEMU_H
#define KERNCOV_VM_QEMU_H

#include "vm/job.h"

#define FD_PATH	"/proc/self/fd/%d"

struct qemu_files {
	int ram;		/* QEMU inherits these two; they need no disk */
	int initramfs;
	const char *console;
	const char *exchange;	/* the folder of guest.h */
};

__must_check int qemu_command(struct vec *argv, struct arena *arena, const struct job *job,
			      const struct qemu_files *files);

#endif /* KERNCOV_VM_QEMU_H */
