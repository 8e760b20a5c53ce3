// SPDX-License-Identifier: GPL-2.0
/* Calling Kbuild, with scripts/Makefile.kerncov as the glue. */
#include <ctype.h>

#include "build/kbuild.h"
#include "build/runtime.h"
#include "build/tools.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/parallel.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/record.h"
#include "lib/text.h"

#define GLUE		"Makefile.kerncov"

/* Kbuild passes paths through make and the shell unquoted. */
bool kbuild_accepts(unsigned char byte)
{
	return isalnum(byte) || byte >= 0x80 || strchr("/._+-@~", byte);
}

bool kbuild_accepts_path(const char *path)
{
	while (*path && kbuild_accepts(*path))
		path++;
	return !*path;
}

static int check_path(const char *path, const char *cure)
{
	if (kbuild_accepts_path(path))
		return 0;
	return fail("Kbuild cannot work in %s, whose name has a space or punctuation; %s", path,
		    cure);
}

/* The last value that @args give the variable @name, or NULL. */
const char *make_value(const struct vec *args, const char *name)
{
	const char *start = path_of("%s=", name), *arg, *value = NULL;

	vec_for_each(arg, args)
		value = after(arg, start) ?: value;
	return value && *value ? value : NULL;
}

static bool starts_with_any(const char *text, const char *const starts[])
{
	while (*starts && !after(text, *starts))
		starts++;
	return *starts;
}

/* Whether @arg chooses or checks the toolchain, and so applies to the runtime too. */
static bool is_tool_arg(const char *arg)
{
	static const char *const starts[] = {
		"LLVM=", "LLVM_IAS=", "CC=", "LD=", "ARCH=", "CROSS_COMPILE=", "V=",
		"AR=", "NM=", "OBJCOPY=", "OBJDUMP=", "READELF=", "STRIP=", "CONFIG_KERNCOV_", NULL
	};

	return starts_with_any(arg, starts);
}

/* It needs kbuild_close() after an error too. */
int kbuild_open(struct kbuild *kb, const char *kdir, const struct vec *make_args)
{
	const struct config *config = &kb->kernel.config;
	const char *arg;

	if (!arena_keep(&kb->arena, need_program("make", "make")) ||
	    kernel_open(&kb->kernel, kdir) || check_path(kb->kernel.dir, "move it") ||
	    tools_choose(kb, make_args))
		return -1;
	kb->foreign = kb->clang.version != config_clang_version(config);

	if (config_is_set(config, "ARM64"))
		vec_add(&kb->tool_args, "ARCH=arm64");
	else if (config_is_set(config, "X86_64"))
		vec_add(&kb->tool_args, "ARCH=x86_64");
	else
		return fail("%s is not for x86-64 or arm64", kb->kernel.dir);

	vec_for_each(arg, make_args) {
		/* The kernel's folder or the copy is the output folder already, and CC is there. */
		if (after(arg, "MO=") || after(arg, "KBUILD_EXTMOD_OUTPUT="))
			notice("%s is not needed: the objects go to the work folder", arg);
		else if (!after(arg, "O=") && !after(arg, "CC="))
			vec_add(is_tool_arg(arg) ? &kb->tool_args : &kb->user_args, arg);
	}
	return 0;
}

void kbuild_close(struct kbuild *kb)
{
	kernel_close(&kb->kernel);
	vec_release(&kb->tool_args);
	vec_release(&kb->user_args);
	vec_free(&kb->runtime_files);
	arena_free(&kb->arena);
}

/* Write the variables of the environment that begin with one of @starts. */
void put_environment(FILE *out, const char *const starts[])
{
	struct vec settings __scoped_vec = {};
	const char *text;

	for (char **variable = environ; *variable; variable++) {
		if (starts_with_any(*variable, starts))
			vec_add(&settings, *variable);
	}
	vec_sort_texts(&settings);
	vec_for_each(text, &settings)
		put_record(out, "environment", text);
}

/* Write the kernel, the compiler and those settings that apply to the runtime too. */
void kbuild_describe(const struct kbuild *kb, FILE *out)
{
	static const char *const heeded[] = {
		"AFLAGS_", "CCC_OVERRIDE_OPTIONS=", "CFLAGS_", "CONFIG_", "CPATH=",
		"CROSS_COMPILE=", "C_INCLUDE_PATH=", "EXTRA_", "KAFLAGS=", "KBUILD_", "KCFLAGS=",
		"KCPPFLAGS=", "LDFLAGS_", "LLVM", NULL
	};
	const char *text;

	fprintf(out, "%s\n%s\n", kb->kernel.dir, kb->clang.banner);
	vec_for_each(text, &kb->tool_args) {
		if (!after(text, "V="))
			put_record(out, "argument", text);
	}
	put_environment(out, heeded);
}

/* Have each make read @name, one of the scripts in @dir, before all else. */
static void use_glue(const char *dir, const char *name)
{
	setenv("MAKEFILES", name ? path_of("%s/scripts/%s", dir, name) : "", 1);
	setenv("KERNCOV_DIR", dir, 1);
}

/* Put the runtime's source and the glue in @runtime. */
int kbuild_prepare(struct kbuild *kb, const char *work, const char *runtime)
{
	kb->work = arena_text(&kb->arena, work);
	kb->runtime = arena_text(&kb->arena, runtime);
	if (check_path(work, "name another work folder with -w") ||
	    install_runtime(runtime, &kb->runtime_files))
		return -1;
	unlink(path_of("%s/outside", runtime));

	/* A make that started this tool must not steer Kbuild's. */
	unsetenv("MAKEFLAGS");
	unsetenv("MAKELEVEL");
	unsetenv("KBUILD_OUTPUT");
	unsetenv("KBUILD_EXTMOD_OUTPUT");
	/* ccache would make the objects' paths relative. */
	setenv("CCACHE_BASEDIR", "", 1);
	use_glue(runtime, GLUE);
	setenv("KERNCOV_KDIR", kb->kernel.dir, 1);
	setenv("KERNCOV_FOREIGN", kb->foreign ? path_of("%d", kb->clang.version) : "", 1);
	return 0;
}

