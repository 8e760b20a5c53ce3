// SPDX-License-Identifier: GPL-2.0
/* Start a guest, watch it, and judge how it ended. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "guest/guest.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/process.h"
#include "lib/signal.h"
#include "machine/boot.h"
#include "machine/console.h"
#include "machine/retry.h"
#include "machine/vmlinux.h"
#include "recover/recover.h"

#define qemu_log(boot)	path_of("%s/qemu", (boot)->dir.path)

/* How QEMU ended, if not with an exit code of its own. */
enum { STOPPED = -1, LATE = -2 };

static int prepare(struct boot *boot, int initramfs)
{
	const struct job *job = boot->job;
	struct qemu_files *files = &boot->files;
	const char *bell;

	if (temp_dir(&boot->dir))
		return -1;
	*files = (struct qemu_files){
		.initramfs = dup(initramfs),
		.dir = boot->dir.path,
		.console = arena_format(&boot->arena, "%s/" QEMU_CONSOLE ".out", boot->dir.path),
		.exchange = arena_format(&boot->arena, "%s/exchange", boot->dir.path),
		.ram = memfd_create("guest", 0),
	};
	if (files->ram < 0 || files->initramfs < 0)
		return fail_errno("cannot make the guest's memory");
	boot->our_memory = qemu_has_our_memory(&job->machine);
	bell = arena_format(&boot->arena, "%s/" QEMU_CONSOLE ".in", boot->dir.path);
	if (mkfifo(bell, 0600))
		return fail_errno("cannot make the pipe %s", bell);
	return make_dirs(files->exchange) ?: room_watch(&boot->room, files->exchange) ?:
	       feed_start(&boot->feed, job->feed, files->exchange, bell) ?:
	       relay_start(&boot->relays[0], files->exchange, STDOUT_FILENO) ?:
	       relay_start(&boot->relays[1], files->exchange, STDERR_FILENO);
}

/* Only this guest's QEMU may inherit them, or a later one would keep them from being freed. */
static void set_fd_flags(const struct qemu_files *files, int flags)
{
	fcntl(files->ram, F_SETFD, flags);
	fcntl(files->initramfs, F_SETFD, flags);
}

/* Start QEMU with an empty console and empty memory, where an earlier try may have left counts. */
static int launch(struct boot *boot)
{
	const struct job *job = boot->job;
	struct qemu_files *files = &boot->files;
	const char *log = qemu_log(boot);
	struct vec argv __scoped_vec = {};
	int vmlinux __scoped_fd = -1;

	if (ftruncate(files->ram, 0))
		return fail_errno("cannot clear the guest's memory");
	if (write_file(files->console, "", 0) || vmlinux_unpack(job, &vmlinux))
		return -1;
	files->vmlinux = vmlinux;
	if (qemu_command(&argv, &boot->arena, job, files))
		return -1;
	set_fd_flags(files, 0);
	boot->qemu = spawn(&argv,
			   (struct spawn){ .out = log, .err = log, .group = boot->group.id });
	set_fd_flags(files, FD_CLOEXEC);
	boot->nr_launches++;
	boot->deadline = job->machine.timeout ? now() + (double)job->machine.timeout : 0;
	return boot->qemu < 0 ? -1 : 0;
}

/* Start QEMU again, with nothing left of what the last guest has sent. */
static int relaunch(struct boot *boot)
{
	unlink(exchange_path(boot, GUEST_BOOT_LOG));
	unlink(exchange_path(boot, GUEST_STARTED));
	unlink(exchange_path(boot, GUEST_LOAD_FAILED));
	return relay_restart(&boot->relays[0]) ?: relay_restart(&boot->relays[1]) ?: launch(boot);
}

/* Return whether there was any output, or -1 on an error. */
static int relay_both(struct boot *boot)
{
	ssize_t out = relay_step(&boot->relays[0], BOOT_POLL_MS);
	/* With a terminal these are only the init's messages, which a raw one would garble. */
	ssize_t errors = boot->feed.raw ? 0 : relay_step(&boot->relays[1], BOOT_POLL_MS);

	return out < 0 || errors < 0 ? -1 : out || errors;
}

static void stop(struct boot *boot, int code)
{
	if (boot->qemu <= 0)
		return;
	kill(boot->qemu, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(boot->qemu, NULL, 0));
	boot->qemu = 0;
	boot->code = code;
}

/* Pass on some output, and stop the guest at its deadline, after a signal or for lack of room. */
enum boot_state boot_step(struct boot *boot)
{
	int status, busy;

	if (waitpid(boot->qemu, &status, WNOHANG) == boot->qemu) {
		boot->qemu = 0;
		boot->code = interrupted ? STOPPED : exit_code(status);
		boot->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
		return retry_is_due(boot) && !relaunch(boot) ? BOOT_BUSY : BOOT_OVER;
	}
	busy = feed_step(&boot->feed) ?: relay_both(boot);
	if (busy < 0 || interrupted || room_is_full(&boot->room, false))
		stop(boot, STOPPED);
	else if (boot->deadline && now() > boot->deadline)
		stop(boot, LATE);
	return !boot->qemu ? BOOT_OVER : busy ? BOOT_BUSY : BOOT_IDLE;
}

