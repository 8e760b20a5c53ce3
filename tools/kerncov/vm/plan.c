// SPDX-License-Identifier: GPL-2.0
/* The lines of the guest's plan that say what to run, and in which surroundings. */
#include "lib/file.h"
#include "lib/process.h"
#include "lib/record.h"
#include "lib/text.h"
#include "vm/plan.h"

/* The guest has its own /tmp, /run and /dev/shm. Let @path, if there is one, show through them. */
static void keep(FILE *plan, const char *path)
{
	static const char *const covered[] = { "/tmp", "/run", "/dev/shm" };

	for (size_t i = 0; path && i < ARRAY_SIZE(covered); i++) {
		const char *rest = path_below(path, covered[i]), *name;
		struct vec names __scoped_items = {};

		/* Keep its whole top folder: tests reach for their neighbours. */
		if (rest && *rest)
			vec_add(&names, xcopy(rest + 1, strcspn(rest + 1, "/")));
		else if (rest && same_file(path, "."))
			try_list_dir(path, &names);
		vec_for_each(name, &names)
			put_record(plan, "keep", path_of("%s/%s", covered[i], name));
	}
}

static void put_all(FILE *plan, const char *key, const struct vec *values)
{
	const char *value;

	vec_for_each(value, values)
		put_record(plan, key, value);
}

static void put_environment(FILE *plan, const struct job *job)
{
	char *path __scoped = format("PATH=%s:/usr/sbin:/sbin", getenv("PATH") ?: "/usr/bin:/bin");

	for (char **setting = environ; *setting; setting++)
		put_record(plan, "env", *setting);
	put_record(plan, "env", path);
	put_record(plan, "env", "TMPDIR=/tmp");
	if (job->module_dir)
		put_record(plan, "env", path_of("KERNCOV_MODULES=%s", job->module_dir));
}

int plan_commands(FILE *plan, const struct job *job)
{
	char *program __scoped = job->command.len ? find_program(job->command.at[0]) : NULL;
	char *dir __scoped = path_absolute("."), *tools __scoped = tool_file("");
	const char *word;

	if (!dir || !tools)
		return -1;
	keep(plan, dir);
	keep(plan, job->module_root);
	keep(plan, job->module_dir);
	keep(plan, tools);
	keep(plan, program);
	/* Files that the command names are its inputs. */
	vec_for_each(word, &job->command) {
		char *file __scoped = is_file(word) ? realpath(word, NULL) : NULL;

		keep(plan, file);
	}

	put_all(plan, "share", &job->shares);
	put_record(plan, "modprobe", job->module_root);
	put_record(plan, "dir", dir);
	put_environment(plan, job);
	put_all(plan, "arg", &job->command);
	put_all(plan, "test", &job->tests);
	put_record(plan, "kunit", job->kunit ? "1" : NULL);
	put_record(plan, "name", job->name);
	return 0;
}
