// SPDX-License-Identifier: GPL-2.0
/* Start a guest or a machine's agent, watch it, and judge how it ended. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "guest/guest.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/signal.h"
#include "machine/boot.h"
#include "machine/console.h"
#include "machine/qemu.h"

#define STOPPING_USECS	2000

static int prepare(struct boot *boot, int initramfs)
{
	struct boot_files *files = &boot->files;

	if (temp_dir(&boot->dir))
		return -1;
	*files = (struct boot_files){
		.exchange = arena_format(&boot->arena, "%s/exchange", boot->dir.path),
		.console = arena_format(&boot->arena, "%s/" QEMU_CONSOLE ".out", boot->dir.path),
		.bell = arena_format(&boot->arena, "%s/" QEMU_CONSOLE ".in", boot->dir.path),
	};
	boot->initramfs = fcntl(initramfs, F_DUPFD_CLOEXEC, 0);
	if (boot->initramfs < 0 || mkfifo(files->bell, 0600))
		return fail_errno("cannot make the pipe %s", files->bell);
	return make_dirs(files->exchange) ?: room_watch(&boot->room, files->exchange) ?:
	       feed_start(&boot->feed, boot->job->feed, files->exchange, files->bell) ?:
	       relay_start(&boot->relays[0], files->exchange, STDOUT_FILENO) ?:
	       relay_start(&boot->relays[1], files->exchange, STDERR_FILENO);
}

/* Return whether there was any output, or -1 on an error. */
static int relay_both(struct boot *boot)
{
	ssize_t out = relay_step(&boot->relays[0], BOOT_POLL_MS);
	/* With a terminal these are only the init's messages, which a raw one would garble. */
	ssize_t errors = boot->feed.raw ? 0 : relay_step(&boot->relays[1], BOOT_POLL_MS);

	return out < 0 || errors < 0 ? -1 : out || errors;
}

static void stop(struct boot *boot, enum stop why)
{
	if (!boot->running || boot->stop)
		return;
	boot->stop = why;
	boot->ops->stop(boot);
}

/* Pass on some output, and stop the guest at its deadline, after a signal or for lack of room. */
enum boot_state boot_step(struct boot *boot)
{
	const enum boot_state state = boot->running ? boot->ops->step(boot) : BOOT_OVER;
	int busy;

	boot->running = state != BOOT_OVER;
	if (!boot->running)
		return BOOT_OVER;
	busy = (boot->stop ? 0 : feed_step(&boot->feed)) ?: relay_both(boot);
	if (busy < 0 || interrupted || room_is_full(&boot->room, false))
		stop(boot, STOPPED);
	else if (boot->deadline && now() > boot->deadline)
		stop(boot, LATE);
	/* One that is being stopped must get no more orders, so it is never idle. */
	if (boot->stop && state == BOOT_IDLE)
		usleep(STOPPING_USECS);
	return busy || boot->stop ? BOOT_BUSY : state;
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
	const int status = guest_status(boot);

	boot->status = 1;
	if (status < 0 && room_is_full(&boot->room, true)) {
		char *top __scoped = path_dir(boot->dir.path);

		notice("the run is stopped, since $TMPDIR (%s) is full; make room there, or set TMPDIR to another folder",
		       top);
		boot->no_room = true;
		return;
	}
	if (boot->ops->judge(boot))
		return;
	boot->late = !boot->crashed && boot->stop == LATE;
	if (boot->may_die && status < 0)
		return;
	if (boot->crashed) {
		notice("%s's kernel crashed", boot->name);
	} else if (boot->late) {
		notice("%s timed out after %ld s; --timeout sets the limit", boot->name,
		       job->machine.timeout);
	} else if (status < 0 && boot->stop) {
		notice("%s%s has been stopped", boot->remote ? "the run on " : "", boot->name);
		return;
	} else if (status < 0) {
		notice("%s stopped before the command had ended", boot->name);
	} else if (!is_file(exchange_path(boot, GUEST_LOAD_FAILED))) {
		if (!boot->remote)
			console_show_kills(boot->console);
		boot->status = status ?: console_ignored_param(boot->console, &job->params);
		boot->finished = true;
		return;
	}
	if (*boot->console || !boot->remote)
		console_show_tail(boot->console);
}

/*
 * Start the guest of job number @slot, from 0. The caller has deferred signals. It goes on
 * with boot_step(), and then boot_end().
 */
int boot_start(struct boot *boot, const struct job *job, int initramfs, long slot)
{
	boot->job = job;
	boot->remote = job->remotes.len ? job->remotes.at[slot] : NULL;
	boot->ops = boot->remote ? &ssh_ops : &qemu_ops;
	boot->running = !prepare(boot, initramfs) && !boot->ops->start(boot);
	return boot->running ? 0 : -1;
}

/* Stop the guest unless it is over, and say what went wrong. */
void boot_end(struct boot *boot)
{
	stop(boot, STOPPED);
	while (boot_step(boot) != BOOT_OVER)
		;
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

	if (boot_start(boot, job, initramfs, 0))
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

/* Fill @out with the whole capture, and close it. */
int boot_save_capture(const struct boot *boot, struct output *out)
{
	const char *saved = exchange_path(boot, GUEST_CAPTURE);

	return is_file(saved) ? output_copy(out, saved) : boot->ops->recover(boot, false, out);
}

void boot_free(struct boot *boot)
{
	if (boot->ops)
		boot->ops->free(boot);
	feed_end(&boot->feed);
	if (boot->dir.path)
		close_scoped(&boot->initramfs);
	room_release(&boot->room);
	complaints_free(&boot->deaths);
	temp_remove(&boot->dir);
	arena_free(&boot->arena);
}
