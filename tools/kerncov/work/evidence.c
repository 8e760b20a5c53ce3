// SPDX-License-Identifier: GPL-2.0
/* What a build rests on, for its reports to name. */
#include "lib/hash.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/text.h"
#include "work/evidence.h"
#include "work/kernel.h"

static char *first_line_of(const struct vec *argv)
{
	char *text = output_of(argv);

	if (text)
		text[strcspn(text, "\n")] = '\0';
	return text;
}

/* The second name fails for a folder that is merely somewhere below a repository. */
static char *revision_of(const char *dir)
{
	struct vec head __scoped_vec = {}, status __scoped_vec = {};
	char *commit __scoped = NULL, *changes __scoped = NULL;

	vec_add_all(&head, "git", "-C", dir, "rev-parse", "HEAD", "HEAD:./");
	commit = first_line_of(&head);
	if (!commit)
		return NULL;
	vec_add_all(&status, "git", "-C", dir, "--no-optional-locks", "status", "--porcelain",
		    "--untracked-files=no", ".");
	changes = output_of(&status);
	return format("%s%s", commit, !changes || *changes ? "-dirty" : "");
}

void evidence_gather(struct evidence *evidence, const struct kernel *kernel, const char *compiler,
		     const char *source)
{
	*evidence = (struct evidence){
		.compiler = xstrdup(compiler),
		.config = file_sha256(path_of("%s/.config", kernel->dir)),
		.revision = revision_of(source),
	};
}

void evidence_free(struct evidence *evidence)
{
	free(evidence->compiler);
	free(evidence->config);
	free(evidence->revision);
}
