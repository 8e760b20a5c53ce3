// SPDX-License-Identifier: GPL-2.0
/* kerncov: from a kernel source folder to a coverage report. */
#include <malloc.h>
#include <signal.h>

#include "builtin/builtin.h"
#include "guest/guest.h"
#include "lib/error.h"
#include "lib/path.h"
#include "lib/signal.h"
#include "lib/text.h"
#include "lib/version.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "build", cmd_build, "build a module or a kernel tree with coverage" },
	{ "run", cmd_run, "run a command on that build, in QEMU or over ssh" },
	{ "kunit", cmd_kunit, "build and run a tree's KUnit suites, and report on each" },
	{ "collect", cmd_collect, "save a capture on the machine under test" },
	{ "recover", cmd_recover, "get a capture out of a dead kernel's memory" },
	{ "merge", cmd_merge, "add captures up" },
	{ "report", cmd_report, "turn captures into a table, an lcov file or HTML" },
	{ "which", cmd_which, "name the tests that reach a line" },
	{ "install-tree", cmd_install_tree, "add the runtime to a kernel source tree" },
};

static void print_help(FILE *out)
{
	fputs("usage: kerncov COMMAND [OPTION...]\n\n"
	      "Measure which lines, branches and conditions of a Linux driver or kernel run.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-14s%s\n", commands[i].name, commands[i].summary);
	fputs("\n'kerncov COMMAND --help' lists a command's options.\n"
	      "'kerncov --version' prints the version.\n", out);
}

static int finish(int status)
{
	if (fflush(stdout) || ferror(stdout))
		status = fail_errno("cannot write standard output");
	return interrupted ? 128 + interrupted : status < 0 ? 1 : status;
}

int main(int argc, char **argv)
{
	const struct command *chosen = NULL;

	program_invocation_short_name = "kerncov";
	if (getpid() == 1 && !strcmp(argv[0], GUEST_INIT))
		guest_main();
	if (after(path_base(argv[0]), GUEST_AGENT))
		return agent_main(argv[0]);

	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_help(stdout);
		return finish(0);
	}
	if (!strcmp(argv[1], "--version")) {
		puts("kerncov " KERNCOV_VERSION);
		return finish(0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[1], commands[i].name))
			chosen = &commands[i];
	}
	if (!chosen)
		usage_error("unknown command %s", argv[1]);

	/* Inherited as ignored, it would hide the exit status of every child. */
	signal(SIGCHLD, SIG_DFL);
	signals_end_tool();
	/* Threads that grow and trim their heaps in small steps hold each other up. */
	mallopt(M_TOP_PAD, 64 << 20);
	mallopt(M_MMAP_THRESHOLD, 16 << 20);
	return finish(chosen->run(argc - 1, argv + 1));
}
