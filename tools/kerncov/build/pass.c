// SPDX-License-Identifier: GPL-2.0
/* Giving Kbuild the plugins that make counts exact and record decisions, or saying why not. */
#include "build/pass.h"
#include "lib/error.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/signal.h"
#include "lib/text.h"

#define DERIVED	"counts will be derived, not exact: "

/* Why this build cannot have the pass with any compiler, or NULL. */
static const char *obstacle(const struct build_request *req, const struct config *config)
{
	if (req->continuous)
		return "--continuous keeps only the raw profile; build without it for exact counts";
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

/*
 * Compile the plugin in @folder, unless it is cached. Return 1 and its path in
 * @answer, or 0 and why not, with the cure, or -1. The caller frees @answer.
 */
static int build_plugin(const struct kbuild *kb, const char *folder, char **answer)
{
	struct vec argv __scoped_items = {};
	size_t room = 0;
	FILE *pipe;
	pid_t pid;

	vec_add_all(&argv, xstrdup("sh"), format("%s/scripts/build-plugin.sh", kb->runtime),
		    format("%s/%s", kb->runtime, folder));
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

/* clang's own counters get the pass's stamp too, if this clang can have the pass. */
static int add_stamp_flags(const struct kbuild *kb, struct vec *flags)
{
	char *pass __scoped = NULL;
	const int built = build_plugin(kb, "scripts/exact", &pass);

	if (built > 0)
		vec_add(flags, format("-fplugin=%s -fpass-plugin=%s -mllvm -kerncov-stamp-only",
				      pass, pass));
	return built < 0 ? -1 : 0;
}

/* Call this before Kbuild. It may add to @flags. A build that cannot be exact goes on. */
int pass_export(const struct build_request *req, const struct kbuild *kb, struct vec *flags)
{
	const char *why_not = obstacle(req, &kb->kernel.config);
	char *answer __scoped = NULL;
	int built;

	setenv("KERNCOV_PASS", "", 1);
	if (req->inexact && !req->mode->raw)
		return add_stamp_flags(kb, flags);
	if (req->inexact || req->profile || (req->mode->raw && !req->mode->mapped))
		return 0;
	built = why_not ? 0 : build_plugin(kb, "scripts/exact", &answer);
	if (built > 0)
		setenv("KERNCOV_PASS", answer, 1);
	else if (!built)
		notice(DERIVED "%s", why_not ?: answer);
	return built < 0 ? -1 : 0;
}

/*
 * The path of the plugin that records decisions, "" if there will only be clang's own,
 * or NULL on an error. The caller frees it.
 */
char *decisions_plugin(const struct kbuild *kb)
{
	char *answer __scoped = NULL;
	const int built = build_plugin(kb, "scripts/decisions", &answer);

	if (!built)
		notice("MC/DC will be clang's own, which passes over some decisions: %s", answer);
	return built < 0 ? NULL : xstrdup(built ? answer : "");
}
