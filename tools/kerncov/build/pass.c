// SPDX-License-Identifier: GPL-2.0
/* Giving Kbuild the compiler pass that makes counts exact, or saying why not. */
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
		return "the kernel has a gcov runtime of its own; build it with clang after 'kerncov install-tree'";
	return NULL;
}

/* Call this before Kbuild. A build that cannot be exact goes on without the pass. */
int pass_export(const struct build_request *req, const struct kbuild *kb)
{
	const char *why_not = obstacle(req, &kb->kernel.config);
	struct vec argv __scoped_items = {};
	char *answer __scoped = NULL;
	char *source;
	size_t room = 0;
	FILE *pipe;
	pid_t pid;

	setenv("KERNCOV_PASS", "", 1);
	if (req->inexact || req->profile || (req->mode->raw && !req->mode->mapped))
		return 0;
	if (why_not) {
		notice(DERIVED "%s", why_not);
		return 0;
	}

	/* The work folder's copy may still have files of an older release. */
	source = data_file("scripts/exact");
	if (!source)
		return -1;
	vec_add_all(&argv, xstrdup("sh"), format("%s/scripts/build-plugin.sh", kb->runtime), source);
	add_words(&argv, kb->clang.command);
	pid = spawn(&argv, (struct spawn){ .pipe = &pipe });
	if (pid < 0)
		return -1;
	/* The last line is the path, or the reason with its cure. */
	for (char *line __scoped = NULL; getline(&line, &room, pipe) > 0;) {
		free(answer);
		answer = format("%.*s", (int)strcspn(line, "\n"), line);
	}
	fclose(pipe);
	if (!wait_for(pid) && answer)
		setenv("KERNCOV_PASS", answer, 1);
	else if (interrupted)
		return -1;
	else
		notice(DERIVED "%s", answer ?: "build-plugin.sh failed");
	return 0;
}
