// SPDX-License-Identifier: GPL-2.0
/* The lines of the guest's plan that say what to run, and in which surroundings. */
#include "lib/file.h"
#include "lib/process.h"
#include "lib/record.h"
#include "lib/text.h"
#include "machine/plan.h"
#include "machine/shares.h"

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
	char *path __scoped = format("PATH=%s:/usr/sbin:/sbin%s", getenv("PATH") ?: "/usr/bin:/bin",
				     job->root ? ":/usr/bin:/bin" : "");

	for (char **setting = environ; *setting; setting++)
		put_record(plan, "env", *setting);
	put_record(plan, "env", path);
	put_record(plan, "env", "TMPDIR=/tmp");
	if (job->module_dir)
		put_record(plan, "env", path_of("KERNCOV_MODULES=%s", job->module_dir));
}

static int put_kept(FILE *plan, const struct job *job)
{
	char *program __scoped = job->command.len ? find_program(job->command.at[0]) : NULL;
	char *tools __scoped = tool_file("");
	const char *word;

	if (!tools)
		return -1;
	keep(plan, job->dir);
	keep(plan, job->module_root);
	keep(plan, job->module_dir);
	keep(plan, tools);
	keep(plan, program);
	/* Files that the command names are its inputs. */
	vec_for_each(word, &job->command) {
		char *file __scoped = is_file(word) ? realpath(word, NULL) : NULL;

		keep(plan, file);
	}
	return 0;
}

static void put_mounts(FILE *plan, const struct job *job)
{
	const struct share *share;

	put_record(plan, "root", job->root);
	if (job->folder == FOLDER_OVERLAY || job->folder == FOLDER_COPY)
		put_record(plan, "folder", job->folder == FOLDER_COPY ? "copy" : "overlay");
	if (job->folder == FOLDER_COPY)
		put_record(plan, "show", job->not_copied);
	if (job->root && job->folder == FOLDER_READ_ONLY && strcmp(job->dir, "/"))
		put_record(plan, "show", job->dir);
	if (job->root && job->module_dir && is_dir(job->module_dir))
		put_record(plan, "show", job->module_dir);
	vec_for_each(share, &job->shares)
		put_record(plan, "share", share->path);
}

int plan_commands(FILE *plan, const struct job *job)
{
	if (job->remotes.len) {
		put_record(plan, "build",
			   job->kernel_id ? path_of("vmlinux %s", job->kernel_id) : NULL);
	} else {
		if (put_kept(plan, job))
			return -1;
		put_mounts(plan, job);
		put_record(plan, "dir", job->dir);
		put_environment(plan, job);
	}
	if (job->feed)
		put_record(plan, "bell", path_of("/dev/%s", job->machine.arch->console));
	put_record(plan, "terminal", job->feed == FEED_TERMINAL ? "1" : NULL);
	put_all(plan, "arg", &job->command);
	put_record(plan, "tests", job_has_tests(job) && !job->only_boots ? "1" : NULL);
	put_record(plan, "sweep", job->sweep.wanted ? "1" : NULL);
	put_record(plan, "kunit", job->kunit ? "1" : NULL);
	return 0;
}
