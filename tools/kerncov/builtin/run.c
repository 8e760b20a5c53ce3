// SPDX-License-Identifier: GPL-2.0
/* kerncov run: run a command on a build in QEMU, and save the capture. */
#include "builtin/builtin.h"
#include "vm/each.h"
#include "work/kernel.h"
#include "work/update.h"
#include "lib/legacy.h"

#undef work_path
#define work_path(work, name) format("%s/%s", (work)->dir, name)

static const char help[] =
"usage: kerncov run [OPTION...] -- COMMAND [ARG...]\n"
"       kerncov run [OPTION...] --each FILE | --kunit [-- COMMAND [ARG...]]\n"
"\n"
"Boot the build's kernel in QEMU, load its modules, run COMMAND as root, unload\n"
"them, and save the counts. The guest starts in the current folder and sees the\n"
"host's files read-only, with a /tmp of its own. The exit status is COMMAND's.\n"
"After a crash or a timeout, the counts are recovered from the guest's memory.\n"
"\n"
"  -w, --work DIR              the work folder (default: " DEFAULT_WORK ")\n"
"  -o, --output CAPTURE        where to save it (default: WORK/capture.tar)\n"
"      --each FILE             then run each line of FILE as a test with a capture\n"
"                              of its own; -o names their folder (default: WORK/tests)\n"
"      --kunit                 likewise for each KUnit suite\n"
"      --kernel IMAGE          boot this bzImage\n"
"      --no-load               leave your modules, in $KERNCOV_MODULES, for COMMAND\n"
"                              to load; kerncov.ko and their dependencies are loaded\n"
"      --param MOD.NAME=VALUE  a module parameter; may be repeated\n"
"      --timeout SECONDS       stop the guest after this long (default: 600; 0: never)\n"
"      --append ARGS           add to the kernel's command line\n"
"      --memory SIZE           the guest's memory (default: 1G)\n"
"      --cpus N                its CPUs (default: 2)\n"
"      --share DIR             let it write to DIR; may be repeated\n"
"      --qemu-arg ARG          pass one word to QEMU; may be repeated\n";

struct request {
	const char *work;
	const char *output;
	struct machine machine;
	struct job job;
};

static long parse_number(const char *option, long least, long most)
{
	char *end;
	long value = strtol(optarg, &end, 10);

	if (*end || value < least || value > most)
		usage_error("%s takes a whole number from %ld to %ld", option, least, most);
	return value;
}

