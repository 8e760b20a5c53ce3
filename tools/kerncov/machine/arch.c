// SPDX-License-Identifier: GPL-2.0
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "machine/arch.h"

const struct arch arch_x86_64 = {
	.name = "x86-64",
	.uname = "x86_64",
	.option = "X86_64",
	.qemu = "qemu-system-x86_64",
	.package = "qemu-system-x86",
	.kvm_cpu = "max,la57=off",
	/*
	 * Five-level paging slows emulation. So does the promise of a fast "rep movsb",
	 * with which the kernel then copies, and which QEMU emulates byte by byte.
	 */
	.emulated_cpu = "max,la57=off,erms=off,fsrm=off",
	.console = "ttyS0",
	.console_option = "SERIAL_8250_CONSOLE",
	.init = "kerncov-static-x86-64",
	.init_cure = "copy an x86-64 machine's kerncov-static there",
};

const struct arch arch_arm64 = {
	.name = "arm64",
	.uname = "aarch64",
	.option = "ARM64",
	.qemu = "qemu-system-aarch64",
	.package = "qemu-system-arm",
	.board = "virt,gic-version=max",
	.kvm_cpu = "max",
	/* "max" has pointer authentication and wide vectors, which are slow to emulate. */
	.emulated_cpu = "cortex-a72",
	.console = "ttyAMA0",
	.console_option = "SERIAL_AMBA_PL011_CONSOLE",
	.init = "kerncov-static-arm64",
	.init_cure = "run 'make arm64' in kerncov's source folder, and install it again",
};

bool arch_is_native(const struct arch *arch)
{
#ifdef __aarch64__
	return arch == &arch_arm64;
#else
	return arch == &arch_x86_64;
#endif
}

/* Read the program that is a guest's init, and a machine's agent. */
int arch_read_init(const struct arch *arch, struct blob *init)
{
	char *path __scoped = tool_file(arch_is_native(arch) ? "kerncov-static" : arch->init);

	if (path && !arch_is_native(arch) && !is_file(path))
		return fail("an %s guest needs %s; %s", arch->name, path, arch->init_cure);
	return path ? read_file(path, init) : -1;
}

/*
 * QEMU moves on from a /dev/kvm that does not open. But some x86 cloud machines
 * have one with no hardware behind it, which opens and then hangs an ordinary guest.
 */
bool arch_may_have_kvm(const struct arch *arch)
{
	char *cpus __scoped = NULL;

	if (!arch_is_native(arch))
		return false;
	if (arch != &arch_x86_64)
		return !access("/dev/kvm", R_OK | W_OK);
	cpus = try_read_text("/proc/cpuinfo");
	return cpus && (strstr(cpus, " vmx ") || strstr(cpus, " svm "));
}
