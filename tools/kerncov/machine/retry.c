// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a guest that has ended gets another try.
 *
 * On a busy host, QEMU 7.2 now and then crashes while an emulated SMP guest probes
 * its PCI bus. Such a guest also oopses now and then while it patches its own code,
 * which it does as it boots and for each module.
 */
#include <signal.h>

#include "guest/guest.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/signal.h"
#include "lib/text.h"
#include "machine/console.h"
#include "machine/emulator.h"

#define MOST_LAUNCHES	3

/* What a console says about the end of its kernel. */
struct death {
	char *cause;		/* one line, or NULL */
	bool orderly;		/* the guest's init gave up, and would again */
	bool in_patching;
	bool in_suite;		/* of KUnit */
};

static void death_free(struct death *death)
{
	free(death->cause);
}

static void read_death(struct death *death, const char *console)
{
	const char *panic = strstr(console, KERNEL_PANIC), *rest;
	struct complaints found __scoped_complaints = {};
	const struct complaint *last;

	complaints_find(&found, console, LOG_OF_BOOT);
	last = found.all.len ? found.all.at[found.all.len - 1] : NULL;
	death->orderly = !panic && strstr(console, "reboot: Restarting system");
	if (!panic)
		return;
	/* A panic that no oops led to has a reason of its own. */
	if (!after(panic, KERNEL_PANIC ": Fatal exception") &&
	    !after(panic, KERNEL_PANIC ": Attempted to kill"))
		last = NULL;
	death->cause = last ? xstrdup(last->text) : xcopy(panic, strcspn(panic, "\n"));
	for (rest = strstr(console, death->cause) ?: panic; *rest;) {
		char *line __scoped = console_next_line(&rest);

		/* A frame that starts with "?" is only left over on the stack. */
		death->in_patching |= after(line, " text_poke") || strstr(line, "int3: 0000 [#") ||
				      after(line, "RIP: 0010:text_poke");
		death->in_suite |= !!strstr(line, "Comm: kunit_try_catch");
	}
}

/* QEMU has ended. If it is to start again, which must not repeat a command, say why. */
bool retry_is_due(struct boot *boot)
{
	const bool started = is_file(exchange_path(boot, GUEST_STARTED));
	const struct emulator *qemu = boot->state;
	struct death death __cleanup(death_free) = {};
	char *console __scoped = NULL;

	if (interrupted || qemu->nr_launches == MOST_LAUNCHES ||
	    is_file(exchange_path(boot, GUEST_LOADED)) ||
	    is_file(exchange_path(boot, GUEST_STATUS)) || room_is_full(&boot->room, true))
		return false;
	if (qemu->signal == SIGSEGV && !started) {
		notice("QEMU itself crashed while the guest was booting; starting it again");
		return true;
	}
	console = console_read(boot->files.console);
	read_death(&death, console);
	if (qemu->code || death.orderly || death.in_suite || (started && !death.in_patching))
		return false;

	notice("the guest died while it was booting; starting it again%s%s",
	       death.cause ? ": " : "", death.cause ?: "");
	/* Where the boot is the user's code, a second try must not hide a bug in it. */
	if (job_measures_boot(boot->job) && death.cause && !death.in_patching) {
		complaints_add(&boot->deaths,
			       &(struct complaint){ death.cause, .in_boot = true, .times = 1 });
		console_show_tail(console);
	}
	return true;
}
