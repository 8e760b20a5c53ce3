// SPDX-License-Identifier: GPL-2.0
/* Load the kernel that is to start after a panic, or start another kernel "now". */
#include <err.h>
#include <fcntl.h>
#include <linux/kexec.h>
#include <linux/reboot.h>
#include <string.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const int now = argc == 5 && !strcmp(argv[4], "now");

	if (argc != 4 + now)
		errx(2, "usage: kexec IMAGE INITRAMFS COMMAND-LINE [now]");
	if (syscall(SYS_kexec_file_load, open(argv[1], O_RDONLY), open(argv[2], O_RDONLY),
		    strlen(argv[3]) + 1, argv[3], now ? 0 : KEXEC_FILE_ON_CRASH))
		err(1, "kexec_file_load");
	if (now && reboot(LINUX_REBOOT_CMD_KEXEC))
		err(1, "reboot");
	return 0;
}
