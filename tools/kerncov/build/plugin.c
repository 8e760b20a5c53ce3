// SPDX-License-Identifier: GPL-2.0
/* Giving Kbuild the plugin that makes counts exact, or saying why not. */
#include "build/install.h"
#include "build/plugin.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/signal.h"
#include "lib/text.h"

#define RULES	"scripts/Makefile.exact"

/* Why this build cannot have the plugin with any compiler, or NULL. */
static const char *obstacle(const struct build_request *req, const struct config *config)
{
	if (is_kernel_dir(req->source) && config_is_set(config, "KERNCOV_CAN_BE_EXACT") &&
	    !config_is_set(config, "KERNCOV_EXACT"))
		return "the tree has CONFIG_KERNCOV_EXACT turned off";
	/* One capture would need the arcs of that runtime and the raw profile of kerncov.ko. */
	if (req->mode->raw && config_is_set(config, "GCOV_KERNEL") &&
	    !config_is_set(config, "KERNCOV"))
		return "the kernel has a gcov runtime of its own; "
		       "build it with clang after 'kerncov install-tree'";
	return NULL;
}

/* Kbuild reads a tree's own rules for the plugin after ours, so they must be the same. */
static int check_installed_rules(const struct kbuild *kb)
{
	const char *tree = kb->kernel.source;
	char *ours __scoped = try_read_text(path_of("%s/" RULES, kb->runtime));
	char *its __scoped = try_read_text(path_of("%s/" TREE_FOLDER "/" RULES, tree));

	if (ours && its && config_is_set(&kb->kernel.config, "KERNCOV") && strcmp(ours, its))
		return fail("%s has another release of kerncov in it; run 'kerncov install-tree %s', and build that kernel again",
			    tree, tree);
	return 0;
}

/*
 * Compile the plugin, unless it is cached. Return 1 and its path in
 * @answer, or 0 and why not, with the cure, or -1. The caller frees @answer.
 */
static int build_plugin(const struct kbuild *kb, char **answer)
{
	struct vec argv __scoped_items = {};
	size_t room = 0;
	FILE *pipe;
	pid_t pid;

	vec_add_all(&argv, xstrdup("sh"), format("%s/scripts/build-plugin.sh", kb->runtime));
	add_words(&argv, kb->clang.command);
	pid = spawn(&argv, (struct spawn){ .pipe = &pipe });
	if (pid < 0)
		return -1;
	*answer = xstrdup("build-plugin.sh failed");
	for (char *line __scoped = NULL; getline(&line, &room, pipe) > 0;) {
		free(*answer);
		*answer = format("%.*s", (int)strcspn(line, "\n"), line);
	}
	fclose(pipe);
	if (!wait_for(pid))
		return 1;
	return interrupted ? -1 : 0;
}

/*
 * Call this before Kbuild. It may add to @flags. Return 1 if counts will be exact,
 * 0 if not, or -1.
 */
int plugin_export(const struct build_request *req, const struct kbuild *kb, struct vec *flags)
{
	const char *why_not = obstacle(req, &kb->kernel.config);
	char *answer __scoped = NULL;
	int built;

	setenv("KERNCOV_PLUGIN", "", 1);
	if (check_installed_rules(kb))
		return -1;
	if (req->profile || (req->mode->raw && (req->inexact || !req->mode->mapped)))
		return 0;
	if (why_not && !req->inexact) {
		notice("counts will be derived, not exact: %s", why_not);
		return 0;
	}
	built = build_plugin(kb, &answer);
	if (!built && !req->inexact)
		return fail("%s; or build with --inexact, for counts that are only derived",
			    answer);
	/* clang's own counters get the plugin's stamp too, if this clang can have the plugin. */
	if (built > 0 && req->inexact)
		vec_add(flags, format("-fplugin=%s -fpass-plugin=%s -mllvm -kerncov-stamp-only",
				      answer, answer));
	else if (built > 0)
		setenv("KERNCOV_PLUGIN", answer, 1);
	return built < 0 ? -1 : built && !req->inexact;
}
