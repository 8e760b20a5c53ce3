// SPDX-License-Identifier: GPL-2.0
/* Stands for "sudo -n PROGRAM" in a busybox guest. It refuses while /tmp/password exists. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc > 2 && !strcmp(argv[1], "-n") && access("/tmp/password", F_OK) && !setuid(0))
		execv(argv[2], argv + 2);
	fputs("sudo: a password is required\n", stderr);
	return 1;
}
