/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_QEMU_H
#define KERNCOV_QEMU_H

#include "vm/initramfs.h"

struct machine {
	const char *image;
	const char *memory;
	long cpus;
	long timeout;		/* seconds; 0 for none */
	struct vec append;	/* to the kernel's command line */
	struct vec qemu_args;
};

struct outcome {
	int status;		/* for the tool to exit with */
	const char *capture;	/* a temporary file, or NULL if there is none */
	const char *console;	/* a temporary file */
	const char *exchange;	/* the temporary folder of guest.h */
	bool finished;		/* the guest reached its end */
};

char *read_console(const char *path);
struct outcome run_guest(const struct machine *machine, const struct job *job);

#endif /* KERNCOV_QEMU_H */
