// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "build/command.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/parallel.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/temp.h"
#include "lib/text.h"

#define CALLS		"kbuild.calls"
#define GCC_ONLY	"gcc-only"

static int put_shim(const struct kbuild *kb, const char *name, const char *script)
{
	const char *path = path_of("%s/bin/%s", kb->runtime, name);

	if (copy_file(path_of("%s/scripts/shims/%s", kb->runtime, script), path))
		return -1;
	return chmod(path, 0755) ? fail_errno("cannot make %s executable", path) : 0;
}

/* Each ends with a NUL. */
static int put_args(const struct kbuild *kb, const char *name, const struct vec *args)
{
	struct blob text;
	FILE *out = blob_open(&text);
	const char *arg;
	int result;

	vec_for_each(arg, args)
		fwrite(arg, strlen(arg) + 1, 1, out);
	blob_close(out);
	result = write_file(path_of("%s/%s", kb->runtime, name), text.data, text.size);
	free(text.data);
	return result;
}

/* Call this once, before the others. */
int command_prepare(const struct kbuild *kb, const char *source)
{
	char *release __scoped = kernel_release(&kb->kernel);
	char *make __scoped = need_program("make", "make");

	if (!release || !make)
		return -1;
	setenv("KERNCOV_MAKE", make, 1);
	setenv("KERNCOV_RELEASE", release, 1);
	setenv("KERNCOV_SOURCE", source, 1);
	unlink(path_of("%s/" CALLS, kb->runtime));
	return put_shim(kb, "make", "make.sh") ?: put_shim(kb, "gmake", "make.sh") ?:
	       put_shim(kb, "uname", "uname.sh") ?: put_args(kb, "tool.args", &kb->tool_args) ?:
	       put_args(kb, "user.args", &kb->user_args);
}

/* Run bash with @args. Return its exit code, or -1. */
static int run_bash(const struct kbuild *kb, struct build_log *log, const char *const args[])
{
	/* A Makefile that looks for the kernel's files itself mostly takes one of these. */
	static const char *const kernel_names[] = {
		"KDIR", "KERNELDIR", "KERNEL_DIR", "KERNEL_SRC", "KSRC",
	};
	struct arena arena __scoped_arena = {};
	struct vec argv __scoped_vec = {};

	vec_add_all(&argv, "env", "-u", "MAKEFILES", "-u", "MAKE", "-u", "M", "-u", "MO",
		    arena_format(&arena, "PATH=%s/bin:%s", kb->runtime,
				 getenv("PATH") ?: "/usr/bin:/bin"));
	for (size_t i = 0; i < ARRAY_SIZE(kernel_names); i++)
		vec_add(&argv, arena_format(&arena, "%s=%s", kernel_names[i], kb->kernel.dir));
	vec_add(&argv, "bash");
	vec_add_list(&argv, args);
	log->whole_group = true;
	return log_run(log, &argv);
}

/* Fill in @command and patch the copy. Return 0, or -1, or more if dkms.conf cannot be followed. */
int command_from_dkms(struct command *command, const struct kbuild *kb, struct build_log *log)
{
	const char *tree = path_of("%s/dkms", kb->runtime);
	const char *const args[] = {
		path_of("%s/scripts/dkms.sh", kb->runtime), tree,
		config_is_set(&kb->kernel.config, "ARM64") ? "aarch64" : "x86_64",
		path_of("%d", nr_cpus()), NULL
	};
	int code = remove_tree(tree) ?: make_dirs(tree) ?: run_bash(kb, log, args);

	if (code)
		return code;
	command->text = try_read_text(path_of("%s/command", tree));
	command->modules = try_read_text(path_of("%s/modules", tree));
	if (command->text && command->modules)
		return 0;
	notice("%s/dkms.conf exits before its end", log->shown);
	return 1;
}

/* Return the exit code, or -1. */
int command_run(const struct command *command, const struct kbuild *kb, struct build_log *log)
{
	const char *path = path_of("%s/" GCC_ONLY, kb->runtime);
	char *error __scoped = NULL;
	int code;

	unlink(path);
	code = run_bash(kb, log, (const char *const[]){ "-c", "--", command->text, NULL });
	error = try_read_text(path);
	if (!error)
		return code;
	error[strcspn(error, "\n")] = '\0';
	/* Unless it is the build's own error, the user has not seen it. */
	if (!strstr(log->error, strstr(error, "error: ") ?: error))
		notice("a trial compilation failed on what only GCC accepts, so the build may be configured wrongly: %s",
		       error);
	return code;
}

/* The folders that Kbuild was called for, one a line, or NULL. The caller frees it. */
char *command_kbuild_dirs(const struct kbuild *kb)
{
	return try_read_text(path_of("%s/" CALLS, kb->runtime));
}

void command_free(struct command *command)
{
	free(steal(command->text));
	free(steal(command->modules));
}
