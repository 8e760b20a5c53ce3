// SPDX-License-Identifier: GPL-2.0
/* kerncov merge: add captures up. */
#include "builtin/builtin.h"
#include "capture/capture.h"
#include "lib/legacy.h"

static const char help[] =
"usage: kerncov merge [--add] -o CAPTURE INPUT...\n"
"\n"
"Write the sum of the inputs, which may be anything that 'kerncov report' takes.\n"
"Different builds stay apart. If an input is bad, nothing is written.\n"
"\n"
"  -o, --output CAPTURE  where to write it; a name that ends in .profraw gets\n"
"                        bare raw profiles\n"
"      --add             count CAPTURE's old data in; any number of writers may\n"
"                        do so at once\n";

int cmd_merge(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "add", no_argument, NULL, 'a' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct target target = {};
	struct captures all = {};
	struct vec targets = {};
	bool add = false;
	int option;

	while ((option = next_option(argc, argv, ":ho:", options, help)) != -1) {
		if (option == 'o')
			target.path = optarg;
		else
			add = true;
	}
	if (!target.path || optind == argc)
		usage_error("name the output with -o, and one input at least");
	if (!strcmp(target.path, "-") && (add || isatty(STDOUT_FILENO)))
		usage_error(add ? "--add needs a file" : "a capture is a tar file; name it with -o");

	catch_signals();
	all.skip = target.path;
	for (; optind < argc; optind++) {
		if (add && same_file(argv[optind], target.path))
			usage_error("%s would count twice; leave it out, or leave out --add",
				    escape(argv[optind]));
		captures_add(&all, argv[optind]);
	}
	if (all.refused)
		errx(1, "%s is left as it was", escape(target.path));

	vec_add(&targets, &target);
	captures_store(&all, &targets, add);
	return all.partial;
}
