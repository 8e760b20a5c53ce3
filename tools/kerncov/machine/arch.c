// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "machine/arch.h"

#define KVM		"/dev/kvm"
#define GROUP_CURE	"join its group, as with 'sudo usermod -aG kvm $USER', and log in again"
#define DEVICE_CURE	"load kvm_intel or kvm_amd, or start a container with '--device " KVM "'"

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
 * Some x86 cloud machines have a /dev/kvm with no hardware behind it, which opens and
 * then hangs an ordinary guest. So the processor must have the feature too.
 */
static bool may_virtualise(const struct arch *arch)
{
	char *cpus __scoped = arch == &arch_x86_64 ? try_read_text("/proc/cpuinfo") : NULL;

	return cpus ? strstr(cpus, " vmx ") || strstr(cpus, " svm ") : !access(KVM, F_OK);
}

/* If the processor could do it and this user cannot, say once what would let them. */
bool arch_has_kvm(const struct arch *arch)
{
	const bool able = arch_is_native(arch) && may_virtualise(arch);
	int fd __scoped_fd = able ? open(KVM, O_RDWR | O_CLOEXEC) : -1;
	static bool told;

	if (!able || (fd >= 0 && ioctl(fd, KVM_GET_API_VERSION, 0) > 0))
		return able;
	if (!told)
		notice("the guest is emulated, which is slow, since %s cannot be used (%s); %s",
		       KVM, strerror(errno), errno == EACCES ? GROUP_CURE : DEVICE_CURE);
	told = true;
	return false;
}
