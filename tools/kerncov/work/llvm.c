// SPDX-License-Identifier: GPL-2.0
/* Which clang builds, and which of LLVM's programs read the result. */
#include <linux/kerncov_profraw.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"
#include "work/llvm.h"

#define CLANG_LABEL	"clang version "
#define LLVM_LABEL	"LLVM version "

/* Add the words of @command to @words, which owns them. */
void add_words(struct vec *words, const char *command)
{
	while (*(command += strspn(command, " "))) {
		size_t len = strcspn(command, " ");

		vec_add(words, xcopy(command, len));
		command += len;
	}
}

bool is_installed(const char *name)
{
	char *path __scoped = find_program(name);

	return path;
}

/* What Kbuild calls the program @name under LLVM=@llvm. The caller frees it. */
char *llvm_program(const char *llvm, const char *name)
{
	return format("%s%s%s", ends_with(llvm, "/") ? llvm : "", name, *llvm == '-' ? llvm : "");
}

/* The version that @tool states after @label, or 0. This fills in its banner. */
static int ask_version(struct llvm_tool *tool, const char *label)
{
	const char *command = tool->command;
	struct vec argv __scoped_items = {};
	char *output __scoped = NULL;
	int major, minor, patch;
	const char *text;

	/* A path may have a space in it. */
	if (is_file(command))
		vec_add(&argv, xstrdup(command));
	else
		add_words(&argv, command);
	/* Older versions of llvm-profdata take options only after a subcommand. */
	add_words(&argv, strstr(path_base(command), "llvm-profdata") ? "merge --version" : "--version");
	output = output_of(&argv);
	text = output ? strstr(output, label) : NULL;
	if (!text || sscanf(text + strlen(label), "%2d.%2d.%2d", &major, &minor, &patch) != 3)
		return 0;
	snprintf(tool->banner, sizeof(tool->banner), "%.*s", (int)strcspn(output, "\n"), output);
	return major * 10000 + minor * 100 + patch;
}

/* Make @tool the program @name, with the suffix @major unless that is 0. Return its major. */
static int try_tool(struct llvm_tool *tool, const char *name, const char *label, int major)
{
	path_print(tool->command, major ? "%s-%d" : "%s", name, major);
	tool->version = is_installed(tool->command) ? ask_version(tool, label) : 0;
	return llvm_major(tool->version);
}

/*
 * Find @name of version @wanted, or else the newest that is known, or else a
 * newer one. The version is 0 if there is none.
 */
static void find_tool(struct llvm_tool *tool, const char *name, const char *label, int wanted)
{
	struct llvm_tool other;
	int plain;

	if (wanted && try_tool(tool, name, label, wanted) == wanted)
		return;
	plain = try_tool(tool, name, label, 0);
	if (plain && plain == wanted)
		return;
	for (int major = LLVM_NEWEST; major >= LLVM_OLDEST && major != plain; major--) {
		if (try_tool(&other, name, label, major)) {
			*tool = other;
			return;
		}
	}
	for (int major = LLVM_NEWEST + 1; plain < LLVM_OLDEST && major <= LLVM_LAST; major++) {
		if (try_tool(&other, name, label, major)) {
			*tool = other;
			return;
		}
	}
}

/* The version of the clang that configured a kernel, or 0. */
int config_clang_version(const struct config *config)
{
	return (int)strtol(config_value(config, "CLANG_VERSION"), NULL, 10);
}

