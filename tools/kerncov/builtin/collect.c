// SPDX-License-Identifier: GPL-2.0
/* kerncov collect: save a capture on the machine under test. */
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "builtin/builtin.h"
#include "capture/collect.h"
#include "lib/legacy.h"

static const char help[] =
"usage: kerncov collect [OPTION...] [-- COMMAND [ARG...]]\n"
"\n"
"Save the running kernel's counts as a capture. This needs root and debugfs.\n"
"With COMMAND, save only what ran meanwhile, and leave the kernel's totals alone;\n"
"the exit status is then COMMAND's.\n"
"kerncov-static is the same program for a machine with no libraries.\n"
"\n"
"  -o, --output PATTERN  where to save it (default: $LLVM_PROFILE_FILE, or else\n"
"                        standard output)\n"
"      --name TEST       record the name of the test\n"
"      --reset           once it is on disk, take the saved counts out of the kernel\n"
"\n"
"In PATTERN, %p is the process ID, %h the host's name, %t $TMPDIR, and %b a build\n"
"ID, for one file for each binary. %m adds to one file, and %Nm to one of a pool\n"
"of N; without COMMAND both imply --reset. %c checks that all was built with\n"
"--continuous. A name that ends in .profraw gets bare raw profiles.\n";

struct command {
	char **argv;
	posix_spawn_file_actions_t actions;
};

static int run_command(const void *arg)
{
	const struct command *command = arg;
	int status;
	pid_t pid;

	errno = posix_spawnp(&pid, *command->argv, &command->actions, NULL, command->argv, environ);
	if (errno)
		err(errno == ENOENT ? 127 : 126, "cannot run %s", escape(*command->argv));
	while (waitpid(pid, &status, 0) < 0) {
		/* The terminal has sent its interrupt to the command too. */
		if (interrupted != SIGINT)
			kill(pid, interrupted);
	}
	/* What ran until then is worth saving. */
	interrupted = 0;
	return exit_code(status);
}

int cmd_collect(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "name", required_argument, NULL, 'n' },
		{ "reset", no_argument, NULL, 'r' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	const char *output = getenv("LLVM_PROFILE_FILE"), *problem;
	struct collection what = {};
	struct command command;
	int option;

	if (!output || !*output)
		output = "-";
	while ((option = next_option(argc, argv, "+:ho:", options, help)) != -1) {
		if (option == 'o')
			output = optarg;
		else if (option == 'n')
			what.test = optarg;
		else
			what.reset = true;
	}
	if (optind < argc && strcmp(argv[optind - 1], "--"))
		usage_error("unexpected %s; name the capture with -o, and a command after '--'",
			    escape(argv[optind]));
	if (optind < argc && what.reset)
		usage_error("a command's capture leaves the totals alone, so it takes no --reset");
	problem = pattern_parse(&what.pattern, output);
	if (problem)
		usage_error("the pattern %s %s", escape(output), problem);
	if (!strcmp(output, "-") && isatty(STDOUT_FILENO))
		usage_error("a capture is a tar file; name it with -o, or redirect standard output");

	if (optind < argc) {
		command.argv = argv + optind;
		posix_spawn_file_actions_init(&command.actions);
		if (!strcmp(output, "-") || !strcmp(output, "/dev/stdout"))
			posix_spawn_file_actions_adddup2(&command.actions, STDERR_FILENO,
							 STDOUT_FILENO);
		what.during = run_command;
		what.arg = &command;
	} else if (what.pattern.pool) {
		what.reset = true;
	}
	/* A signal between saving and resetting would have the next capture repeat this one. */
	catch_signals();
	return collect(&what);
}
