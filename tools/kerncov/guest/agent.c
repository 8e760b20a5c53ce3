// SPDX-License-Identifier: GPL-2.0
/* What "kerncov run --ssh" starts on a machine, in place of a guest's process 1. */
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "capture/collect.h"
#include "guest/init.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/record.h"
#include "lib/signal.h"
#include "lib/temp.h"
#include "lib/text.h"

#define PREVIOUS	DEBUGFS "/kerncov/previous.tar"

struct agent {
	struct plan plan;
	struct plan revisit;	/* empty unless the host has lost an earlier agent */
	struct temp dir;
	char *boot;		/* the kernel's ID for this boot */
	bool by_windows;	/* the runtime has counts from before this run */
	struct arena arena;
};

struct stage {
	const struct plan *plan;
	int (*work)(const struct plan *plan);
	bool *ran;
};

static int run_stage(const void *arg)
{
	const struct stage *stage = arg;

	*stage->ran = true;
	return stage->work(stage->plan);
}

/* Return what @work does, or -1. With @always, it is done even if it cannot be measured. */
static int measure_stage(const struct agent *agent, int (*work)(const struct plan *plan),
			 bool always)
{
	bool ran = false;
	const struct stage stage = { &agent->plan, work, &ran };
	int status;

	if (!agent->by_windows)
		return work(&agent->plan);
	status = collect(&(struct collection){
		.pattern.text = GUEST_PART, .during = run_stage, .arg = &stage,
	});
	link_pass(GUEST_PART);
	if (always && !ran)
		work(&agent->plan);
	return status;
}

static int send_total(const char *name)
{
	const int result = collect(&(struct collection){ .pattern.text = name });

	link_pass(name);
	return result;
}

/* Lockdown and the kernel's own runtime allow none. */
static bool has_windows(void)
{
	int fd __scoped_fd = open(DEBUGFS "/kerncov/window", O_RDONLY | O_CLOEXEC);

	return fd >= 0;
}

static bool has_reserved_ram(void)
{
	char *stats __scoped = try_read_text(DEBUGFS "/kerncov/stats");

	return stats && strstr(stats, "\nregion_bytes ") && !strstr(stats, "\nregion_bytes 0\n");
}

/* Return a shell's status, or -1. */
static int measure(struct agent *agent)
{
	const struct plan *plan = &agent->plan;
	const bool is_older = !plan_one(plan, "runtime");
	int status, saved;

	agent->by_windows = is_older && has_windows();
	if (is_older && !agent->by_windows)
		notice("%s cannot capture a stretch of time, so the capture has all counts since its boot",
		       plan_one(plan, "machine"));
	status = has_reserved_ram() ? send_total(GUEST_BASELINE) : 0;
	status = status ?: measure_stage(agent, start_up, false);
	if (!status && plan_one(plan, "tests"))
		status = (agent->by_windows ? 0 : send_total(GUEST_CHECKPOINT)) ?: run_tests(plan);
	saved = measure_stage(agent, wind_down, true);
	saved = saved ?: agent->by_windows ? 0 : send_total(GUEST_CAPTURE);
	return status ?: saved;
}

/* Send what reserved RAM has kept of the runtime's boot @wanted, and discard it there. */
static int send_previous(const struct plan *plan, const char *wanted)
{
	char *data __scoped = NULL;
	struct blob capture;

	if (try_read_file(PREVIOUS, &capture))
		return fail("the reserved RAM of %s has kept nothing", plan_one(plan, "machine"));
	data = capture.data;
	if (!memmem(data, capture.size, wanted, strlen(wanted)))
		return fail("%s has the counts of an earlier crash in kerncov/previous.tar, and those of this one come after them",
			    plan_one(plan, "machine"));
	link_send(LINK_FILE, GUEST_PREVIOUS, data, capture.size);
	return link_is_ending() ? -1 : write_word(PREVIOUS, "1");
}

