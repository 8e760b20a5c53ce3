// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/signal.h"
#include "lib/text.h"

/* Search PATH, and then sbin, which Debian leaves off a user's. The caller frees the result. */
char *find_program(const char *name)
{
	char *list __scoped = format("%s:/usr/sbin:/sbin", getenv("PATH") ?: "/usr/bin:/bin");
	char *here __scoped = realpath(".", NULL);
	char *dirs = list, *dir;

	if (strchr(name, '/'))
		return access(name, X_OK) ? NULL : xstrdup(name);
	while ((dir = strsep(&dirs, ":"))) {
		const char *path = path_of("%s/%s", *dir ? dir : ".", name);

		if (is_file(path) && !access(path, X_OK))
			return *path == '/' || !here ? xstrdup(path) : format("%s/%s", here, path);
	}
	return NULL;
}

/* Likewise, but its absence is an error. */
char *need_program(const char *name, const char *package)
{
	char *path = find_program(name);

	if (!path)
		notice("%s is not installed; on Debian, install the package %s", name, package);
	return path;
}

static bool redirect(int fd, const char *path, int flags)
{
	int file = path ? open(path, flags | O_CLOEXEC, 0666) : fd;

	return file >= 0 && dup2(file, fd) >= 0;
}

/* In the child. @pipe is -1 for none. */
static __noreturn void become(const struct vec *argv, struct spawn how, int pipe, pid_t parent)
{
	const int append = O_WRONLY | O_CREAT | O_APPEND;
	sigset_t none;

	signals_reset();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if ((how.group && setpgid(0, how.group)) || prctl(PR_SET_PDEATHSIG, SIGTERM) ||
	    getppid() != parent)
		_exit(127);
	if (pipe >= 0) {
		dup2(pipe, STDOUT_FILENO);
		dup2(pipe, STDERR_FILENO);
	}
	if (how.link) {
		dup2(how.link, STDIN_FILENO);
		dup2(how.link, STDOUT_FILENO);
		signal(SIGINT, SIG_IGN);
	}
	if (redirect(STDIN_FILENO, how.link ? NULL : "/dev/null", O_RDONLY) &&
	    redirect(STDOUT_FILENO, how.out, append) && redirect(STDERR_FILENO, how.err, append) &&
	    (!how.dir || !chdir(how.dir)))
		execvp(argv->at[0], (char **)argv->at);
	notice_errno("cannot run %s", (char *)argv->at[0]);
	_exit(127);
}

/* Return the child's ID, or -1. */
pid_t spawn(const struct vec *argv, struct spawn how)
{
	pid_t parent = getpid(), pid;
	int ends[2] = { -1, -1 };
	sigset_t all, old;

	if (how.pipe && pipe2(ends, O_CLOEXEC))
		return fail_errno("cannot make a pipe");
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &old);
	pid = fork();
	if (!pid)
		become(argv, how, ends[1], parent);
	sigprocmask(SIG_SETMASK, &old, NULL);
	close_scoped(&ends[1]);
	if (pid < 0) {
		close_scoped(&ends[0]);
		return fail_errno("cannot start %s", (char *)argv->at[0]);
	}
	if (how.pipe)
		*how.pipe = must_have(fdopen(ends[0], "r"));
	return pid;
}

/* In a child that blocks all signals. The pipe @lifeline ends when the tool does. */
static __noreturn void lead_group(int lifeline)
{
	char byte;

	/* The tool's locks and pipes must go when it does. */
	dup2(lifeline, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	if (read(STDIN_FILENO, &byte, 1) <= 0)
		kill(-getpid(), SIGKILL);
	_exit(0);
}

/* A death signal reaches only a child itself. This reaches what the child starts, too. */
int group_start(struct group *group)
{
	sigset_t all, old;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return fail_errno("cannot make a pipe");
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &old);
	pid = fork();
	if (!pid)
		lead_group(ends[0]);
	sigprocmask(SIG_SETMASK, &old, NULL);
	close_scoped(&ends[0]);
	if (pid < 0) {
		close_scoped(&ends[1]);
		return fail_errno("cannot start a process");
	}
	setpgid(pid, pid);
	*group = (struct group){ pid, ends[1] };
	return 0;
}

/* Kill all that is in it. Whoever spawned a program there still waits for that. */
void group_end(struct group *group)
{
	if (!group->id)
		return;
	kill(-group->id, SIGKILL);
	close(group->lifeline);
	TEMP_FAILURE_RETRY(waitpid(group->id, NULL, 0));
	*group = (struct group){};
}

/* The number that a shell would give. */
int exit_code(int wait_status)
{
	return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

/*
 * The exit code of what spawn() returned, or -1 on an error. A deferred signal
 * ends the child, and gives -1 without a message.
 */
int wait_for(pid_t pid)
{
	int status;

	if (pid < 0)
		return -1;
	for (;;) {
		if (interrupted)
			kill(pid, SIGTERM);
		if (waitpid(pid, &status, 0) == pid)
			return interrupted ? -1 : exit_code(status);
		if (errno != EINTR)
			return fail_errno("cannot wait for a program");
	}
}

/* A program's standard output, which the caller frees, or NULL if it fails. */
char *output_of(const struct vec *argv)
{
	char *text __scoped = NULL;
	size_t room = 0;
	FILE *pipe;
	pid_t pid = spawn(argv, (struct spawn){ .pipe = &pipe, .err = "/dev/null" });
	bool empty;

	if (pid < 0)
		return NULL;
	empty = getdelim(&text, &room, '\0', pipe) < 0;
	fclose(pipe);
	return wait_for(pid) ? NULL : xstrdup(empty ? "" : text);
}

/* Run a program that must succeed, with its standard output in @out. Pass on what else it says. */
int run_to_file(const struct vec *argv, const char *out)
{
	int code = wait_for(spawn(argv, (struct spawn){ .out = out }));

	return code > 0 ? fail("%s failed; its messages are above", (char *)argv->at[0]) : code;
}
