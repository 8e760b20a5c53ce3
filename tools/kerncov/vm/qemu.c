// SPDX-License-Identifier: GPL-2.0
/* Start a guest, pass its output on, and judge how it ended. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

#include "guest/guest.h"
#include "vm/qemu.h"
#include "recover/recover.h"
#include "lib/legacy.h"

#define TAIL_LINES	40
#define POLL_USECS	20000

/* no_timer_check: on a busy host the kernel takes a late timer for a broken one. */
#define KERNEL_ARGS	"console=ttyS0 loglevel=5 oops=panic panic=-1 no_timer_check " \
			"rdinit=" GUEST_INIT

/* QEMU's options are lists, in which a comma is written twice. */
static char *quote(const char *text)
{
	char *quoted = xcalloc(2 * strlen(text) + 1, 1), *out = quoted;

	for (; *text; text++) {
		*out++ = *text;
		if (*text == ',')
			*out++ = ',';
	}
	return quoted;
}

static void add_share(struct vec *argv, const char *tag, const char *path, const char *more)
{
	vec_add_all(argv, "-fsdev",
		    format("local,id=%s,path=%s,security_model=none,multidevs=remap%s", tag,
			   quote(path), more),
		    "-device", format("virtio-9p-pci,fsdev=%s,mount_tag=%s", tag, tag));
}

/*
 * QEMU moves on from a /dev/kvm that does not open. But some cloud machines have
 * one with no hardware behind it, which opens and then hangs an ordinary guest.
 * And only emulation can count instructions.
 */
static bool may_use_kvm(const struct machine *machine)
{
	const char *cpus = must_read("/proc/cpuinfo").data;

	return (strstr(cpus, " vmx ") || strstr(cpus, " svm ")) &&
	       !vec_has(&machine->qemu_args, "-icount");
}

static struct vec command_line(const struct machine *machine, const struct job *job,
			       const char *dir, const char *ram)
{
	/* Without a unit, -m takes megabytes and a backend bytes. */
	const char *unit = machine->memory[strspn(machine->memory, "0123456789")] ? "" : "M";
	struct vec argv = {};

	vec_add_all(&argv, need_program("qemu-system-x86_64", "qemu-system-x86"), "-nodefaults",
		    "-display", "none", "-no-reboot", "-m", machine->memory);
	vec_add_all(&argv, "-machine", may_use_kvm(machine) ? "accel=kvm:tcg" : "accel=tcg");
	vec_add_all(&argv, "-machine", "memory-backend=kerncov-ram", "-object",
		    format("memory-backend-file,id=kerncov-ram,size=%s%s,mem-path=%s,share=on",
			   quote(machine->memory), unit, ram));
	/* Five-level paging slows emulation. Without ACPI, a kernel finds one CPU a socket. */
	vec_add_all(&argv, "-cpu", "max,la57=off", "-smp",
		    format("%ld,sockets=%ld", machine->cpus, machine->cpus));
	vec_add_all(&argv, "-chardev", format("file,id=console,path=%s/console", quote(dir)),
		    "-serial", "chardev:console");
	vec_add_all(&argv, "-kernel", machine->image, "-initrd", format("%s/initramfs", dir),
		    "-append", format(KERNEL_ARGS " %s", vec_join(&machine->append, " ")));

	add_share(&argv, "root", "/", ",readonly=on");
	add_share(&argv, "exchange", format("%s/exchange", dir), "");
	for (size_t i = 0; i < job->shares.len; i++)
		add_share(&argv, format("share%zu", i), job->shares.at[i], "");
	vec_add_list(&argv, (const char *const *)machine->qemu_args.at);
	return argv;
}

/* The console's text, without carriage returns or anything else that steers a terminal. */
char *read_console(const char *path)
{
	struct blob blob;
	char *out;

	if (try_read_file(path, &blob))
		return "";
	out = blob.data;
	for (size_t i = 0; i < blob.size; i++) {
		if ((unsigned char)blob.data[i] >= ' ' || blob.data[i] == '\n' ||
		    blob.data[i] == '\t')
			*out++ = blob.data[i];
	}
	*out = '\0';
	return blob.data;
}

/* The start of the first line that reports a fault, or NULL. */
static const char *first_fault(const char *console)
{
	static const char *const signs[] = {
		"BUG: ", "kernel BUG at", "Oops", "general protection fault", "WARNING: ",
		"Kernel panic",
	};
	const char *first = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		const char *found = strstr(console, signs[i]);

		if (found && (!first || found < first))
			first = found;
	}
	while (first && first > console && first[-1] != '\n')
		first--;
	return first;
}