/* Refuse a kernel whose modules clang @major cannot build faithfully. */
static int check_clang_fits(const struct kernel *kernel, int major)
{
	static const struct {
		const char *option;
		int since;
	} mitigations[] = {
		{ "RETHUNK", 15 }, { "MITIGATION_RETHUNK", 15 },
		{ "SLS", 15 }, { "MITIGATION_SLS", 15 },
		{ "ZERO_CALL_USED_REGS", 15 },
		{ "CFI_CLANG", 16 }, { "CFI", 16 },
	};
	static const char *const plugins[] = {
		"GCC_PLUGIN_RANDSTRUCT", "GCC_PLUGIN_STACKLEAK", "GCC_PLUGIN_STRUCTLEAK",
	};
	const struct config *config = &kernel->config;

	for (size_t i = 0; i < ARRAY_SIZE(mitigations); i++) {
		if (config_is_set(config, mitigations[i].option) && major < mitigations[i].since)
			return fail("%s has CONFIG_%s, which clang %d cannot generate; use clang %d or later",
				    kernel->dir, mitigations[i].option, major,
				    mitigations[i].since);
	}
	for (size_t i = 0; i < ARRAY_SIZE(plugins); i++) {
		if (config_is_set(config, plugins[i]))
			return fail("%s has CONFIG_%s, and clang cannot match a GCC plugin; use a kernel without it",
				    kernel->dir, plugins[i]);
	}
	if (config_is_set(config, "RANDSTRUCT") &&
	    major != llvm_major(config_clang_version(config)))
		return fail("%s has CONFIG_RANDSTRUCT, so only its own compiler gives the same structure layouts",
			    kernel->dir);
	return 0;
}

/* Find a clang that suits @kernel. @llvm and @cc are the user's LLVM= and CC=, or NULL. */
int choose_clang(struct llvm_tool *clang, const struct kernel *kernel, const char *llvm,
		 const char *cc)
{
	int major;

	if (cc || llvm) {
		char *command __scoped = cc ? xstrdup(cc) : llvm_program(llvm, "clang");

		path_print(clang->command, "%s", command);
		clang->version = ask_version(clang, CLANG_LABEL);
	} else {
		find_tool(clang, "clang", CLANG_LABEL,
			  llvm_major(config_clang_version(&kernel->config)));
	}

	major = llvm_major(clang->version);
	if (!clang->version)
		return fail("%s is not an installed clang; on Debian, install the package clang-%d",
			    clang->command, LLVM_STABLE);
	if (major < LLVM_OLDEST)
		return fail("%s is clang %d, and kerncov knows %d to %d; choose one with '-- LLVM=-N'",
			    clang->command, major, LLVM_OLDEST, LLVM_NEWEST);
	if (major > LLVM_NEWEST)
		notice("%s is clang %d, and kerncov knows %d to %d; trying it all the same",
		       clang->command, major, LLVM_OLDEST, LLVM_NEWEST);
	return check_clang_fits(kernel, major);
}

/* The newest installed release whose tools read raw profiles of @version, or one to install. */
int llvm_for_raw_version(__u64 version)
{
	const int oldest[] = { LLVM_OLDEST, 18, 19, 23, LLVM_NEWEST + 1 };
	const __u32 index = (__u32)version - PROFRAW_OLDEST;

	for (int major = oldest[index + 1] - 1; major > oldest[index]; major--) {
		if (is_installed(path_of("llvm-profdata-%d", major)))
			return major;
	}
	return oldest[index];
}

/*
 * The program @name from clang @major's own release: each reads only its own raw
 * version. It may be where $LLVM says, in @dir unless that is NULL, or in PATH.
 * The caller frees the command. NULL on an error.
 */
char *choose_exact_llvm(const char *name, int major, const char *dir)
{
	char *named __scoped = llvm_program(getenv("LLVM") ?: "", name);
	struct llvm_tool tool;

	if ((strcmp(named, name) && try_tool(&tool, named, LLVM_LABEL, 0) == major) ||
	    (dir && try_tool(&tool, path_of("%s/%s", dir, name), LLVM_LABEL, 0) == major))
		return xstrdup(tool.command);
	find_tool(&tool, name, LLVM_LABEL, major);
	if (llvm_major(tool.version) == major)
		return xstrdup(tool.command);
	if (tool.version)
		notice("%s is version %d, but the data needs version %d; on Debian, install the package llvm-%d",
		       tool.command, llvm_major(tool.version), major, major);
	else
		notice("%s is not installed, but the data needs version %d; on Debian, install the package llvm-%d",
		       name, major, major);
	return NULL;
}
