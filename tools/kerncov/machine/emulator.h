/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_MACHINE_EMULATOR_H
#define KERNCOV_MACHINE_EMULATOR_H

#include "lib/process.h"
#include "machine/boot.h"
#include "machine/qemu.h"
#include "recover/baseline.h"

/* The state of a boot in QEMU. */
struct emulator {
	pid_t pid;		/* 0 once it has ended */
	int code;		/* how it did, unless it was stopped */
	int signal;		/* that it died of, or 0 */
	int nr_launches;
	struct group group;
	struct qemu_files files;
	struct baseline baseline;
};

bool retry_is_due(struct boot *boot);

#endif /* KERNCOV_MACHINE_EMULATOR_H */