static int use_machine(struct agent *agent)
{
	struct plan *plan = &agent->plan;
	const bool same_boot = !strcmp(plan_one(&agent->revisit, "kernel-boot") ?: "", agent->boot);
	const char *wanted = same_boot ? NULL : plan_one(&agent->revisit, "boot");
	const char *earlier = same_boot ? plan_one(&agent->revisit, "process") : "0";
	struct vec loaded __scoped_items = {};
	bool mounted;
	int status;

	if (take_turn(plan, (pid_t)strtol(earlier, NULL, 10)))
		return -1;
	if (agent->revisit.keys.len && !wanted)
		return 0;
	if (check_kernel(plan) || (!wanted && claim_modules(plan)))
		return -1;

	log_follow();
	mounted = mount_debugfs();
	if (load_basis(plan, &loaded))
		status = tell_host(GUEST_LOAD_FAILED, "", 0) ?: 1;
	else if (wanted)
		status = send_previous(plan, wanted);
	else
		status = tell_host(GUEST_STARTED, "", 0) ?: measure(agent);
	unload_basis(&loaded);
	if (mounted)
		umount(DEBUGFS);
	return log_send(GUEST_LOG) ?: status;
}

/* It is in memory, so that no test's sync() has to write it, and has no name that could stay. */
static int make_exchange(const char *path)
{
	int fd;

	if (make_dirs(path))
		return -1;
	if (mount("kerncov", path, "tmpfs", 0, NULL))
		return fail_errno("cannot mount a tmpfs on %s", path);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || umount2(path, MNT_DETACH) || fchdir(fd))
		return fail_errno("cannot enter %s", path);
	return fd;
}

static void add_to_plan(struct agent *agent, const char *key, char *value)
{
	vec_add(&agent->plan.keys, key);
	vec_add(&agent->plan.values, arena_keep(&agent->arena, value));
}

/* Get the host's files, and the plan. */
static int move_in(struct agent *agent)
{
	char *hello __scoped = format("process %d\nkernel-boot %s\n", getpid(), agent->boot);
	const char *dir;
	int exchange;

	if (temp_dir(&agent->dir))
		return -1;
	dir = agent->dir.path;
	exchange = make_exchange(path_of("%s/exchange", dir));
	if (exchange < 0 || streams_open(exchange))
		return -1;
	link_send(LINK_FILE, GUEST_HELLO, hello, strlen(hello));
	while (!is_file(GUEST_ARCHIVE) && !link_is_ending())
		streams_wait(-1);
	if (link_is_ending() || unpack_archive(GUEST_ARCHIVE, dir) || unlink(GUEST_ARCHIVE) ||
	    plan_read(&agent->plan, path_of("%s/" GUEST_PLAN, dir)) ||
	    plan_read(&agent->plan, GUEST_VISIT) ||
	    (is_file(GUEST_REVISIT) && plan_read(&agent->revisit, GUEST_REVISIT)))
		return -1;

	agent->plan.initramfs = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	add_to_plan(agent, "temp", xstrdup(dir));
	add_to_plan(agent, "dir", format("%s/" GUEST_FOLDER, dir));
	add_to_plan(agent, "env", format("KERNCOV_MODULES=%s/" GUEST_MODULES, dir));
	add_to_plan(agent, "env",
		    format("PATH=%s:/usr/sbin:/sbin", getenv("PATH") ?: "/usr/bin:/bin"));
	return make_dirs(plan_one(&agent->plan, "dir"));
}

/* @self is this program's file. Return its exit status. */
int agent_main(const char *self)
{
	static struct agent agent;
	char *text __scoped = NULL;
	int status;

	unlink(self);
	umask(022);
	signals_defer();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	agent.boot = try_read_text("/proc/sys/kernel/random/boot_id") ?: xstrdup("unknown");
	agent.boot[strcspn(agent.boot, "\n")] = '\0';
	if (link_open())
		return 1;
	status = move_in(&agent) ?: use_machine(&agent);
	unmount_below(agent.dir.path);
	temp_remove(&agent.dir);

	text = format("%d\n", abs(status ?: streams_closed()));
	if (!link_is_ending())
		link_send(LINK_FILE, GUEST_STATUS, text, strlen(text));
	link_send(LINK_END, "", "", 0);
	return 0;
}
