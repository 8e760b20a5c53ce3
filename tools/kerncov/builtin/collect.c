// SPDX-License-Identifier: GPL-2.0
/* kerncov collect: save a capture on the machine under test. */
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "builtin/builtin.h"
#include "capture/collect.h"
#include "lib/error.h"
#include "lib/output.h"
#include "lib/process.h"
#include "lib/signal.h"

static const struct usage usage = {
	.synopsis = "[OPTION...] [-- COMMAND [ARG...]]",
	.about = "Save the running kernel's counts as a capture. This needs root and debugfs.\n"
		 "With COMMAND, save only what ran meanwhile, and leave the kernel's totals alone;\n"
		 "the exit status is then COMMAND's.\n"
		 "kerncov-static does the same on a machine with no libraries.\n",
	.notes = "In PATTERN, %p is the process ID, %h the host's name, %t $TMPDIR, and %b a build\n"
		 "ID, for one file for each binary. %m adds to one file, and %Nm to one of a pool\n"
		 "of N; without COMMAND both imply --reset. %c checks that all was built with\n"
		 "--continuous. A name that ends in .profraw gets bare raw profiles.\n",
	.takes_command = true,
};

struct command {
	char **argv;
	bool to_stderr;		/* since the capture goes to standard output */
	int *unstarted;		/* gets a shell's status if it cannot be run */
};

static int run_command(const void *arg)
{
	const struct command *command = arg;
	posix_spawn_file_actions_t actions;
	int status, error;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	if (command->to_stderr)
		posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	error = posix_spawnp(&pid, *command->argv, &actions, NULL, command->argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (error) {
		*command->unstarted = error == ENOENT ? 127 : 126;
		return fail("cannot run %s: %s", *command->argv, strerror(error));
	}
	while (waitpid(pid, &status, 0) < 0) {
		if (errno != EINTR)
			return fail_errno("cannot wait for %s", *command->argv);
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
	const char *output = getenv("LLVM_PROFILE_FILE"), *problem;
	struct collection what = {};
	const struct command_option options[] = {
		OPT_TEXT('o', "output", "PATTERN", &output,
			 "where to save it (default: $LLVM_PROFILE_FILE, or else standard output)"),
		OPT_TEXT(0, "name", "TEST", &what.test, "record the name of the test"),
		OPT_FLAG(0, "reset", &what.reset,
			 "once it is on disk, take the saved counts out of the kernel"),
		{}
	};
	int first = parse_options(argc, argv, &usage, options), unstarted = 0, status;
	struct command command = { argv + first, .unstarted = &unstarted };

	if (!output || !*output)
		output = "-";
	if (first < argc && strcmp(argv[first - 1], "--"))
		usage_error("unexpected %s; name the capture with -o, and a command after '--'",
			    argv[first]);
	if (first < argc && what.reset)
		usage_error("a command's capture leaves the totals alone, so it takes no --reset");
	problem = pattern_parse(&what.pattern, output);
	if (problem)
		usage_error("the pattern %s %s", output, problem);
	if (!strcmp(output, "-") && isatty(STDOUT_FILENO))
		usage_error("a capture is a tar file; name it with -o, or redirect standard output");

	if (first < argc) {
		command.to_stderr = is_stdout(output);
		what.during = run_command;
		what.arg = &command;
	} else if (what.pattern.pool) {
		what.reset = true;
	}
	/* A signal between saving and resetting would have the next capture repeat this one. */
	if (what.reset || what.during)
		signals_defer();
	status = collect(&what);
	return unstarted ?: status;
}
