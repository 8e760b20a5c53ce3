// SPDX-License-Identifier: GPL-2.0
/* Process 1 of a "kerncov run" guest. If it exits the kernel panics, which the host reports. */
#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/klog.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "capture/collect.h"
#include "guest/guest.h"
#include "lib/legacy.h"

#define LOWER		"/lower"	/* the host's root, with nothing mounted on it */
#define ROOT		"/root-to-be"
#define OWN_DIR		"/run/kerncov"
#define OPTIONS_9P	"trans=virtio,version=9p2000.L,msize=512000"
#define SUITES		"/sys/kernel/debug/kunit"
#define KLOG_SET_LEVEL	8

static char *plan_text;
static int initramfs, exchange;

/* The values of the plan's lines that have @wanted as their key. */
static struct vec planned(const char *wanted)
{
	char *text = format("%s", plan_text), *key, *value;
	struct vec values = {};

	while (next_record(&text, &key, &value)) {
		if (!strcmp(key, wanted))
			vec_add(&values, value);
	}
	return values;
}

static void must_mount(const char *source, const char *dir, const char *type, unsigned long flags,
		       const char *options)
{
	if (access(dir, F_OK))
		make_dirs(dir);
	if (mount(source, dir, type, flags, options))
		err(1, "cannot mount %s on %s in the guest", escape(source), escape(dir));
}

/* As modprobe does, give a module the settings for it on the kernel's command line. */
static const char *add_boot_params(const char *file, const char *params)
{
	char *text, *word, *prefix = path_suffix(file, ".");
	struct blob line;

	if (try_read_file("/proc/cmdline", &line))
		return params;
	for (text = line.data; (word = strsep(&text, "\n "));) {
		if (after(word, prefix) && !strchr(word, '"'))
			params = format("%s %s", after(word, prefix), params);
	}
	return params;
}

/* Load the modules that the plan lists under @wanted. Return false at the first that fails. */
static bool load_modules(const char *wanted)
{
	char *text = format("%s", plan_text), *key, *value;
	const char *params = "";

	while (next_record(&text, &key, &value)) {
		int fd;

		if (strcmp(key, wanted)) {
			params = strcmp(key, "params") ? "" : value;
			continue;
		}
		/* The kernel hands its command line's unknown settings to init. */
		if (!strcmp(key, "runtime") && getenv("gcov_persist"))
			params = format("gcov_persist=%s %s", getenv("gcov_persist"), params);

		fd = openat(initramfs, value, O_RDONLY | O_CLOEXEC);
		/* Soft dependencies include drivers for hardware that this guest lacks. */
		if (syscall(SYS_finit_module, fd, add_boot_params(value, params), 0) &&
		    errno != EEXIST && strcmp(key, "helper") && strcmp(key, "early")) {
			warn("cannot load %s", path_base(value));
			return false;
		}
		close(fd);
		params = "";
	}
	return true;
}

static void keep_visible(const char *path)
{
	char *from = format(LOWER "%s", path), *to = format(ROOT "%s", path);

	if (!access(to, F_OK) || access(from, F_OK))
		return;
	if (!is_dir(from))
		write_file(to, "", 0);
	must_mount(from, to, NULL, MS_BIND, NULL);
}

static void enter_host_files(void)
{
	struct vec keep = planned("keep"), shares = planned("share");
	const char *path;

	must_mount("root", LOWER, "9p", MS_RDONLY, OPTIONS_9P ",cache=loose,access=any");
	must_mount(LOWER, ROOT, NULL, MS_BIND, NULL);
	must_mount("proc", ROOT "/proc", "proc", 0, NULL);
	must_mount("sysfs", ROOT "/sys", "sysfs", 0, NULL);
	must_mount("debugfs", ROOT "/sys/kernel/debug", "debugfs", 0, NULL);
	must_mount("devtmpfs", ROOT "/dev", "devtmpfs", 0, NULL);
	must_mount("tmpfs", ROOT "/dev/shm", "tmpfs", 0, NULL);
	must_mount("tmpfs", ROOT "/run", "tmpfs", 0, NULL);
	must_mount("tmpfs", ROOT "/tmp", "tmpfs", 0, NULL);
	/* Small kernels have no pseudo-terminals, and most tests need none. */
	make_dirs(ROOT "/dev/pts");
	mount("devpts", ROOT "/dev/pts", "devpts", 0, NULL);

	make_link("/proc/self/fd", ROOT "/dev/fd");
	make_link("fd/0", ROOT "/dev/stdin");
	make_link("fd/1", ROOT "/dev/stdout");
	make_link("fd/2", ROOT "/dev/stderr");

	vec_for_each(path, &keep)
		keep_visible(path);
	for (size_t i = 0; i < shares.len; i++)
		must_mount(format("share%zu", i), format(ROOT "%s", (char *)shares.at[i]), "9p", 0,
			   OPTIONS_9P ",cache=mmap,access=any");

	if (chdir(ROOT) || mount(".", "/", NULL, MS_MOVE, NULL) || chroot("."))
		err(1, "cannot enter the host's files");
}