static void parse(struct request *req, int argc, char **argv)
{
	static const struct option options[] = {
		{ "work", required_argument, NULL, 'w' },
		{ "output", required_argument, NULL, 'o' },
		{ "each", required_argument, NULL, 'e' },
		{ "kunit", no_argument, NULL, 'u' },
		{ "kernel", required_argument, NULL, 'k' },
		{ "no-load", no_argument, NULL, 'n' },
		{ "param", required_argument, NULL, 'p' },
		{ "timeout", required_argument, NULL, 't' },
		{ "append", required_argument, NULL, 'a' },
		{ "memory", required_argument, NULL, 'm' },
		{ "cpus", required_argument, NULL, 'c' },
		{ "share", required_argument, NULL, 's' },
		{ "qemu-arg", required_argument, NULL, 'q' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	int option;

	while ((option = next_option(argc, argv, "+:hw:o:", options, help)) != -1) {
		switch (option) {
		case 'w':
			req->work = optarg;
			break;
		case 'o':
			req->output = optarg;
			break;
		case 'e':
			read_tests(&req->job.tests, optarg);
			break;
		case 'u':
			req->job.kunit = true;
			break;
		case 'k':
			req->machine.image = optarg;
			break;
		case 'n':
			req->job.no_load = true;
			break;
		case 'p':
			if (!strchr(optarg + strcspn(optarg, "."), '=') ||
			    strcspn(optarg, "=") < strcspn(optarg, "."))
				usage_error("--param takes MODULE.NAME=VALUE, not %s",
					    escape(optarg));
			/* The kernel has no escapes: a quote could start another parameter. */
			if (strchr(optarg, '"') || strcspn(optarg, " \t\n") < strcspn(optarg, "="))
				usage_error("--param %s: the kernel allows no '\"' in a value and no space in a name",
					    escape(optarg));
			vec_add(&req->job.params, optarg);
			break;
		case 't':
			req->machine.timeout = parse_number("--timeout", 0, 10000000);
			break;
		case 'a':
			vec_add(&req->machine.append, optarg);
			break;
		case 'm':
			req->machine.memory = optarg;
			break;
		case 'c':
			req->machine.cpus = parse_number("--cpus", 1, 255);
			break;
		case 's':
			if (!is_dir(optarg))
				errx(1, "--share %s: there is no such folder", escape(optarg));
			vec_add(&req->job.shares, path_absolute(optarg));
			break;
		default:
			vec_add(&req->machine.qemu_args, optarg);
		}
	}
	if (optind == argc && !req->job.tests.len && !req->job.kunit)
		usage_error("name the command to run after '--'");
	if (req->output && !strcmp(req->output, "-"))
		usage_error("standard output is the command's; name a file with -o");
	vec_add_list(&req->job.command, (const char *const *)argv + optind);
}

static void check_config(const struct config *config, const struct request *req)
{
	static const char *const needed[] = {
		"BLK_DEV_INITRD", "BINFMT_ELF", "BINFMT_SCRIPT", "PROC_FS", "SYSFS", "DEVTMPFS",
		"TMPFS", "DEBUG_FS", "SERIAL_8250_CONSOLE", "PCI", "VIRTIO_PCI", "NET_9P",
		"NET_9P_VIRTIO", "9P_FS",
	};
	bool modules = req->job.module_dir && list_dir(req->job.module_dir).len;
	struct vec missing = {};

	if (!config_is_set(config, "X86_64"))
		errx(1, "run boots only x86-64 kernels; boot this one yourself and use 'kerncov collect'");
	for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
		if (!config_is_set(config, needed[i]))
			vec_add(&missing, needed[i]);
	}
	if (modules && !config_is_set(config, "MODULE_UNLOAD"))
		vec_add(&missing, "MODULE_UNLOAD");
	if (req->job.kunit && !config_is_set(config, "KUNIT"))
		vec_add(&missing, "KUNIT");
	if (missing.len)
		errx(1, "the kernel lacks CONFIG_%s; enable what is missing and build it again",
		     vec_join(&missing, ", CONFIG_"));
}

/* Settle the image, and the configuration and modules that go with it. */
static void find_kernel(struct request *req, const struct work *work)
{
	const char *image = req->machine.image, *kdir = work->kdir, *config;
	struct job *job = &req->job;
	static struct config options;

	if (!image && !work->release)
		errx(1, "%s holds no build; run 'kerncov build' first, or name its folder with -w",
		     escape(req->work));
	if (!image && is_file(work_path(work, "kernel/image")))
		image = work_path(work, "kernel/image");
	if (work->release) {
		OR_EXIT(config_read(&options, work_path(work, "kernel/config")));
		job->config = &options;
		job->module_dir = work_path(work, "modules");
		check_config(&options, req);
	}
	image = image ?: kernel_find_image(kdir, work->release);
	if (!image)
		errx(1, "cannot find the image of kernel %s; install the package linux-image-%s, or name it with --kernel",
		     escape(work->release), escape(work->release));

	req->machine.image = path_absolute(image);
	job->release = kernel_image_release(image);
	if (!job->release)
		exit(1);
	if (work->release && strcmp(job->release, work->release))
		errx(1, "%s is kernel %s, but the build is for %s; name the right image with --kernel",
		     escape(image), escape(job->release), escape(work->release));

	if (!work->release) {
		/* With no build of ours, look beside the image: in its tree, or in /boot. */
		kdir = path_clean(format("%s/../../../..", req->machine.image));
		config = format("%s/.config", kdir);
		if (!is_file(config))
			config = format("%s/config-%s", path_dir(image), job->release);
		if (is_file(config)) {
			OR_EXIT(config_read(&options, config));
			job->config = &options;
			check_config(&options, req);
		}
	}

	if (work->dir && is_dir(work_path(work, "kernel/lib")))
		job->module_root = work_path(work, "kernel");
	else
		job->module_root = kernel_find_modules(kdir, job->release);
}

static void warn_if_stale(const struct work *work)
{
	const struct build *build;

	vec_for_each(build, &work->latest) {
		if (files_differ(work_source(work, build, build->source), build->source))
			warnx("the source of %s has changed; run 'kerncov build' to test the new one",
			      escape(build->name));
	}
}

int cmd_run(int argc, char **argv)
{
	struct request req = {
		.work = DEFAULT_WORK,
		.machine = { .memory = "1G", .cpus = 2, .timeout = 600 },
	};
	struct output capture, console;
	struct outcome outcome;
	const char *folder = NULL;
	struct work work = {};

	parse(&req, argc, argv);
	OR_EXIT(work_open(&work, req.work));
	find_kernel(&req, &work);
	warn_if_stale(&work);
	if (req.job.tests.len || req.job.kunit) {
		if (!work.dir)
			OR_EXIT(make_dirs(req.work) ?: work_create(&work, req.work));
		folder = make_tests_folder(req.output, work_path(&work, "tests"));
		req.output = NULL;
	}
	if (!work.dir && !req.output)
		OR_EXIT(make_dirs(req.work) ?: work_create(&work, req.work));
	/* KUnit's results are below the usual level. */
	if (req.job.kunit)
		vec_add(&req.machine.append, "loglevel=7 kunit.enable=1");

	/* Before the boot, so that a long test is not run for nothing. */
	output_open(&capture, req.output ?: work_path(&work, "capture.tar"));
	/* Left in place, "report" could take it for this run's. */
	if (!req.output)
		rename(capture.name, format("%s.old", capture.name));
	outcome = run_guest(&req.machine, &req.job);

	if (outcome.capture) {
		output_copy(&capture, outcome.capture);
		warnx("saved %s", escape(req.output ?: work_path(&work, "capture.tar")));
	} else {
		warnx("no capture was saved");
	}

	if (work.dir && is_file(outcome.console) && !access(work.dir, W_OK)) {
		output_open(&console, work_path(&work, "console.log"));
		output_copy(&console, outcome.console);
		if (!outcome.finished)
			warnx("the whole console is in %s", escape(work_path(&work, "console.log")));
	}
	return folder ? save_tests(&req.machine, &req.job, &outcome, folder) : outcome.status;
}
