// SPDX-License-Identifier: GPL-2.0
/* kerncov merge: add captures up. */
#include "builtin/builtin.h"
#include "capture/capture.h"
#include "lib/error.h"

static const struct usage usage = {
	.synopsis = "[--add] -o CAPTURE INPUT...",
	.about = "Write the sum of the inputs, which may be anything that 'kerncov report' takes.\n"
		 "Different builds stay apart, and runs that several inputs hold count once. If an\n"
		 "input is bad, nothing is written.\n",
};

int cmd_merge(int argc, char **argv)
{
	struct captures all __scoped_captures = {};
	struct vec targets __scoped_vec = {};
	struct target target = {};
	bool add = false;
	const struct command_option options[] = {
		OPT_TEXT('o', "output", "CAPTURE", &target.path,
			 "where to write it; a name that ends in .profraw gets bare raw profiles"),
		OPT_FLAG(0, "add", &add,
			 "count CAPTURE's old data in; any number of writers may do so at once"),
		{}
	};
	int first = parse_options(argc, argv, &usage, options);

	if (!target.path || first == argc)
		usage_error("name the output with -o, and one input at least");
	if (!strcmp(target.path, "-") && (add || isatty(STDOUT_FILENO)))
		usage_error(add ? "--add needs a file" : "a capture is a tar file; name it with -o");

	all.output = target.path;
	for (int i = first; i < argc; i++)
		captures_add(&all, argv[i]);
	captures_finish(&all);
	if (all.refused)
		return fail("%s is left as it was", target.path);
	vec_add(&targets, &target);
	return captures_store(&all, &targets, add) ?: all.partial;
}
