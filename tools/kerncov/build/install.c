// SPDX-License-Identifier: GPL-2.0
/* Adding the runtime to a kernel source tree, and taking it out. */
#include "build/install.h"
#include "build/runtime.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/output.h"
#include "lib/path.h"
#include "lib/text.h"
#include "work/kernel.h"

#define MARK		".installed"	/* in a folder that is ours */
#define BEGIN		"BEGIN kerncov: 'kerncov install-tree --remove' takes this block out"
#define END		"END kerncov"
#define SECTIONS	"#ifdef CONFIG_KERNCOV\n" \
			"#include \"../../../" TREE_FOLDER "/scripts/vmlinux.lds\"\n" \
			"#endif\n"

enum place { FILE_END, IN_C, IN_LINE };

/* What marks a block. It brings its own line break, so the file need not end in one. */
static const struct marks {
	const char *opening, *closing;
} marks[] = {
	[FILE_END] = { "\n# " BEGIN "\n", "# " END "\n" },
	[IN_C] = { "\n/* " BEGIN " */\n", "/* " END " */\n" },
	[IN_LINE] = { " || KERNCOV # " BEGIN, "; " END },
};

static const struct edit {
	const char *file;
	const char *relies_on;
	const char *block;
	enum place place;	/* all but FILE_END follow @relies_on */
	bool optional;		/* a file without @relies_on needs no block */
} edits[] = {
	{
		/* HAS_LTO_CLANG */
		"arch/Kconfig", "\tdepends on !GCOV_KERNEL", "", IN_LINE, true
	}, {
		"kernel/Makefile", "obj-$(CONFIG_GCOV_KERNEL) += gcov/",
		"ifdef CONFIG_KERNCOV\n"
		"obj-y := $(filter-out gcov/,$(obj-y)) kerncov/\n"
		"endif\n"
		"subdir- += kerncov\n"
	}, {
		"kernel/gcov/Kconfig", "config GCOV_KERNEL",
		"source \"" TREE_FOLDER "/Kconfig\"\n"
	}, {
		"scripts/Makefile.lib", "$(CFLAGS_GCOV))",
		"ifdef CONFIG_KERNCOV\n"
		"include $(srctree)/" TREE_FOLDER "/scripts/Makefile.choice\n"
		"include $(srctree)/" TREE_FOLDER "/scripts/Makefile.modules\n"
		"endif\n"
		"ifdef CONFIG_KERNCOV_EXACT\n"
		"include $(srctree)/" TREE_FOLDER "/scripts/Makefile.exact\n"
		"endif\n"
		"ifdef CONFIG_LLVM_COV_KERNEL\n"
		"include $(srctree)/" TREE_FOLDER "/scripts/Makefile.tree\n"
		"endif\n"
	}, {
		/* The sections that are rightly not loaded. modpost warns of any other. */
		"scripts/mod/modpost.c", "section_white_list[] =\n{\n",
		"\t\"__llvm_covfun\",\n\t\"__llvm_covmap\",\n", IN_C, true
	}, {
		"arch/x86/kernel/vmlinux.lds.S", "\tBUG_TABLE\n", SECTIONS, IN_C
	}, {
		"arch/arm64/kernel/vmlinux.lds.S",
		"\tRW_DATA(L1_CACHE_BYTES, PAGE_SIZE, THREAD_ALIGN)\n", SECTIONS, IN_C
	},
};

static int check_version(const char *tree)
{
	char *text __scoped = NULL;
	struct blob makefile;
	const char *line;
	int major, minor;

	if (read_file(path_of("%s/Makefile", tree), &makefile))
		return -1;
	text = makefile.data;
	line = strstr(text, "\nVERSION =");
	if (!line || sscanf(line, " VERSION = %3d PATCHLEVEL = %3d", &major, &minor) != 2)
		return fail("%s/Makefile states no kernel version", tree);
	if (major * 1000 + minor < 6001)
		return fail("%s is Linux %d.%d, and kerncov needs 6.1 or later", tree, major,
			    minor);
	notice_if_newer(tree, path_of("%d.%d", major, minor));
	return 0;
}

/* Add the new text of @edit's file, with or without the block, to @texts. */
static int prepare_edit(struct vec *texts, const struct edit *edit, const char *tree,
			bool with_block)
{
	const char *opening = marks[edit->place].opening, *closing = marks[edit->place].closing;
	const char *path = path_of("%s/%s", tree, edit->file), *anchor, *begin, *end;
	char *dir __scoped = path_dir(path), *text __scoped = NULL;
	struct blob blob;

	if (read_file(path, &blob))
		return -1;
	text = blob.data;
	anchor = strstr(text, edit->relies_on);
	if (!anchor && edit->optional) {
		vec_add(texts, xstrdup(text));
		return 0;
	}
	if (!anchor)
		return fail("%s lacks \"%s\", so this is not a kernel that kerncov knows", path,
			    edit->relies_on);
	if (access(dir, W_OK))
		return fail_errno("cannot change %s", path);

	begin = strstr(text, opening);
	end = strstr(begin ?: text, closing);
	if (!begin != !end)
		return fail("%s has half a kerncov block; restore the file", path);
	if (begin) {
		end += strlen(closing);
	} else {
		begin = edit->place == FILE_END ? text + strlen(text) :
						  anchor + strlen(edit->relies_on);
		end = begin;
	}
	vec_add(texts, format("%.*s%s%s", (int)(begin - text), text,
			      with_block ? path_of("%s%s%s", opening, edit->block, closing) : "",
			      end));
	return 0;
}

/* Check all, so that a tree which is refused stays as it was. @texts gets one for each edit. */
static int prepare_edits(struct vec *texts, const char *tree, bool with_blocks)
{
	const char *dir = path_of("%s/" TREE_FOLDER, tree);

	if (!is_kernel_source(tree))
		return fail("%s is not a kernel source tree", tree);
	if (with_blocks && check_version(tree))
		return -1;
	if (!access(dir, F_OK) && !is_file(path_of("%s/" MARK, dir)))
		return fail("%s is not from kerncov install-tree; move it away", dir);
	for (size_t i = 0; i < ARRAY_SIZE(edits); i++) {
		if (prepare_edit(texts, &edits[i], tree, with_blocks))
			return -1;
	}
	return 0;
}

static int write_edits(const struct vec *texts, const char *tree)
{
	for (size_t i = 0; i < texts->len; i++) {
		if (update_file(path_of("%s/%s", tree, edits[i].file), texts->at[i],
				strlen(texts->at[i])))
			return -1;
	}
	return 0;
}

static int fill_folder(const char *dir)
{
	struct vec files __scoped_items = {};

	/* The mark comes first, in case this is cut short. */
	return update_file(path_of("%s/" MARK, dir), "", 0) ?: install_runtime(dir, &files);
}

/* In the order of these two, the tree builds at every step. */
int tree_install(const char *tree)
{
	struct vec texts __scoped_items = {};

	return prepare_edits(&texts, tree, true) ?: fill_folder(path_of("%s/" TREE_FOLDER, tree)) ?:
	       write_edits(&texts, tree);
}

int tree_uninstall(const char *tree)
{
	struct vec texts __scoped_items = {};

	return prepare_edits(&texts, tree, false) ?: write_edits(&texts, tree) ?:
	       remove_tree(path_of("%s/" TREE_FOLDER, tree));
}
