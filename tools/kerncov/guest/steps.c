// SPDX-License-Identifier: GPL-2.0
/*
 * The steps of a sweep, which the host orders one at a time; see guest.h.
 *
 * A test that a fault cuts short may leave file systems mounted. So each test has a
 * mount namespace of its own, inside one that lasts from a load to its unload.
 */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "guest/init.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

#define FAULTS		DEBUGFS "/kerncov/faults"
#define SLABS		"/sys/kernel/slab"
#define SETTLE_USECS	100000

static int home = -1;	/* the mount namespace outside a load */

/* This only sets errno. */
int write_word(const char *path, const char *word)
{
	int fd __scoped_fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd < 0 || write(fd, word, strlen(word)) < 0 ? -1 : 0;
}

int tell_runtime(const char *order)
{
	if (!write_word(FAULTS, order))
		return 0;
	if (errno == ENOENT)
		return fail("this kernel's runtime cannot make calls fail; build with 'kerncov build --faults'");
	return fail_errno("cannot write to " FAULTS);
}

void put_fault_state(FILE *out)
{
	char *text __scoped = try_read_text(FAULTS);

	fputs(text ?: "", out);
}

static int unload(const struct plan *plan)
{
	return !unload_modules(plan, true);
}

static int enter_namespace(void)
{
	if (home < 0)
		home = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	if (home < 0 || unshare(CLONE_NEWNS))
		return fail_errno("cannot make a mount namespace");
	/* systemd shares each mount with the namespace that it came from. */
	mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL);
	return 0;
}

static int leave_namespace(void)
{
	return setns(home, CLONE_NEWNS) || enter_exchange() ?
	       fail_errno("cannot leave a mount namespace") : 0;
}

/* A write after a free would otherwise show only when the object is used again. */
static void check_slabs(void)
{
	static struct vec files;
	struct vec names __scoped_items = {};
	const char *name;

	if (!files.len)
		try_list_dir(SLABS, &names);
	vec_for_each(name, &names) {
		if (after(name, "kmalloc-"))
			vec_add(&files, format(SLABS "/%s/validate", name));
	}
	vec_for_each(name, &files)
		write_word(name, "1");
}

/* Any step but a test. Return a shell's status, or -1. */
int run_step(const struct plan *plan, const char *step, struct limit *limit)
{
	struct vec set_up __scoped_vec = plan_all(plan, "arg");
	int status;

	if (!strcmp(step, STEP_LOAD))
		return enter_namespace() ?: run_in_child(plan, load_users_modules, limit);
	if (!strcmp(step, STEP_SET_UP))
		return run_set_up(plan, &set_up, limit);
	if (!strcmp(step, STEP_SETTLE)) {
		usleep(SETTLE_USECS);
		return tell_runtime("settle");
	}
	end_set_up();
	status = leave_namespace() ?: run_in_child(plan, unload, limit);
	check_slabs();
	return status;
}
