// SPDX-License-Identifier: GPL-2.0
/* kerncov recover: get a capture out of a dead kernel's memory. */
#include "builtin/builtin.h"
#include "capture/replace.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/text.h"
#include "recover/recover.h"

static const struct usage usage = {
	.synopsis = "[--name TEST] -o CAPTURE DUMP",
	.about = "Save the counts that a kernel had when it stopped. DUMP is its memory: QEMU's\n"
		 "RAM file, a file from QEMU's dump-guest-memory, kdump's /proc/vmcore, or what\n"
		 "makedumpfile has made of that, whether compressed, flattened or ELF.\n",
	.notes = "If anything had to be left out, the capture says so and the exit status is 1.\n",
};

int cmd_recover(int argc, char **argv)
{
	const char *output = NULL, *test = NULL, *dump, *problem;
	const struct command_option options[] = {
		OPT_TEXT('o', "output", "CAPTURE", &output, "where to save it"),
		OPT_TEXT(0, "name", "TEST", &test, "record the name of the test"),
		{}
	};
	struct captures all __scoped_captures = {};
	struct output out;

	if (parse_options(argc, argv, &usage, options) != argc - 1 || !output)
		usage_error("name the capture with -o, and one dump");
	dump = argv[argc - 1];
	if (same_file(is_stdout(output) ? "/dev/stdout" : output, dump))
		usage_error("the capture would replace the dump");
	if (ends_with(output, ".profraw") || (is_stdout(output) && isatty(STDOUT_FILENO)))
		usage_error("a capture is a tar file; name one with -o");
	if (check_replaceable(output, CAPTURE_FILE))
		return -1;

	problem = recover(&all, dump);
	if (problem)
		return fail("%s %s", dump, problem);
	return output_open(&out, output) ?: save_recovered(&all, test, &out) ?: all.partial;
}