/* After a signal, a reader that has stalled gets no more than a moment. */
static void pass_on_rest(struct boot *boot)
{
	unsigned long before;

	do
		before = boot->relays[0].taken + boot->relays[1].taken;
	while (relay_both(boot) > 0 &&
	       (!interrupted || boot->relays[0].taken + boot->relays[1].taken > before));
}

/* The status that the guest wrote as its last act, or -1. */
static int guest_status(const struct boot *boot)
{
	char *text __scoped = try_read_text(exchange_path(boot, GUEST_STATUS));

	return text && *text ? (int)strtol(text, NULL, 10) : -1;
}

static void judge(struct boot *boot)
{
	const struct job *job = boot->job;
	const int status = guest_status(boot), code = boot->code;

	boot->status = 1;
	if (status < 0 && room_is_full(&boot->room, true)) {
		char *top __scoped = path_dir(boot->dir.path);

		notice("the run is stopped, since $TMPDIR (%s) is full; make room there, or set TMPDIR to another folder",
		       top);
		boot->no_room = true;
		return;
	}
	if (code > 0) {
		char *said __scoped = console_read(qemu_log(boot));

		if (boot->signal)
			notice("QEMU itself died of a signal: %s", strsignal(boot->signal));
		else
			notice("QEMU failed with status %d:", code);
		fputs(said, stderr);
		return;
	}
	boot->crashed = strstr(boot->console, KERNEL_PANIC);
	boot->late = !boot->crashed && code == LATE;
	if (boot->may_die && status < 0)
		return;
	if (boot->crashed) {
		notice("the guest's kernel crashed");
	} else if (boot->late) {
		notice("the guest timed out after %ld s; --timeout sets the limit",
		       job->machine.timeout);
	} else if (status < 0 && code == STOPPED) {
		notice("the guest has been stopped");
		return;
	} else if (status < 0) {
		notice("the guest stopped before the command had ended");
	} else if (!is_file(exchange_path(boot, GUEST_LOAD_FAILED))) {
		console_show_kills(boot->console);
		boot->status = status ?: console_ignored_param(boot->console, &job->params);
		boot->finished = true;
		return;
	}
	console_show_tail(boot->console);
}

/* The caller has deferred signals. It goes on with boot_step(), and then boot_end(). */
int boot_start(struct boot *boot, const struct job *job, int initramfs)
{
	boot->job = job;
	return prepare(boot, initramfs) ?: group_start(&boot->group) ?: launch(boot);
}

/* Stop the guest unless it is over, and say what went wrong. */
void boot_end(struct boot *boot)
{
	stop(boot, STOPPED);
	group_end(&boot->group);
	feed_end(&boot->feed);
	pass_on_rest(boot);
	boot->console = arena_keep(&boot->arena, console_read(boot->files.console));
	judge(boot);
	room_release(&boot->room);
	for (size_t i = 0; i < ARRAY_SIZE(boot->relays); i++) {
		if (boot->relays[i].error)
			boot->status = boot->relays[i].error == EPIPE ? 128 + SIGPIPE : 1;
	}
}

/* All three steps. Return -1 if no guest was started. */
int boot_run(struct boot *boot, const struct job *job, int initramfs)
{
	enum boot_state state;

	if (boot_start(boot, job, initramfs))
		return -1;
	while ((state = boot_step(boot)) != BOOT_OVER) {
		if (state == BOOT_IDLE)
			usleep(BOOT_POLL_MS * 1000);
	}
	boot_end(boot);
	return 0;
}

/* Add those since the last call. The guest is asking for a test, or boot_end() has been called. */
void boot_take_complaints(struct boot *boot, bool asking, struct complaints *to)
{
	const struct complaint *death;

	vec_for_each(death, &boot->deaths.all)
		complaints_add(to, death);
	complaints_free(&boot->deaths);
	log_take(&boot->log, &boot->files, asking || (guest_status(boot) >= 0 && !boot->crashed),
		 to);
}

/* Fill @out and close it. A guest that saved no capture has left the counts in its memory. */
int boot_save_capture(const struct boot *boot, struct output *out)
{
	struct captures all __scoped_captures = {};
	const char *problem;

	if (is_file(exchange_path(boot, GUEST_CAPTURE)))
		return output_copy(out, exchange_path(boot, GUEST_CAPTURE));
	if (!boot->our_memory)
		return fail(OTHER_MEMORY);
	/* QEMU has said why it did not start. */
	if (lseek(boot->files.ram, 0, SEEK_END) <= 0)
		return -1;
	problem = recover(&all, path_of(FD_PATH, boot->files.ram));
	if (problem)
		return fail("nothing can be recovered: the guest's memory %s", problem);
	if (!boot->may_die)
		notice("recovered the counts from the guest's memory");
	return save_recovered(&all, NULL, out);
}

void boot_free(struct boot *boot)
{
	stop(boot, STOPPED);
	group_end(&boot->group);
	feed_end(&boot->feed);
	if (boot->dir.path) {
		close_scoped(&boot->files.ram);
		close_scoped(&boot->files.initramfs);
	}
	room_release(&boot->room);
	complaints_free(&boot->deaths);
	temp_remove(&boot->dir);
	arena_free(&boot->arena);
}
