/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_QEMU_H
#define KERNCOV_MACHINE_QEMU_H

#include "machine/job.h"

#define FD_PATH	"/proc/self/fd/%d"

/* QEMU reads the console's input from the pipe NAME.in, and writes to the file NAME.out. */
#define QEMU_CONSOLE	"console"

struct qemu_files {
	int ram;		/* QEMU inherits these three; they need no disk */
	int initramfs;
	int vmlinux;		/* or -1 to boot the kernel's image */
	const char *dir;	/* for the console and the empty disks */
	const char *exchange;	/* the folder of guest.h */
};

bool qemu_has_our_memory(const struct machine *machine);
__must_check int qemu_command(struct vec *argv, struct arena *arena, const struct job *job,
			      const struct qemu_files *files);

#endif /* KERNCOV_MACHINE_QEMU_H */
