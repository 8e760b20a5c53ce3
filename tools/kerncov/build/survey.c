// SPDX-License-Identifier: GPL-2.0
/* What a binary with a raw profile measures and what it does not, which the profile cannot say. */
#include "build/survey.h"
#include "lib/legacy.h"

#define SKIPPED	"unsupported MC/DC boolean expression; "

struct surveyor {
	struct binary *binary;
	const char *dir;	/* where make compiled it */
	const char *shown;	/* the user's name for that */
};

static char *users_path(const struct surveyor *sv, const char *path)
{
	const char *rest = *path == '/' ? path_below(path, sv->dir) : path;

	return path_clean(rest ? format("%s/%s", sv->shown, rest) : path);
}

/* The text of the element that follows "<key>@key</key>" in clang's log. */
static char *logged(const char *entry, const char *key)
{
	const char *at = strstr(entry, format("<key>%s</key>", key));

	at = at ? strchr(at + strlen(key) + strlen("<key></key>"), '>') : NULL;
	return at ? format("%.*s", (int)strcspn(at + 1, "<"), at + 1) : "";
}

/* Each warning is a list of keys, which starts with its level. */
static void read_log(const struct surveyor *sv, const char *path)
{
	struct blob log;

	if (try_read_file(path, &log) || !log.size)
		return;
	for (char *entry = log.data; (entry = strstr(entry + 1, "<key>level</key>"));) {
		const char *reason = after(logged(entry, "message"), SKIPPED);

		if (reason)
			vec_add_new(&sv->binary->skipped,
				    format("%s:%s:%s: %.*s",
					   users_path(sv, logged(entry, "filename")),
					   logged(entry, "line"), logged(entry, "column"),
					   (int)strcspn(reason, "."), reason));
	}
	free(log.data);
}

/* Kbuild keeps each object's command, and then "source_OBJECT := FILE". */
static void survey_object(const struct surveyor *sv, const char *name)
{
	const char *object = *name == '/' ? name : format("%s/%s", sv->dir, name);
	const char *source, *reason = NULL;
	struct blob command;

	try_read_file(format("%s/.%s.cmd", path_dir(object), path_base(object)), &command);
	source = strstr(command.data ?: "", "\nsource_");
	source = source ? strstr(source, " := ") : NULL;
	source = source ? format("%.*s", (int)strcspn(source + 4, "\n"), source + 4) : object;

	if (!command.data || !ends_with(source, ".c"))
		reason = "not compiled from C";
	else if (!strstr(command.data, " -fprofile-instr-generate") &&
		 !strstr(command.data, " -fprofile-generate"))
		reason = "left out by --only, --skip, LLVM_COV_PROFILE or GCOV_PROFILE";
	free(command.data);

	if (reason) {
		vec_add(&sv->binary->unmeasured, format("%s: %s", users_path(sv, source), reason));
	} else {
		sv->binary->nr_measured++;
		read_log(sv, format("%s.log", object));
	}
}

/* Fill in @binary, which was built in @dir. The user knows that folder as @shown. */
void survey(struct binary *binary, const char *dir, const char *shown)
{
	const struct surveyor sv = { binary, dir, shown };
	char *objects, *object;
	struct vec argv = {};

	if (ends_with(binary->path, ".ko")) {
		objects = must_read(path_suffix(binary->path, ".mod")).data;
	} else {
		vec_add_all(&argv, need_program("ar", "binutils"), "t",
			    format("%s.a", binary->path));
		objects = output_of(&argv);
	}
	if (!objects)
		errx(1, "cannot list the objects of %s", escape(binary->path));
	while ((object = strsep(&objects, "\n")) && *object)
		survey_object(&sv, object);
}