/* Return the exit code, or -1. */
static int call_make(const struct kbuild *kb, struct build_log *log, const struct vec *args)
{
	const char *jobs = path_of("-j%d", nr_cpus());
	struct vec argv __scoped_vec = {};

	vec_add_all(&argv, "make", "--no-print-directory", jobs, "-C", kb->kernel.dir);
	vec_add_list(&argv, (const char *const *)kb->tool_args.at);
	vec_add_list(&argv, (const char *const *)args->at);
	return log_run(log, &argv);
}

/* Run one @step in @dir. */
static int run_make(const struct kbuild *kb, const char *step, const char *dir,
		    const struct vec *args)
{
	struct build_log log = { dir, dir };
	int code;

	setenv("KERNCOV_STEP", step, 1);
	code = call_make(kb, &log, args);
	return code > 0 ? log_fail(&log, kb->clang.command, &kb->kernel) : code;
}

/* Build kerncov.ko in @dir, which has a copy of the runtime's source and the glue. */
int kbuild_runtime(const struct kbuild *kb, const char *dir)
{
	char *release __scoped = kernel_release(&kb->kernel);
	const char *folder = path_of("M=%s", dir);
	struct vec args __scoped_vec = {};
	int result;

	if (!release)
		return -1;
	notice("building kerncov.ko for %s with %s", release, kb->clang.command);
	vec_add_all(&args, "-s", folder, "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules");
	use_glue(dir, kb->foreign ? "Makefile.foreign" : NULL);
	result = run_make(kb, "runtime", dir, &args);
	use_glue(kb->runtime, GLUE);
	return result;
}

/* Have debug information, notes and __FILE__ say the first @len bytes of @to in place of @from. */
static void put_prefix_map(FILE *out, const char *from, const char *to, int len)
{
	char *move __scoped = format("%s=%.*s", from, len, to);
	char *quoted __scoped = xcalloc(2 * strlen(move) + 1, 1);

	for (size_t i = 0; move[i]; i++) {
		quoted[2 * i] = '\\';
		quoted[2 * i + 1] = move[i];
	}
	fprintf(out, "-fdebug-prefix-map=%s -fmacro-prefix-map=%s\n", quoted, quoted);
}

/*
 * Nothing that is compiled may name the private folder. In a response file, the
 * paths pass through neither make nor the shell.
 */
static int write_module_flags(const struct kbuild *kb, const char *copy, const char *source)
{
	const int root = (int)(strlen(copy) - strlen(source));
	struct blob flags;
	FILE *out = blob_open(&flags);
	int result;

	put_prefix_map(out, kb->runtime, path_of("%s/runtime", kb->work), PATH_MAX);
	/* Each folder on the way, for the neighbours. The last and longest that fits is used. */
	for (int len = 1; len <= (int)strlen(source); len++) {
		if (source[len - 1] == '/' || !source[len])
			put_prefix_map(out, path_of("%.*s", root + len, copy), source, len);
	}
	/* A coverage mapping gets the copy's name below its root, which has no odd bytes. */
	fprintf(out, "-fcoverage-prefix-map=%.*s/=/\n", root, copy);
	blob_close(out);
	result = write_file(path_of("%s/module.flags", kb->runtime), flags.data, flags.size);
	free(flags.data);
	return result;
}

/* Set the glue up for @copy, which is of the folder @source. */
int kbuild_start_module(const struct kbuild *kb, const char *copy, const char *source,
			bool loadable)
{
	setenv("KERNCOV_STEP", "module", 1);
	setenv("KERNCOV_WORK", kb->work, 1);
	setenv("KERNCOV_ALL", "y", 1);
	setenv("KERNCOV_LOADABLE", loadable ? "y" : "", 1);
	return write_module_flags(kb, copy, source);
}

/* Build the copy that @log is for. Return the exit code, or -1. */
int kbuild_module(const struct kbuild *kb, struct build_log *log)
{
	const char *folder = path_of("M=%s", log->dir);
	struct vec args __scoped_vec = {};

	vec_add_all(&args, folder, "modules");
	vec_add_list(&args, (const char *const *)kb->user_args.at);
	return call_make(kb, log, &args);
}

/* The folder outside the copy that Kbuild has stopped short of, or NULL. The caller frees it. */
char *kbuild_take_outside(const struct kbuild *kb)
{
	const char *request = path_of("%s/outside", kb->runtime);
	char *line = try_read_text(request);

	unlink(request);
	if (line && *line)
		line[strlen(line) - 1] = '\0';
	return line;
}

/* With @all, consider every file; otherwise the configuration and the Makefiles choose. */
int kbuild_tree(const struct kbuild *kb, bool all)
{
	setenv("KERNCOV_ALL", all ? "y" : "", 1);
	return run_make(kb, "tree", kb->kernel.dir, &kb->user_args);
}

/* Install a tree's modules below @root, for modprobe. */
int kbuild_install_modules(const struct kbuild *kb, const char *root)
{
	char *depmod __scoped = need_program("depmod", "kmod");
	struct vec args __scoped_items = {};

	if (!depmod)
		return -1;
	vec_add_all(&args, format("INSTALL_MOD_PATH=%s", root), format("DEPMOD=%s", depmod));
	add_words(&args, "-s modules_install");
	return run_make(kb, "tree", kb->kernel.dir, &args);
}
