// SPDX-License-Identifier: GPL-2.0
/* kerncov recover: get a capture out of a dead kernel's memory. */
#include "builtin/builtin.h"
#include "recover/recover.h"
#include "lib/legacy.h"

static const char help[] =
"usage: kerncov recover [--name TEST] -o CAPTURE IMAGE\n"
"\n"
"Save the counts that a kernel had when it stopped. IMAGE is its memory: QEMU's\n"
"RAM file, an ELF core from QEMU's dump-guest-memory, or kdump's /proc/vmcore.\n"
"\n"
"  -o, --output CAPTURE  where to save it\n"
"      --name TEST       record the name of the test\n"
"\n"
"If anything had to be left out, the capture says so and the exit status is 1.\n";

int cmd_recover(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "name", required_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	const char *output = NULL, *test = NULL, *problem;
	struct captures all = {};
	struct output out;
	struct blob blob;
	int option;

	while ((option = next_option(argc, argv, ":ho:", options, help)) != -1)
		*(option == 'o' ? &output : &test) = optarg;
	if (!output || optind != argc - 1)
		usage_error("name the capture with -o, and one image");
	if (same_file(output, argv[optind]))
		usage_error("the capture would replace the image");
	if (ends_with(output, ".profraw") || (!strcmp(output, "-") && isatty(STDOUT_FILENO)))
		usage_error("a capture is a tar file; name one with -o");

	problem = recover(&all, argv[optind]);
	if (problem)
		errx(1, "%s %s", escape(argv[optind]), problem);
	if (test)
		captures_name_test(&all, test);
	blob = captures_encode(&all, NULL);
	output_open(&out, output);
	fwrite(blob.data, 1, blob.size, out.file);
	output_close(&out);
	return all.partial;
}
