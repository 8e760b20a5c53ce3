// SPDX-License-Identifier: GPL-2.0
/* kerncov-static hands the commands that need libraries to the kerncov beside it. */
#include "builtin/builtin.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"

static int hand_over(int argc, char **argv)
{
	char *tool __scoped = tool_file("kerncov");
	struct vec words __scoped_vec = {};

	if (!tool)
		return -1;
	vec_add(&words, tool);
	vec_add_list(&words, (const char *const *)argv);
	/* On a machine under test, this program may itself have that name. */
	if (!same_file(tool, "/proc/self/exe"))
		execv(tool, (char **)words.at);
	return fail("kerncov-static only collects, merges and recovers; '%s' needs the full kerncov, beside it or on another machine",
		    argv[0]);
}

#define HANDED_OVER(name) \
	int name(int argc, char **argv) __alias("hand_over")

HANDED_OVER(cmd_build);
HANDED_OVER(cmd_install_tree);
HANDED_OVER(cmd_kunit);
HANDED_OVER(cmd_report);
HANDED_OVER(cmd_run);
HANDED_OVER(cmd_which);
