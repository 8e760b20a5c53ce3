// SPDX-License-Identifier: GPL-2.0
/* kerncov install-tree: add the runtime to a kernel source tree, or take it out. */
#include "builtin.h"
#include "kernel.h"
#include "mirror.h"

#define FOLDER		"kernel/kerncov"
#define INVENTORY	".installed"
#define BEGIN		"# BEGIN kerncov: 'kerncov install-tree --remove' takes this block out\n"
#define END		"# END kerncov\n"

static const char help[] =
"usage: kerncov install-tree [--remove] LINUX\n"
"\n"
"Add kerncov to the kernel source tree LINUX, as " FOLDER "/. With clang,\n"
"CONFIG_GCOV_KERNEL=y then builds it in place of the kernel's own runtime.\n"
"\n"
"      --remove  restore the tree\n";

static struct edit {
	const char *file;
	const char *relies_on;
	const char *block;
	char *before;		/* the file's own text, around any block */
	const char *behind;
} edits[] = {
	{
		"kernel/Makefile", "obj-$(CONFIG_GCOV_KERNEL) += gcov/",
		"ifdef CONFIG_KERNCOV\n"
		"obj-y := $(patsubst gcov/,kerncov/,$(obj-y))\n"
		"endif\n"
		"subdir- += kerncov\n"
	}, {
		"kernel/gcov/Kconfig", "config GCOV_KERNEL",
		"source \"" FOLDER "/Kconfig\"\n"
	},
};

static void check_version(const char *tree)
{
	const char *makefile = must_read(format("%s/Makefile", tree)).data;
	const char *line = strstr(makefile, "\nVERSION =");
	int major, minor;

	if (!line || sscanf(line, " VERSION = %3d PATCHLEVEL = %3d", &major, &minor) != 2)
		errx(1, "%s/Makefile states no kernel version", escape(tree));
	if (major * 1000 + minor < 6001 || major * 1000 + minor > 7003)
		errx(1, "%s is Linux %d.%d, and kerncov knows 6.1 to 7.3", escape(tree), major,
		     minor);
}

static void read_edit(struct edit *edit, const char *tree)
{
	char *path = format("%s/%s", tree, edit->file), *begin, *end;

	edit->before = must_read(path).data;
	edit->behind = "";
	if (!strstr(edit->before, edit->relies_on))
		errx(1, "%s lacks \"%s\", so this is not a kernel that kerncov knows", escape(path),
		     edit->relies_on);
	if (access(path_dir(path), W_OK))
		err(1, "cannot change %s", escape(path));

	/* The block brings its own line break, so the file need not end in one. */
	begin = strstr(edit->before, "\n" BEGIN);
	end = strstr(begin ?: edit->before, END);
	if (!begin != !end)
		errx(1, "%s has half a kerncov block; restore the file", escape(path));
	if (begin) {
		*begin = '\0';
		edit->behind = end + strlen(END);
	}
}

static void write_edit(const struct edit *edit, const char *tree, bool with_block)
{
	char *text =
		format("%s%s%s", edit->before,
		       with_block ? format("\n" BEGIN "%s" END, edit->block) : "", edit->behind);

	update_file(format("%s/%s", tree, edit->file), text, strlen(text));
}

static void install(const char *dir)
{
	char *inventory = format("%s/" INVENTORY, dir), *name, *text;
	struct vec files = {};
	struct blob old;

	/* It is written first, to mark the folder as ours if this is cut short. */
	if (read_file(inventory, &old))
		update_file(inventory, "", 0);
	install_runtime(dir, &files);

	/* Drop what an earlier release had and this one has not. */
	while ((name = strsep(&old.data, "\n"))) {
		if (*name && !vec_has(&files, name))
			unlink(format("%s%s", dir, path_clean(name)));
	}
	text = format("%s\n", vec_join(&files, "\n"));
	update_file(inventory, text, strlen(text));
}

int cmd_install_tree(int argc, char **argv)
{
	static const struct option options[] = {
		{ "remove", no_argument, NULL, 'r' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	bool remove = false;
	char *tree, *dir;

	while (next_option(argc, argv, ":h", options, help) != -1)
		remove = true;
	if (optind != argc - 1)
		usage_error("name one kernel source tree");

	tree = path_absolute(argv[optind]);
	dir = format("%s/" FOLDER, tree);
	if (!is_kernel_source(tree))
		errx(1, "%s is not a kernel source tree", escape(tree));
	if (!remove)
		check_version(tree);
	if (!access(dir, F_OK) && !is_file(format("%s/" INVENTORY, dir)))
		errx(1, "%s is not from kerncov install-tree; move it away", escape(dir));
	for (size_t i = 0; i < ARRAY_SIZE(edits); i++)
		read_edit(&edits[i], tree);

	/* In this order the tree builds at every step. */
	if (!remove)
		install(dir);
	for (size_t i = 0; i < ARRAY_SIZE(edits); i++)
		write_edit(&edits[i], tree, !remove);
	if (remove)
		remove_tree(dir);

	warnx(remove ? "%s is without kerncov" :
	      "%s has kerncov; build it with clang and CONFIG_GCOV_KERNEL=y", escape(tree));
	return 0;
}
