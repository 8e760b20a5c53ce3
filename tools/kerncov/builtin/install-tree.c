// SPDX-License-Identifier: GPL-2.0
/* kerncov install-tree: add the runtime to a kernel source tree, or take it out. */
#include "build/install.h"
#include "builtin/builtin.h"
#include "lib/error.h"
#include "lib/path.h"

static const struct usage usage = {
	.synopsis = "[--remove] LINUX",
	.about = "Add kerncov to the kernel source tree LINUX, as " TREE_FOLDER "/. With clang,\n"
		 "CONFIG_GCOV_KERNEL=y then builds it in place of the kernel's own runtime,\n"
		 "and CONFIG_LLVM_COV_KERNEL=y gives source-based coverage.\n",
};

int cmd_install_tree(int argc, char **argv)
{
	bool remove = false;
	const struct command_option options[] = {
		OPT_FLAG(0, "remove", &remove, "restore the tree"),
		{}
	};
	char *tree __scoped = NULL;

	if (parse_options(argc, argv, &usage, options) != argc - 1)
		usage_error("name one kernel source tree");
	tree = path_absolute(argv[argc - 1]);
	if (!tree || (remove ? tree_uninstall(tree) : tree_install(tree)))
		return -1;
	if (remove)
		notice("%s is without kerncov", tree);
	else
		notice("%s has kerncov; build it with clang and CONFIG_GCOV_KERNEL=y", tree);
	return 0;
}
