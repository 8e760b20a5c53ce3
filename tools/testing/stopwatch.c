// SPDX-License-Identifier: GPL-2.0
/*
 * Print the nanoseconds that a command takes, from fork to exit, or with -w
 * those of opening a file, writing to it and closing it.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void run(char **argv)
{
	pid_t child = fork();
	int status;

	if (!child) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(*argv, argv);
		err(127, "%s", *argv);
	}
	if (child < 0 || wait(&status) < 0 || status)
		errx(1, "%s failed", *argv);
}

int main(int argc, char **argv)
{
	long long start = now();

	if (argc == 3 && !strcmp(argv[1], "-w")) {
		int fd = open(argv[2], O_WRONLY);

		if (fd < 0 || write(fd, "\n", 1) != 1 || close(fd))
			err(1, "%s", argv[2]);
	} else if (argc > 1) {
		run(argv + 1);
	} else {
		errx(2, "usage: stopwatch COMMAND... | stopwatch -w FILE");
	}
	printf("%lld\n", now() - start);
	return 0;
}