/* Point modprobe at this kernel's modules, whether a test runs it or the kernel does. */
static void set_up_modprobe(void)
{
	static const char script[] = "#!/bin/sh\nexec modprobe -d " OWN_DIR "/root \"$@\"\n";
	static const char name[] = OWN_DIR "/modprobe";
	struct vec root = planned("modprobe");

	if (!root.len)
		return;
	make_link(root.at[0], OWN_DIR "/root");
	setenv("MODPROBE_OPTIONS", "-d " OWN_DIR "/root", 1);
	write_file(name, script, strlen(script));
	if (!chmod(name, 0755) && is_file("/proc/sys/kernel/modprobe"))
		write_file("/proc/sys/kernel/modprobe", name, strlen(name));
}

static void open_result(const char *name, int as)
{
	int fd = openat(exchange, name, O_WRONLY | O_APPEND | O_CLOEXEC);

	if (fd < 0 || dup2(fd, as) < 0)
		err(1, "cannot open the guest's %s", name);
	close(fd);
}

static __noreturn void exec_command(const struct vec *argv, int out, int errors)
{
	struct vec env = planned("env"), dir = planned("dir");
	int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
	char *setting;
	sigset_t none;

	if (input < 0 || !dir.len)
		errx(1, "cannot start the command");
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	dup2(input, STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	vec_for_each(setting, &env)
		putenv(setting);
	if (chdir(dir.at[0]))
		err(1, "cannot enter %s in the guest", escape(dir.at[0]));
	execvp(argv->at[0], (char **)argv->at);
	err(errno == ENOENT ? 127 : 126, "cannot run %s", escape(argv->at[0]));
}

static void wake(int signal)
{
}

/*
 * The command writes to pipes, not to the result files: "> /dev/stderr" would
 * truncate a file. It is over when it exits, whoever still holds the pipes.
 */
static int run_command(const void *argv)
{
	struct pollfd pipes[2];
	int ends[2][2], status = 0;
	sigset_t blocked, waiting;
	pid_t child, ended = 0;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	sigprocmask(SIG_BLOCK, &blocked, &waiting);
	sigdelset(&waiting, SIGCHLD);
	signal(SIGCHLD, wake);
	for (int i = 0; i < 2; i++) {
		if (pipe2(ends[i], O_CLOEXEC) || fcntl(ends[i][0], F_SETFL, O_NONBLOCK))
			err(1, "cannot make a pipe");
		pipes[i] = (struct pollfd){ .fd = ends[i][0], .events = POLLIN };
	}
	child = fork();
	if (child < 0)
		err(1, "cannot start the command");
	if (!child)
		exec_command(argv, ends[0][1], ends[1][1]);

	while (ended != child) {
		char buffer[64 << 10];

		ppoll(pipes, 2, NULL, &waiting);
		do {
			ended = waitpid(-1, &status, WNOHANG);
		} while (ended > 0 && ended != child);

		/* One read empties a pipe, so a busy writer cannot hold up the wait. */
		for (int i = 0; i < 2; i++) {
			ssize_t got = read(pipes[i].fd, buffer, sizeof(buffer));

			if (got > 0 && write(STDOUT_FILENO + i, buffer, got) != got)
				err(1, "cannot pass on the command's output");
		}
	}

	/* What it left running may hold a module open. */
	kill(-1, SIGKILL);
	while (wait(NULL) > 0)
		;
	for (int i = 0; i < 2; i++)
		copy_fd(pipes[i].fd, "a pipe", STDOUT_FILENO + i, "the command's output");
	return exit_code(status);
}

static void unload_modules(void)
{
	struct vec names = planned("unload");
	const char *name;

	vec_for_each(name, &names) {
		if (syscall(SYS_delete_module, name, O_NONBLOCK) && errno != ENOENT)
			warnx("%s stays loaded: it is in use, or has no exit function", name);
	}
}

/* In a child, because collect() exits on failure. */
static int save_capture(const char *file, struct collection what)
{
	pid_t child = fork_worker();

	what.pattern.text = file;
	if (!child)
		exit(({ int status = collect(&what); status < 0 ? 1 : status; }));
	return wait_for(child);
}

/* A name that sorts in the order of running, and hints at the test. */
char *test_file_name(size_t number, const char *test)
{
	char *name = format("%04zu-%.60s", number, test);

	for (char *c = name; *c; c++) {
		if (!isalnum((unsigned char)*c))
			*c = '-';
	}
	return format("%s.tar", name);
}

static int run_test(const char *name, int (*run)(const void *arg), const void *arg)
{
	static size_t number;
	int status;

	write_file(GUEST_CURRENT, name, strlen(name));
	status = save_capture(format(GUEST_TESTS "/%s", test_file_name(++number, name)),
			      (struct collection){ .test = name, .during = run, .arg = arg });
	unlink(GUEST_CURRENT);
	if (status)
		warnx("%s failed with status %d", escape(name), status);
	return status;
}

/* The suite's verdict goes to the console, where the host reads it. */
static int rerun_suite(const void *file)
{
	int fd = open(file, O_WRONLY | O_CLOEXEC);

	return fd < 0 || write(fd, "1", 1) != 1 || close(fd);
}

/* Return the status of the first that fails. All run, unless the command before them fails. */
static int run_all(void)
{
	struct vec command = planned("arg"), tests = planned("test"), suites = {};
	int status = command.len ? run_command(&command) : 0, failed;
	const char *name;
	FILE *rerun;

	if (status)
		return status;
	vec_for_each(name, &tests) {
		struct vec argv = {};

		vec_add_all(&argv, "sh", "-c", "--", name);
		failed = run_test(name, run_command, &argv);
		status = status ?: failed;
	}

	if (planned("kunit").len)
		suites = list_dir(SUITES);
	rerun = fopen(GUEST_RERUN, "we");
	vec_for_each(name, &suites) {
		char *file = format(SUITES "/%s/run", name);

		if (!rerun || access(file, F_OK))
			continue;
		put_record(rerun, "suite", name);
		failed = run_test(name, rerun_suite, file);
		status = status ?: failed;
	}
	return (!rerun || fclose(rerun)) && !status ? 1 : status;
}

void guest_main(void)
{
	int status = 1, saved;
	struct vec name;
	char *text;

	/* The boot was quiet, to be quick. From here the console explains failures. */
	klogctl(KLOG_SET_LEVEL, NULL, 7);
	umask(022);
	plan_text = must_read("/" GUEST_PLAN).data;
	initramfs = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	load_modules("early");
	must_mount("exchange", "/exchange", "9p", 0, OPTIONS_9P ",access=any");
	exchange = open("/exchange", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (exchange < 0)
		err(1, "cannot reach the host");
	open_result(GUEST_STDOUT, STDOUT_FILENO);
	open_result(GUEST_STDERR, STDERR_FILENO);

	enter_host_files();
	set_up_modprobe();
	if (fchdir(exchange))
		err(1, "cannot reach the host");
	if (load_modules("helper") && load_modules("runtime") && load_modules("module"))
		status = run_all();
	else
		write_file(GUEST_LOAD_FAILED, "", 0);

	unload_modules();
	name = planned("name");
	saved = save_capture(GUEST_CAPTURE,
			     (struct collection){ .test = name.len ? *name.at : NULL });
	sync();
	text = format("%d\n", status ?: saved);
	write_file(GUEST_STATUS, text, strlen(text));
	/* QEMU exits on a reboot, which unlike a power-off needs no ACPI. */
	reboot(RB_AUTOBOOT);
	err(1, "cannot stop the guest");
}
