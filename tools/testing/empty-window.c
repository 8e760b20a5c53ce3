// SPDX-License-Identifier: GPL-2.0
/*
 * Open a window, end it at once, and print its capture. A shell would take page
 * faults and move descriptors in between.
 */
#include <err.h>
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char buffer[4096] = "1";
	ssize_t size;
	int fd;

	if (argc != 2)
		errx(2, "usage: empty-window FILE");
	fd = open(argv[1], O_RDWR);
	if (fd < 0 || write(fd, buffer, 1) != 1)
		err(1, "%s", argv[1]);
	while ((size = read(fd, buffer, sizeof(buffer))) > 0) {
		if (write(STDOUT_FILENO, buffer, size) != size)
			err(1, "standard output");
	}
	if (size)
		err(1, "%s", argv[1]);
	return 0;
}
