// SPDX-License-Identifier: GPL-2.0
/*
 * Running a command in the guest. It is over when it exits, and what it left
 * running is killed: that could hold a module open, or run in the next test.
 *
 * What a set-up command leaves running stays for the tests. Its parent is the
 * keeper, which adopts its orphans. All other orphans come to this process.
 */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "guest/init.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"

/* Or 0. It sends no SIGCHLD, so a wait without __WALL does not count it as a child. */
static pid_t keeper;

/* In a child, after streams_attach(). */
static __noreturn void exec_command(const struct plan *plan, const struct vec *argv)
{
	struct vec env = plan_all(plan, "env");
	const char *dir = plan_one(plan, "dir") ?: "/";
	char *setting;
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	vec_for_each(setting, &env)
		putenv(setting);
	if (feeder_attach())
		_exit(1);
	if (chdir(dir)) {
		notice_errno("cannot start the command in %s", dir);
		_exit(1);
	}
	execvp(argv->at[0], (char **)argv->at);
	notice_errno("cannot run %s", (char *)argv->at[0]);
	_exit(errno == ENOENT ? 127 : 126);
}

/* In /proc/PID/stat, the state and the parent follow the name, which may hold anything. */
static bool is_our_child(const char *pid)
{
	char *text __scoped = try_read_text(path_of("/proc/%s/stat", pid));
	const char *end = strrchr(text ?: "", ')');

	return end && strlen(end) > strlen(") S") &&
	       strtol(end + strlen(") S"), NULL, 10) == getpid();
}

/* Return how many there were. */
static int kill_children_but_keeper(void)
{
	struct vec names __scoped_items = {};
	const char *name;
	int count = 0;

	try_list_dir("/proc", &names);
	vec_for_each(name, &names) {
		pid_t pid = (pid_t)strtol(name, NULL, 10);

		if (pid > 0 && pid != keeper && is_our_child(name))
			count += !kill(pid, SIGKILL);
	}
	return count;
}

/* As a rule there are none, and then this reads nothing in /proc, which may be measured. */
static void kill_leftovers(void)
{
	pid_t ended;

	if (keeper && waitpid(keeper, NULL, WNOHANG | __WALL))
		keeper = 0;
	while ((ended = waitpid(-1, NULL, WNOHANG)) >= 0) {
		if (ended)
			continue;
		if ((keeper || getpid() != 1 ? !kill_children_but_keeper() : kill(-1, SIGKILL)) ||
		    link_is_overdue())
			break;
		streams_wait(-1);
	}
}

static void wake(int signal)
{
}

/* Let a signal come only in streams_wait(), which it ends. */
static void watch_signal(int number, void (*handler)(int number))
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(SIG_BLOCK, &set, NULL);
	signal(number, handler);
}

static _Atomic bool time_is_up;

static void note_alarm(int signal)
{
	time_is_up = true;
}

static void start_clock(const struct limit *limit)
{
	time_is_up = false;
	if (limit->seconds) {
		watch_signal(SIGALRM, note_alarm);
		alarm(limit->seconds);
	}
}

/* Whether the time of the command that started as @first has run out since the last call. */
static bool has_become_late(const struct plan *plan, struct limit *limit, pid_t first)
{
	if (!time_is_up || limit->late)
		return false;
	limit->late = true;
	if (plan_one(plan, "sweep"))
		tell_blocked(plan, first);
	return true;
}

static void stop_clock(const struct limit *limit)
{
	/* Ignoring a signal drops one that is pending. */
	if (limit->seconds && !alarm(0)) {
		signal(SIGALRM, SIG_IGN);
		signal(SIGALRM, SIG_DFL);
	}
}

/* Wait for @child. Kill it when its time is up, or if it is a @command and the host stops. */
static int see_through(const struct plan *plan, pid_t child, struct limit *limit, bool command)
{
	int status = SIGKILL, other;
	pid_t ended = 0;

	if (child < 0)
		return fail_errno("cannot start the command");
	start_clock(limit);
	while (ended != child && !link_is_overdue()) {
		streams_wait(-1);
		if (has_become_late(plan, limit, child) || (command && link_is_ending()))
			kill(child, SIGKILL);
		do {
			ended = waitpid(-1, &other, WNOHANG);
		} while (ended > 0 && ended != child);
	}
	status = ended == child ? other : status;
	stop_clock(limit);
	kill_leftovers();
	streams_flush();
	limit->late &= exit_code(status) == 128 + SIGKILL;
	return exit_code(status);
}

/* As fork(). */
static pid_t start_child(void)
{
	pid_t child;

	watch_signal(SIGCHLD, wake);
	child = fork();
	if (!child && streams_attach())
		_exit(1);
	return child;
}

int run_test_command(const struct plan *plan, const struct vec *argv, struct limit *limit)
{
	const pid_t child = start_child();

	if (!child && plan_one(plan, "sweep") && unshare(CLONE_NEWNS)) {
		notice_errno("cannot make a mount namespace");
		_exit(1);
	}
	if (!child)
		exec_command(plan, argv);
	return see_through(plan, child, limit, true);
}

int run_command(const struct plan *plan, const struct vec *argv)
{
	return run_test_command(plan, argv, &(struct limit){});
}

/* No call is made to fail for this process, and it must not be the one to hang or to oops. */
int run_in_child(const struct plan *plan, int (*work)(const struct plan *plan), struct limit *limit)
{
	const pid_t child = start_child();

	if (!child)
		_exit(work(plan));
	return see_through(plan, child, limit, false);
}

/* Run the command, write its status to @report, and stay while any descendant does. */
static __noreturn void be_keeper(const struct plan *plan, const struct vec *argv, int report)
{
	pid_t child, ended;
	int status;

	if (streams_attach() || prctl(PR_SET_CHILD_SUBREAPER, 1))
		_exit(1);
	child = fork();
	if (!child)
		exec_command(plan, argv);
	while ((ended = wait(&status)) > 0) {
		if (ended == child && write(report, &status, sizeof(status)) < 0)
			break;
	}
	_exit(0);
}

/* What this command leaves running stays until end_set_up(), as does the command if it is late. */
int run_set_up(const struct plan *plan, const struct vec *argv, struct limit *limit)
{
	int report[2], status = SIGKILL;
	bool reported;

	watch_signal(SIGCHLD, wake);
	if (pipe2(report, O_CLOEXEC))
		return fail_errno("cannot make a pipe");
	/* This is fork(), but with no signal at the child's exit. */
	keeper = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
	if (!keeper)
		be_keeper(plan, argv, report[1]);
	close(report[1]);
	keeper = keeper < 0 ? 0 : keeper;

	start_clock(limit);
	while (!streams_wait(report[0]) && !has_become_late(plan, limit, keeper) &&
	       !link_is_ending())
		;
	stop_clock(limit);
	reported = limit->late || link_is_ending() ||
		   read(report[0], &status, sizeof(status)) == sizeof(status);
	close(report[0]);
	streams_flush();
	return reported ? exit_code(status) :
			  fail("the set-up command did not start, or was killed");
}

void end_set_up(void)
{
	if (keeper && !kill(keeper, SIGKILL))
		TEMP_FAILURE_RETRY(waitpid(keeper, NULL, __WALL));
	keeper = 0;
	kill_leftovers();
	streams_flush();
}
