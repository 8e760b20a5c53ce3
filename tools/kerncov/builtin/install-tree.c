// SPDX-License-Identifier: GPL-2.0
/* kerncov install-tree: add the runtime to a kernel source tree, or take it out. */
#include "builtin/builtin.h"
#include "work/kernel.h"
#include "build/mirror.h"
#include "lib/legacy.h"

#define FOLDER		"kernel/kerncov"
#define INVENTORY	".installed"
#define BEGIN		"BEGIN kerncov: 'kerncov install-tree --remove' takes this block out"
#define END		"END kerncov"
#define SECTIONS	"#ifdef CONFIG_LLVM_COV_KERNEL\n" \
			"#include \"../../../" FOLDER "/scripts/vmlinux.lds\"\n" \
			"#endif\n"

static const char help[] =
"usage: kerncov install-tree [--remove] LINUX\n"
"\n"
"Add kerncov to the kernel source tree LINUX, as " FOLDER "/. With clang,\n"
"CONFIG_GCOV_KERNEL=y then builds it in place of the kernel's own runtime,\n"
"and CONFIG_LLVM_COV_KERNEL=y gives source-based coverage.\n"
"\n"
"      --remove  restore the tree\n";

static struct edit {
	const char *file;
	const char *relies_on;
	const char *block;
	bool in_script;		/* the block follows @relies_on, not the file's end */
	char *before;		/* the file's own text, around any block */
	const char *behind;
} edits[] = {
	{
		"kernel/Makefile", "obj-$(CONFIG_GCOV_KERNEL) += gcov/",
		"ifdef CONFIG_KERNCOV\n"
		"obj-y := $(filter-out gcov/,$(obj-y)) kerncov/\n"
		"endif\n"
		"subdir- += kerncov\n"
	}, {
		"kernel/gcov/Kconfig", "config GCOV_KERNEL",
		"source \"" FOLDER "/Kconfig\"\n"
	}, {
		"scripts/Makefile.lib", "$(CFLAGS_GCOV))",
		"ifdef CONFIG_LLVM_COV_KERNEL\n"
		"include $(srctree)/" FOLDER "/scripts/Makefile.tree\n"
		"endif\n"
	}, {
		"arch/x86/kernel/vmlinux.lds.S", "\tBUG_TABLE\n", SECTIONS, true
	}, {
		"arch/arm64/kernel/vmlinux.lds.S",
		"\tRW_DATA(L1_CACHE_BYTES, PAGE_SIZE, THREAD_ALIGN)\n", SECTIONS, true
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

static char *comment(const struct edit *edit, const char *text)
{
	return format(edit->in_script ? "/* %s */\n" : "# %s\n", text);
}

static void read_edit(struct edit *edit, const char *tree)
{
	char *path = format("%s/%s", tree, edit->file), *anchor, *begin, *end;

	edit->before = must_read(path).data;
	edit->behind = "";
	anchor = strstr(edit->before, edit->relies_on);
	if (!anchor)
		errx(1, "%s lacks \"%s\", so this is not a kernel that kerncov knows", escape(path),
		     escape(edit->relies_on));
	if (access(path_dir(path), W_OK))
		err(1, "cannot change %s", escape(path));

	/* The block brings its own line break, so the file need not end in one. */
	begin = strstr(edit->before, format("\n%s", comment(edit, BEGIN)));
	end = strstr(begin ?: edit->before, comment(edit, END));
	if (!begin != !end)
		errx(1, "%s has half a kerncov block; restore the file", escape(path));
	if (begin) {
		*begin = '\0';
		edit->behind = end + strlen(comment(edit, END));
	} else if (edit->in_script) {
		anchor += strlen(edit->relies_on);
		edit->behind = format("%s", anchor);
		*anchor = '\0';
	}
}

static void write_edit(const struct edit *edit, const char *tree, bool with_block)
{
	char *block = format("\n%s%s%s", comment(edit, BEGIN), edit->block, comment(edit, END));
	char *text = format("%s%s%s", edit->before, with_block ? block : "", edit->behind);

	update_file(format("%s/%s", tree, edit->file), text, strlen(text));
}

static void install(const char *dir)
{
	char *inventory = format("%s/" INVENTORY, dir), *name, *text;
	struct vec files = {};
	struct blob old;

	/* It is written first, to mark the folder as ours if this is cut short. */
	if (try_read_file(inventory, &old))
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
