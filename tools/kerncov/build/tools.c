// SPDX-License-Identifier: GPL-2.0
/* Choosing the compiler, the linker and the other programs that Kbuild is to use. */
#include "build/tools.h"
#include "lib/error.h"
#include "lib/path.h"
#include "lib/text.h"

/* The word that names clang in a command such as "ccache clang-19", or NULL. */
static const char *clang_word(struct kbuild *kb)
{
	struct vec words __scoped_items = {};
	const char *word;

	add_words(&words, kb->clang.command);
	vec_for_each(word, &words) {
		if (after(path_base(word), "clang"))
			return arena_text(&kb->arena, word);
	}
	return NULL;
}

/* Where the programs are that came with clang, if the user gave its path. That may be a link. */
static const char *find_folder(struct kbuild *kb, const char *word)
{
	char *real __scoped = word && strchr(word, '/') ? realpath(word, NULL) : NULL;
	char *given __scoped = real ? path_dir(word) : NULL;

	if (!real)
		return NULL;
	if (*given == '/' && !strcmp(path_base(word), "clang") &&
	    is_installed(path_of("%s/llvm-cov", given)))
		return arena_text(&kb->arena, given);
	return arena_keep(&kb->arena, path_dir(real));
}

/* The value of LLVM= that leads Kbuild to the programs that came with the compiler. */
static const char *llvm_for(struct kbuild *kb, const char *word)
{
	const int major = llvm_major(kb->clang.version);

	if (kb->llvm_dir && is_installed(path_of("%s/clang", kb->llvm_dir)))
		return arena_format(&kb->arena, "%s/", kb->llvm_dir);
	if (strcmp(word ?: "", "clang") && is_installed(path_of("clang-%d", major)))
		return arena_format(&kb->arena, "-%d", major);
	return "1";
}

/* @name in the compiler's version, or without one, or in the newest. NULL if there is none. */
static const char *find_any(struct kbuild *kb, const char *name)
{
	const char *own = arena_format(&kb->arena, "%s-%d", name, llvm_major(kb->clang.version));

	if (is_installed(own))
		return own;
	if (is_installed(name))
		return name;
	for (int major = LLVM_LAST; major >= LLVM_OLDEST; major--) {
		if (is_installed(path_of("%s-%d", name, major)))
			return arena_format(&kb->arena, "%s-%d", name, major);
	}
	return NULL;
}

/* LLVM=@llvm names a whole set of programs. Name others for those that are not installed. */
static int fill_gaps(struct kbuild *kb, const char *llvm, const struct vec *make_args)
{
	static const struct {
		const char *variable, *name, *gnu;
	} tools[] = {
		{ "LD", "ld.lld" }, { "AR", "llvm-ar", "ar" }, { "NM", "llvm-nm", "nm" },
		{ "OBJCOPY", "llvm-objcopy", "objcopy" }, { "OBJDUMP", "llvm-objdump", "objdump" },
		{ "READELF", "llvm-readelf", "readelf" }, { "STRIP", "llvm-strip", "strip" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
		const char *name = arena_keep(&kb->arena, llvm_program(llvm, tools[i].name));

		if (make_value(make_args, tools[i].variable))
			continue;
		if (!is_installed(name)) {
			name = find_any(kb, tools[i].name) ?: tools[i].gnu;
			if (!name)
				return fail("ld.lld is not installed; on Debian, install the package lld-%d",
					    llvm_major(kb->clang.version));
			vec_add(&kb->tool_args,
				arena_format(&kb->arena, "%s=%s", tools[i].variable, name));
		}
		if (!tools[i].gnu)
			kb->linker = name;
	}
	/* The programs that Kbuild makes for this machine. */
	if (make_value(&kb->tool_args, "LD"))
		vec_add(&kb->tool_args, arena_format(&kb->arena, "HOSTLD=%s", kb->linker));
	if (make_value(&kb->tool_args, "AR"))
		vec_add(&kb->tool_args,
			arena_format(&kb->arena, "HOSTAR=%s", make_value(&kb->tool_args, "AR")));
	return 0;
}

/* Fill in the compiler and the linker of @kb, and start its tool_args. */
int tools_choose(struct kbuild *kb, const struct vec *make_args)
{
	const char *llvm = make_value(make_args, "LLVM") ?: getenv("LLVM"), *word;

	if (llvm && !*llvm)
		llvm = NULL;
	if (choose_clang(&kb->clang, &kb->kernel, llvm, make_value(make_args, "CC")))
		return -1;
	word = clang_word(kb);
	kb->llvm_dir = find_folder(kb, word);
	kb->linker = arena_text(&kb->arena, make_value(make_args, "LD") ?: "ld");

	/* Keep to the linker that the kernel was built with. */
	if (!llvm && config_is_set(&kb->kernel.config, "LD_IS_LLD")) {
		llvm = llvm_for(kb, word);
		vec_add(&kb->tool_args, arena_format(&kb->arena, "LLVM=%s", llvm));
	}
	/* Debian's headers set CC after Kbuild has looked at LLVM. */
	vec_add(&kb->tool_args, arena_format(&kb->arena, "CC=%s", kb->clang.command));
	return llvm ? fill_gaps(kb, llvm, make_args) : 0;
}
