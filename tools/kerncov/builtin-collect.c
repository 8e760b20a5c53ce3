// SPDX-License-Identifier: GPL-2.0
/* kerncov collect: save a capture on the machine under test. */
#include "builtin.h"
#include "collect.h"

static const char help[] =
"usage: kerncov collect [OPTION...]\n"
"\n"
"Save the running kernel's counts as a capture. This needs root and debugfs.\n"
"kerncov-static is the same program for a machine with no libraries.\n"
"\n"
"  -o, --output FILE  where to save it (default: standard output)\n"
"      --name TEST    record the name of the test\n"
"      --reset        once it is on disk, take the saved counts out of the kernel\n";

int cmd_collect(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "name", required_argument, NULL, 'n' },
		{ "reset", no_argument, NULL, 'r' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	const char *output = "-", *test = NULL;
	bool reset = false;
	int option;

	while ((option = next_option(argc, argv, ":ho:", options, help)) != -1) {
		if (option == 'o')
			output = optarg;
		else if (option == 'n')
			test = optarg;
		else
			reset = true;
	}
	if (optind < argc)
		usage_error("unexpected %s; name the capture with -o", escape(argv[optind]));
	if (strchr(output, '%'))
		usage_error("%s: '%%' in the name is reserved for patterns", escape(output));
	if (!strcmp(output, "-") && isatty(STDOUT_FILENO))
		usage_error("a capture is a tar file; name it with -o, or redirect standard output");

	collect(output, test, reset);
	return 0;
}
