// SPDX-License-Identifier: GPL-2.0
/* Process 1 of a "kerncov run" guest. If it exits the kernel panics, which the host reports. */
#include <fcntl.h>
#include <sys/klog.h>
#include <sys/reboot.h>
#include <sys/stat.h>

#include "capture/collect.h"
#include "guest/init.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"

#define KLOG_SET_LEVEL	8

/* Afterwards the root is the host's, and the current folder is the exchange. */
static int set_up_guest(const struct plan *plan)
{
	int exchange = load_modules(plan, "early") ?: mount_exchange();

	if (exchange < 0 || streams_open(exchange) || enter_host_files(plan) ||
	    set_up_modprobe(plan))
		return -1;
	return enter_exchange() ? fail_errno("cannot reach the host") : 0;
}

static int carry_out(const struct plan *plan)
{
	const struct collection whole = { .pattern.text = GUEST_CAPTURE };
	const bool ready = !load_modules(plan, "helper") &&
			   !load_modules(plan, "runtime");
	char *text __scoped = NULL;
	int status, saved;

	if (log_send(GUEST_BOOT_LOG) || tell_host(GUEST_STARTED, "", 0))
		return -1;
	status = ready ? start_up(plan) : tell_host(GUEST_LOAD_FAILED, "", 0) ?: 1;
	if (!status && plan_one(plan, "tests"))
		status = run_tests(plan);
	wind_down(plan);
	saved = check_room(collect(&whole));
	sync();
	text = format("%d\n", abs(status ?: saved ?: streams_closed()));
	return log_send(GUEST_LOG) ?: tell_host(GUEST_STATUS, text, strlen(text));
}

void guest_main(void)
{
	static struct plan plan;

	plan.initramfs = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	/* The boot was quiet, to be quick. From here the console explains failures. */
	klogctl(KLOG_SET_LEVEL, NULL, 7);
	umask(022);
	if (plan_read(&plan, "/" GUEST_PLAN) || set_up_guest(&plan) || carry_out(&plan))
		notice("the guest gives up");
	/* QEMU exits on a reboot, which unlike a power-off needs no ACPI. */
	reboot(RB_AUTOBOOT);
	notice_errno("cannot stop the guest");
	_exit(1);
}
