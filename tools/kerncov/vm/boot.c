// SPDX-License-Identifier: GPL-2.0
/* Start a guest, watch it, and judge how it ended. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include "guest/guest.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/process.h"
#include "lib/signal.h"
#include "recover/recover.h"
#include "vm/boot.h"
#include "vm/console.h"

#define POLL_MS		20
/* With less room than this, the guest's writes may have failed. */
#define LITTLE_ROOM	(4 * GUEST_SEGMENT_SIZE)

/* How QEMU ended, if not with an exit code of its own. */
enum { STOPPED = -1, LATE = -2 };

static int prepare(struct boot *boot, int initramfs)
{
	struct qemu_files *files = &boot->files;

	if (temp_dir(&boot->dir))
		return -1;
	*files = (struct qemu_files){
		.initramfs = initramfs,
		.console = arena_format(&boot->arena, "%s/console", boot->dir.path),
		.exchange = arena_format(&boot->arena, "%s/exchange", boot->dir.path),
		.ram = memfd_create("guest", 0),
	};
	if (files->ram < 0)
		return fail_errno("cannot make the guest's memory");
	return make_dirs(exchange_path(boot, GUEST_TESTS)) ?:
	       relay_start(&boot->relays[0], files->exchange, STDOUT_FILENO) ?:
	       relay_start(&boot->relays[1], files->exchange, STDERR_FILENO);
}

/* Return whether there was any output, or -1 on an error. */
static int relay_both(struct boot *boot)
{
	ssize_t out = relay_step(&boot->relays[0], POLL_MS);
	ssize_t errors = relay_step(&boot->relays[1], POLL_MS);

	return out < 0 || errors < 0 ? -1 : out || errors;
}

/* Save tests as they finish, so that nothing that happens later can lose them. */
static int watch(struct boot *boot, pid_t qemu, long timeout, struct results *results)
{
	const double deadline = now() + (double)timeout;
	int status, busy = 0;

	while (waitpid(qemu, &status, WNOHANG) != qemu) {
		if (busy < 0 || interrupted || (timeout && now() > deadline)) {
			kill(qemu, SIGKILL);
			TEMP_FAILURE_RETRY(waitpid(qemu, NULL, 0));
			return busy < 0 || interrupted ? STOPPED : LATE;
		}
		if (!busy)
			usleep(POLL_MS * 1000);
		busy = relay_both(boot);
		if (!results->failed)
			results_take_tests(results, exchange_path(boot, GUEST_TESTS));
	}
	return interrupted ? STOPPED : exit_code(status);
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

static void check_room(const struct boot *boot)
{
	char *top __scoped = path_dir(boot->dir.path);
	struct statvfs fs;

	if (!statvfs(top, &fs) && fs.f_blocks && fs.f_bavail * fs.f_frsize < LITTLE_ROOM)
		notice("%s, through which the guest's results pass, is nearly full; set TMPDIR to another folder",
		       top);
}

/* @code is from watch(). */
static void judge(struct boot *boot, const struct job *job, int code, const char *log)
{
	const int status = guest_status(boot);

	boot->status = 1;
	if (code > 0) {
		char *said __scoped = console_read(log);

		notice("QEMU failed with status %d:", code);
		fputs(said, stderr);
		return;
	}
	if (strstr(boot->console, "Kernel panic - not syncing")) {
		notice("the guest's kernel crashed");
	} else if (code == LATE) {
		notice("the guest timed out after %ld s; --timeout sets the limit",
		       job->machine.timeout);
	} else if (status < 0 && code == STOPPED) {
		notice("the guest has been stopped");
		return;
	} else if (status < 0) {
		notice("the guest stopped before the command had ended");
	} else if (!is_file(exchange_path(boot, GUEST_LOAD_FAILED))) {
		console_show_complaints(boot->console);
		boot->status = status ?: console_ignored_param(boot->console, &job->params);
		boot->finished = true;
		return;
	}
	console_show_tail(boot->console);
}

/* Return -1 if no guest was started. The caller has deferred signals. */
int boot_run(struct boot *boot, const struct job *job, int initramfs, struct results *results)
{
	struct group group __scoped_group = {};
	struct vec argv __scoped_vec = {};
	const char *log;
	pid_t qemu;
	int code;

	if (prepare(boot, initramfs) || qemu_command(&argv, &boot->arena, job, &boot->files) ||
	    group_start(&group))
		return -1;
	log = path_of("%s/qemu", boot->dir.path);
	qemu = spawn(&argv, (struct spawn){ .out = log, .err = log, .group = group.id });
	if (qemu < 0)
		return -1;
	code = watch(boot, qemu, job->machine.timeout, results);
	group_end(&group);

	results->failed = false;
	results_take_tests(results, exchange_path(boot, GUEST_TESTS));
	pass_on_rest(boot);
	boot->console = arena_keep(&boot->arena, console_read(boot->files.console));
	judge(boot, job, code, log);
	if (boot->status)
		check_room(boot);
	for (size_t i = 0; i < ARRAY_SIZE(boot->relays); i++) {
		if (boot->relays[i].error)
			boot->status = boot->relays[i].error == EPIPE ? 128 + SIGPIPE : 1;
	}
	return 0;
}

/* Fill @out and close it. A guest that saved no capture has left the counts in its memory. */
int boot_save_capture(const struct boot *boot, const char *name, struct output *out)
{
	struct captures all __scoped_captures = {};
	const char *problem;

	if (is_file(exchange_path(boot, GUEST_CAPTURE)))
		return output_copy(out, exchange_path(boot, GUEST_CAPTURE));
	/* QEMU has said why it did not start. */
	if (lseek(boot->files.ram, 0, SEEK_END) <= 0)
		return -1;
	problem = recover(&all, path_of(FD_PATH, boot->files.ram));
	if (problem)
		return fail("nothing can be recovered: the guest's memory %s", problem);
	notice("recovered the counts from the guest's memory");
	return save_recovered(&all, name, out);
}

void boot_free(struct boot *boot)
{
	if (boot->dir.path)
		close_scoped(&boot->files.ram);
	temp_remove(&boot->dir);
	arena_free(&boot->arena);
}
