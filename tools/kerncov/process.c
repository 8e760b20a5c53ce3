// SPDX-License-Identifier: GPL-2.0
/* Running other programs. None is started through a shell, and none outlives the tool. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "util.h"

_Atomic int interrupted;

static void note_signal(int signal)
{
	interrupted = signal;
}

/* From here on a signal only interrupts waits, so that exit() can clean up. */
void catch_signals(void)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };
	struct sigaction action = { .sa_handler = note_signal }, old;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		/* Respect nohup. */
		if (!sigaction(signals[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
}

void check_interrupted(void)
{
	if (interrupted)
		exit(128 + interrupted);
}

/* Search PATH, and then sbin, which Debian leaves off a user's. */
char *find_program(const char *name)
{
	char *dirs = format("%s:/usr/sbin:/sbin", getenv("PATH") ?: "/usr/bin:/bin"), *dir;

	if (strchr(name, '/'))
		return access(name, X_OK) ? NULL : format("%s", name);
	while ((dir = strsep(&dirs, ":"))) {
		char *path = format("%s/%s", *dir ? dir : ".", name);

		if (is_file(path) && !access(path, X_OK))
			return *path == '/' ? path : format("%s/%s", path_absolute("."), path);
		free(path);
	}
	return NULL;
}

char *need_program(const char *name, const char *package)
{
	char *path = find_program(name);

	if (!path)
		errx(1, "%s is not installed; on Debian, install the package %s", name, package);
	return path;
}

static bool redirect(int fd, const char *path, int flags)
{
	int file = path ? open(path, flags | O_CLOEXEC, 0666) : fd;

	return file >= 0 && dup2(file, fd) >= 0;
}

pid_t spawn(const struct vec *argv, struct spawn how)
{
	const int append = O_WRONLY | O_CREAT | O_APPEND;
	pid_t parent = getpid(), pid;
	int ends[2] = { -1, -1 };

	if (how.pipe && pipe2(ends, O_CLOEXEC))
		err(1, "cannot make a pipe");
	pid = fork();
	if (pid < 0)
		err(1, "cannot start %s", (char *)argv->at[0]);
	if (pid) {
		if (how.pipe) {
			close(ends[1]);
			*how.pipe = fdopen(ends[0], "r");
			if (!*how.pipe)
				err(1, "cannot make a pipe");
		}
		return pid;
	}

	if (prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != parent)
		_exit(127);
	if (how.pipe) {
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
	}
	if (redirect(STDIN_FILENO, "/dev/null", O_RDONLY) &&
	    redirect(STDOUT_FILENO, how.out, append) && redirect(STDERR_FILENO, how.err, append) &&
	    (!how.dir || !chdir(how.dir)))
		execvp(argv->at[0], (char **)argv->at);
	warn("cannot run %s", (char *)argv->at[0]);
	_exit(127);
}

/* fork(), for a child that does part of the work and then calls exit(). */
pid_t fork_worker(void)
{
	pid_t pid;

	fflush(NULL);
	pid = fork();
	if (pid < 0)
		err(1, "cannot start a process");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		forget_removals();
	}
	return pid;
}

/* The number that a shell would give. */
int exit_code(int wait_status)
{
	return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

int wait_for(pid_t pid)
{
	int status;

	do {
		if (interrupted)
			kill(pid, SIGTERM);
	} while (waitpid(pid, &status, 0) < 0);
	check_interrupted();
	return exit_code(status);
}

/* A program's standard output, or NULL if it fails. */
char *output_of(const struct vec *argv)
{
	char *text = NULL;
	size_t room = 0;
	FILE *pipe;
	pid_t pid = spawn(argv, (struct spawn){ .pipe = &pipe, .err = "/dev/null" });

	if (getdelim(&text, &room, '\0', pipe) < 0)
		text = format("%s", "");
	fclose(pipe);
	return wait_for(pid) ? NULL : text;
}

/* Run a program that must succeed, with its standard output in @out. Pass on what else it says. */
void run_to_file(const struct vec *argv, const char *out)
{
	pid_t pid = spawn(argv, (struct spawn){ .out = out });

	if (wait_for(pid))
		errx(1, "%s failed; its messages are above", (char *)argv->at[0]);
}

int nr_cpus(void)
{
	cpu_set_t set;

	return sched_getaffinity(0, sizeof(set), &set) ? 1 : CPU_COUNT(&set);
}
