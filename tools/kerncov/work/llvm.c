// SPDX-License-Identifier: GPL-2.0
/* Which clang builds, and which llvm-cov reads the result. */
#include <linux/kerncov_profraw.h>

#include "work/llvm.h"
#include "lib/legacy.h"

/* A command may be "ccache clang". */
struct vec command_words(const char *command)
{
	char *words = format("%s", command), *word;
	struct vec argv = {};

	while ((word = strsep(&words, " "))) {
		if (*word)
			vec_add(&argv, word);
	}
	return argv;
}

/* The version that @command states after @label, or 0. */
static int ask_version(const char *command, const char *label)
{
	struct vec argv = command_words(command);
	int major, minor, patch;
	char *text;

	/* Older versions of llvm-profdata take options only after a subcommand. */
	if (strstr(command, "llvm-profdata"))
		vec_add(&argv, "merge");
	vec_add(&argv, "--version");
	text = strstr(output_of(&argv) ?: "", label);
	if (!text || sscanf(text + strlen(label), "%2d.%2d.%2d", &major, &minor, &patch) != 3)
		return 0;
	return major * 10000 + minor * 100 + patch;
}

/* Find @name of version @wanted, or else the newest. The version is 0 if there is none. */
static struct llvm_tool find_tool(const char *name, const char *label, int wanted)
{
	struct llvm_tool plain = { name, 0 }, tool = { format("%s-%d", name, wanted), 0 };

	if (find_program(tool.command))
		tool.version = ask_version(tool.command, label);
	if (tool.version && llvm_major(tool.version) == wanted)
		return tool;
	if (find_program(name))
		plain.version = ask_version(name, label);
	if (plain.version && llvm_major(plain.version) == wanted)
		return plain;

	for (int major = LLVM_NEWEST; major >= LLVM_OLDEST && major > llvm_major(plain.version);
	     major--) {
		tool.command = format("%s-%d", name, major);
		tool.version = find_program(tool.command) ? ask_version(tool.command, label) : 0;
		if (tool.version)
			return tool;
	}
	return plain;
}

/* The version of the clang that configured a kernel, or 0. */
int config_clang_version(const struct dict *config)
{
	return (int)strtol(config_value(config, "CLANG_VERSION"), NULL, 10);
}

/* @llvm and @cc are the user's LLVM= and CC=, or NULL. */
struct llvm_tool choose_clang(const struct kernel *kernel, const char *llvm, const char *cc)
{
	static const char label[] = "clang version ";
	struct llvm_tool clang = { cc, 0 };
	int major;

	if (!cc && llvm)
		clang.command = format("%sclang%s", ends_with(llvm, "/") ? llvm : "",
				       *llvm == '-' ? llvm : "");
	if (clang.command)
		clang.version = ask_version(clang.command, label);
	else
		clang = find_tool("clang", label,
				  llvm_major(config_clang_version(&kernel->config)));

	major = llvm_major(clang.version);
	if (!clang.version)
		errx(1, "%s is not an installed clang; on Debian, install the package clang-%d",
		     escape(clang.command), LLVM_NEWEST);
	if (major < LLVM_OLDEST || major > LLVM_NEWEST)
		errx(1, "%s is clang %d, and kerncov knows %d to %d; choose one with '-- LLVM=-N'",
		     escape(clang.command), major, LLVM_OLDEST, LLVM_NEWEST);
	return clang;
}

/* Refuse a kernel whose modules @clang cannot build faithfully. */
void check_clang_fits(const struct kernel *kernel, struct llvm_tool clang)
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
	const struct dict *config = &kernel->config;
	int major = llvm_major(clang.version);

	for (size_t i = 0; i < ARRAY_SIZE(mitigations); i++) {
		if (config_is_set(config, mitigations[i].option) && major < mitigations[i].since)
			errx(1,
			     "%s has CONFIG_%s, which clang %d cannot generate; use clang %d or later",
			     escape(kernel->dir), mitigations[i].option, major,
			     mitigations[i].since);
	}
	for (size_t i = 0; i < ARRAY_SIZE(plugins); i++) {
		if (config_is_set(config, plugins[i]))
			errx(1, "%s has CONFIG_%s, and clang cannot match a GCC plugin; use a kernel without it",
			     escape(kernel->dir), plugins[i]);
	}
	if (config_is_set(config, "RANDSTRUCT") &&
	    major != llvm_major(config_clang_version(config)))
		errx(1, "%s has CONFIG_RANDSTRUCT, so only its own compiler gives the same structure layouts",
		     escape(kernel->dir));
}

/* An llvm-cov for what clang @major built; 0 if that is unknown. A later one will do. */
struct llvm_tool choose_llvm_cov(int major)
{
	struct llvm_tool cov = find_tool("llvm-cov", "LLVM version ", major);
	int wanted = major ?: LLVM_OLDEST;

	if (!cov.version)
		errx(1, "llvm-cov %d or later is not installed; on Debian, install the package llvm-%d",
		     wanted, wanted);
	if (llvm_major(cov.version) < wanted)
		errx(1, "%s is version %d, but the data needs %d; on Debian, install the package llvm-%d",
		     cov.command, llvm_major(cov.version), wanted, wanted);
	return cov;
}

/* The newest installed release whose tools read raw profiles of @version, or one to install. */
int llvm_for_raw_version(__u64 version)
{
	const int oldest[] = { LLVM_OLDEST, 18, 19, LLVM_NEWEST + 1 };
	const __u32 index = (__u32)version - PROFRAW_OLDEST;

	for (int major = oldest[index + 1] - 1; major > oldest[index]; major--) {
		if (find_program(format("llvm-profdata-%d", major)))
			return major;
	}
	return oldest[index];
}

/* The program @name from clang @major's own release: each reads only its own raw version. */
const char *choose_exact_llvm(const char *name, int major)
{
	struct llvm_tool tool = find_tool(name, "LLVM version ", major);
	int found = llvm_major(tool.version);

	if (found != major)
		errx(1, "%s, but the data needs version %d; on Debian, install the package llvm-%d",
		     found ? format("%s is version %d", tool.command, found) :
		     format("%s is not installed", name), major, major);
	return tool.command;
}
