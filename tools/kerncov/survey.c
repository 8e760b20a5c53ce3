// SPDX-License-Identifier: GPL-2.0
/* What a module with a raw profile measures and what it does not, which the profile cannot say. */
#include "survey.h"

#define SKIPPED	": warning: unsupported MC/DC boolean expression; "

/* The user's name for @path, which make gave. */
static char *users_path(const char *path, const char *copy, const char *source)
{
	const char *rest = *path == '/' ? path_below(path, copy) : path;

	return path_clean(rest ? format("%s/%s", source, rest) : path);
}

static void survey_object(struct binary *module, const char *object, const char *shown)
{
	char *command = format("%s/.%s.cmd", path_dir(object), path_base(object));
	struct blob blob;

	if (!is_file(path_suffix(object, ".c"))) {
		vec_add(&module->unmeasured, format("%s: not compiled from C", shown));
	} else if (read_file(command, &blob) || (!strstr(blob.data, " -fprofile-instr-generate") &&
						 !strstr(blob.data, " -fprofile-generate"))) {
		vec_add(&module->unmeasured,
			format("%s: left out by --only, --skip or GCOV_PROFILE", path_suffix(shown, ".c")));
	} else {
		module->nr_measured++;
	}
}

/* Fill in @module, which was built in @copy of @source with the compiler's @warnings. */
void survey_module(struct binary *module, const char *copy, const char *source,
		   const struct vec *warnings)
{
	char *objects = must_read(path_suffix(module->path, ".mod")).data, *object;
	const char *line;

	while ((object = strsep(&objects, "\n")) && *object)
		survey_object(module, *object == '/' ? object : format("%s/%s", copy, object),
			      users_path(object, copy, source));

	/* "FILE:LINE:COLUMN: warning: ...; REASON. Expression will not be covered" */
	vec_for_each(line, warnings) {
		const char *reason = strstr(line, SKIPPED);
		char *place, *text;

		if (!reason)
			continue;
		place = users_path(format("%.*s", (int)(reason - line), line), copy, source);
		reason += strlen(SKIPPED);
		text = format("%s: %.*s", place, (int)strcspn(reason, ".\n"), reason);
		if (!vec_has(&module->skipped, text))
			vec_add(&module->skipped, text);
	}
}