/* The loader only logs a parameter that a module does not have. */
static bool ignored_param(const char *console, const struct job *job)
{
	const char *param;
	bool found = false;

	vec_for_each(param, &job->params) {
		const char *name = strchr(param, '.') + 1;
		int len = (int)strcspn(name, "=");

		if (!strstr(console, format("unknown parameter '%.*s'", len, name)))
			continue;
		warnx("--param %s: the module has no such parameter", escape(param));
		found = true;
	}
	return found;
}

static void show_tail(const char *console)
{
	const char *tail = console + strlen(console), *fault = first_fault(console);

	for (int lines = 0; tail > console; tail--) {
		if (tail[-1] == '\n' && ++lines > TAIL_LINES)
			break;
	}
	fputs("The console's last lines:\n", stderr);
	if (fault && fault < tail)
		fprintf(stderr, "%.*s\n[...]\n", (int)strcspn(fault, "\n"), fault);
	fprintf(stderr, "%s%s", tail, ends_with(tail, "\n") ? "" : "\n");
}

static int follow(const char *path)
{
	int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		err(1, "cannot create %s", escape(path));
	return fd;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Relay the guest's output until QEMU ends. Return its exit code, or -1 if time ran out. */
static int watch(const struct vec *argv, const char *dir, long timeout)
{
	int out = follow(format("%s/exchange/" GUEST_STDOUT, dir)), status;
	int errors = follow(format("%s/exchange/" GUEST_STDERR, dir));
	const char *log = format("%s/qemu", dir);
	pid_t qemu = spawn(argv, (struct spawn){ .out = log, .err = log });
	double deadline = now() + (double)timeout;
	bool late = false, ended = false;

	while (!ended) {
		usleep(POLL_USECS);
		late = timeout && now() > deadline;
		if (late || interrupted)
			kill(qemu, SIGKILL);
		ended = waitpid(qemu, &status, late || interrupted ? 0 : WNOHANG) == qemu;
		copy_fd(out, "the guest's output", STDOUT_FILENO, "standard output");
		copy_fd(errors, "the guest's output", STDERR_FILENO, "standard error");
	}
	close(out);
	close(errors);
	check_interrupted();
	return late ? -1 : exit_code(status);
}

/* A guest that died has left its counts in its memory. */
static const char *recover_capture(const char *ram, const char *capture, const char *name)
{
	struct captures all = {};
	const char *problem = recover(&all, ram);
	struct blob blob;

	if (problem) {
		warnx("nothing can be recovered: the guest's memory %s", problem);
		return NULL;
	}
	if (name)
		captures_name_test(&all, name);
	blob = captures_encode(&all, NULL);
	write_file(capture, blob.data, blob.size);
	warnx("recovered the counts from the guest's memory");
	return capture;
}

static struct outcome boot(const struct machine *machine, const struct job *job, const char *ram)
{
	char *dir = make_temp_dir(), *capture = format("%s/exchange/" GUEST_CAPTURE, dir);
	struct outcome outcome = { .status = 1, .console = format("%s/console", dir) };
	struct vec argv = command_line(machine, job, dir, ram);
	const char *console, *fault;
	struct blob status;
	int code;

	catch_signals();
	outcome.exchange = format("%s/exchange", dir);
	make_dirs(format("%s/" GUEST_TESTS, outcome.exchange));
	write_initramfs(format("%s/initramfs", dir), job);
	code = watch(&argv, dir, machine->timeout);

	outcome.capture = is_file(capture) ? capture : NULL;
	console = read_console(outcome.console);
	fault = first_fault(console);
	if (code > 0) {
		warnx("QEMU failed with status %d:\n%s", code,
		      must_read(format("%s/qemu", dir)).data);
		return outcome;
	}

	if (strstr(console, "Kernel panic - not syncing")) {
		warnx("the guest's kernel crashed");
	} else if (code < 0) {
		warnx("the guest timed out after %ld s; --timeout sets the limit",
		      machine->timeout);
	} else if (try_read_file(format("%s/exchange/" GUEST_STATUS, dir), &status) || !status.size) {
		warnx("the guest stopped before the command had ended");
	} else if (!is_file(format("%s/exchange/" GUEST_LOAD_FAILED, dir))) {
		if (fault)
			warnx("the guest's kernel complained: %.*s", (int)strcspn(fault, "\n"),
			      fault);
		outcome.status = (int)strtol(status.data, NULL, 10) ?: ignored_param(console, job);
		outcome.finished = true;
		return outcome;
	}
	show_tail(console);
	outcome.capture = outcome.capture ?: recover_capture(ram, capture, job->name);
	return outcome;
}

struct outcome run_guest(const struct machine *machine, const struct job *job)
{
	/* QEMU inherits this. It needs no disk, and goes with the tool. */
	int ram = memfd_create("guest", 0);
	struct outcome outcome;

	if (ram < 0)
		err(1, "cannot make the guest's memory");
	outcome = boot(machine, job, format("/proc/self/fd/%d", ram));
	close(ram);
	return outcome;
}
