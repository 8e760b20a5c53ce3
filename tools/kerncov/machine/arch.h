/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between the architectures of guests. */
#ifndef KERNCOV_MACHINE_ARCH_H
#define KERNCOV_MACHINE_ARCH_H

#include "lib/base.h"

struct arch {
	const char *name;
	const char *uname;		/* as "uname -m" gives it */
	const char *option;		/* of the kernel, without its "CONFIG_" */
	const char *qemu;
	const char *package;		/* Debian's, of @qemu */
	const char *board;		/* for -machine, or NULL */
	const char *kvm_cpu;		/* it must suit emulation too, to which QEMU may turn */
	const char *emulated_cpu;
	const char *console;		/* its name in /dev */
	const char *console_option;
	const char *init;		/* the file beside the tool, on a host of another kind */
	const char *init_cure;
};

extern const struct arch arch_x86_64, arch_arm64;

bool arch_is_native(const struct arch *arch);
__must_check int arch_read_init(const struct arch *arch, struct blob *init);
bool arch_has_kvm(const struct arch *arch);

#endif /* KERNCOV_MACHINE_ARCH_H */
