// SPDX-License-Identifier: GPL-2.0
/* A boot in QEMU, whose memory is a file of the host. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "guest/guest.h"
#include "lib/clock.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/signal.h"
#include "machine/console.h"
#include "machine/emulator.h"
#include "machine/vmlinux.h"
#include "recover/recover.h"

#define qemu_log(boot)	path_of("%s/qemu", (boot)->dir.path)
#define ram_of(qemu)	path_of(FD_PATH, (qemu)->files.ram)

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
	struct emulator *qemu = boot->state;
	struct qemu_files *files = &qemu->files;
	const char *log = qemu_log(boot);
	struct vec argv __scoped_vec = {};
	int vmlinux __scoped_fd = -1;

	if (ftruncate(files->ram, 0))
		return fail_errno("cannot clear the guest's memory");
	if (write_file(boot->files.console, "", 0) || vmlinux_unpack(job, &vmlinux))
		return -1;
	files->vmlinux = vmlinux;
	if (qemu_command(&argv, &boot->arena, job, files))
		return -1;
	set_fd_flags(files, 0);
	qemu->pid = spawn(&argv, (struct spawn){ .out = log, .err = log, .group = qemu->group.id });
	set_fd_flags(files, FD_CLOEXEC);
	qemu->nr_launches++;
	boot->deadline = job->machine.timeout ? now() + (double)job->machine.timeout : 0;
	return qemu->pid < 0 ? -1 : 0;
}

static int qemu_start(struct boot *boot)
{
	struct emulator *qemu = arena_alloc(&boot->arena, 1, sizeof(*qemu));

	boot->state = qemu;
	boot->name = "the guest";
	qemu->files = (struct qemu_files){
		.ram = memfd_create("guest", 0), .initramfs = boot->initramfs,
		.dir = boot->dir.path, .exchange = boot->files.exchange,
	};
	if (qemu->files.ram < 0)
		return fail_errno("cannot make the guest's memory");
	return group_start(&qemu->group) ?: launch(boot);
}

/* Start QEMU again, with nothing left of what the last guest has sent. */
static int relaunch(struct boot *boot)
{
	unlink(exchange_path(boot, GUEST_BOOT_LOG));
	unlink(exchange_path(boot, GUEST_STARTED));
	unlink(exchange_path(boot, GUEST_LOAD_FAILED));
	return relay_restart(&boot->relays[0]) ?: relay_restart(&boot->relays[1]) ?: launch(boot);
}

static enum boot_state qemu_step(struct boot *boot)
{
	struct emulator *qemu = boot->state;
	int status;

	if (qemu->pid <= 0)
		return BOOT_OVER;
	if (waitpid(qemu->pid, &status, WNOHANG) != qemu->pid)
		return BOOT_IDLE;
	qemu->pid = 0;
	boot->stop = interrupted ? STOPPED : NOT_STOPPED;
	qemu->code = interrupted ? 0 : exit_code(status);
	qemu->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	return retry_is_due(boot) && !relaunch(boot) ? BOOT_BUSY : BOOT_OVER;
}

static void qemu_stop(struct boot *boot)
{
	struct emulator *qemu = boot->state;

	if (qemu->pid <= 0)
		return;
	kill(qemu->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(qemu->pid, NULL, 0));
	qemu->pid = 0;
	qemu->code = 0;
}

static bool qemu_judge(struct boot *boot)
{
	struct emulator *qemu = boot->state;
	char *said __scoped = NULL;

	group_end(&qemu->group);
	if (qemu->code <= 0) {
		boot->crashed = strstr(boot->console, KERNEL_PANIC);
		return false;
	}
	said = console_read(qemu_log(boot));
	if (qemu->signal)
		notice("QEMU itself died of a signal: %s", strsignal(qemu->signal));
	else
		notice("QEMU failed with status %d:", qemu->code);
	fputs(said, stderr);
	return true;
}

static void qemu_mark(struct boot *boot)
{
	struct emulator *qemu = boot->state;

	baseline_take(&qemu->baseline, ram_of(qemu));
}

static int qemu_recover(const struct boot *boot, bool since_mark, struct output *out)
{
	struct captures all __scoped_captures = {};
	const struct emulator *qemu = boot->state;
	const char *problem;

	if (!qemu_has_our_memory(&boot->job->machine))
		return fail("nothing can be recovered, since --qemu-arg gave the guest other memory");
	/* QEMU has said why it did not start. */
	if (lseek(qemu->files.ram, 0, SEEK_END) <= 0)
		return -1;
	problem = recover_since(&all, ram_of(qemu), since_mark ? &qemu->baseline : NULL);
	if (problem)
		return fail("%sthe guest's memory %s",
			    since_mark ? "" : "nothing can be recovered: ", problem);
	if (!since_mark && !boot->may_die)
		notice("recovered the counts from the guest's memory");
	return save_recovered(&all, NULL, out);
}

static void qemu_free(struct boot *boot)
{
	struct emulator *qemu = boot->state;

	if (!qemu)
		return;
	qemu_stop(boot);
	group_end(&qemu->group);
	close_scoped(&qemu->files.ram);
	baseline_free(&qemu->baseline);
}

const struct machine_ops qemu_ops = {
	qemu_start, qemu_step, qemu_stop, qemu_judge, qemu_mark, qemu_recover, qemu_free,
};
