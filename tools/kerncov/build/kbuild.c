// SPDX-License-Identifier: GPL-2.0
/* Calling Kbuild, with scripts/Makefile.kerncov as the glue. */
#include "build/kbuild.h"
#include "build/mirror.h"
#include "lib/legacy.h"

#define MODPOST_LINES	4

/* The last value that @args give the variable @name, or NULL. */
const char *make_value(const struct vec *args, const char *name)
{
	const char *arg, *value = NULL;

	vec_for_each(arg, args)
		value = after(arg, format("%s=", name)) ?: value;
	return value && *value ? value : NULL;
}

/* Whether @arg chooses or checks the toolchain, and so applies to the runtime too. */
static bool is_tool_arg(const char *arg)
{
	static const char *const starts[] = {
		"LLVM=", "LLVM_IAS=", "CC=", "LD=", "ARCH=", "CROSS_COMPILE=", "V=",
		"CONFIG_KERNCOV_",
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		if (after(arg, starts[i]))
			return true;
	}
	return false;
}

static void check_path(const char *path, const char *cure)
{
	if (!kbuild_accepts(path))
		errx(1, "Kbuild cannot work in %s, whose name has a space or punctuation; %s",
		     escape(path), cure);
}

void kbuild_init(struct kbuild *kb, const char *kdir, const struct vec *make_args)
{
	const char *llvm = make_value(make_args, "LLVM") ?: getenv("LLVM"), *arg;
	const struct dict *config = &kb->kernel.config;

	*kb = (struct kbuild){};
	need_program("make", "make");
	kernel_open(&kb->kernel, kdir);
	check_path(kb->kernel.dir, "move it");
	if (llvm && !*llvm)
		llvm = NULL;
	kb->clang = choose_clang(&kb->kernel, llvm, make_value(make_args, "CC"));
	kb->foreign = kb->clang.version != config_clang_version(config);
	check_clang_fits(&kb->kernel, kb->clang);

	/* Keep to the linker that the kernel was built with. */
	if (!llvm && config_is_set(config, "LD_IS_LLD"))
		vec_add(&kb->tool_args, format("LLVM=%s", after(kb->clang.command, "clang-") ?
					       kb->clang.command + strlen("clang") : "1"));
	/* Debian's headers set CC after Kbuild has looked at LLVM. */
	vec_add(&kb->tool_args, format("CC=%s", kb->clang.command));
	if (config_is_set(config, "ARM64"))
		vec_add(&kb->tool_args, "ARCH=arm64");
	else if (config_is_set(config, "X86_64"))
		vec_add(&kb->tool_args, "ARCH=x86_64");
	else
		errx(1, "%s is not for x86-64 or arm64", escape(kb->kernel.dir));

	vec_for_each(arg, make_args) {
		/* The kernel's folder is the output folder already. */
		if (!after(arg, "O="))
			vec_add(is_tool_arg(arg) ? &kb->tool_args : &kb->user_args, arg);
	}
}

/* Put the runtime's source and the glue in @runtime. */
void kbuild_prepare(struct kbuild *kb, const char *runtime)
{
	struct vec files = {};

	check_path(runtime, "name another work folder with -w");
	kb->runtime = runtime;
	install_runtime(runtime, &files);
	unlink(format("%s/outside", runtime));

	/* A make that started this tool must not steer Kbuild's. */
	unsetenv("MAKEFLAGS");
	unsetenv("MAKELEVEL");
	unsetenv("KBUILD_OUTPUT");
	setenv("MAKEFILES", format("%s/scripts/Makefile.kerncov", runtime), 1);
	setenv("KERNCOV_DIR", runtime, 1);
	setenv("KERNCOV_KDIR", kb->kernel.dir, 1);
	setenv("KERNCOV_FOREIGN", kb->foreign ? format("%d", kb->clang.version) : "", 1);
	catch_signals();
}

/* Print @line with @to in place of each @from. */
static void print_replaced(const char *line, const char *from, const char *to)
{
	const char *found;

	while ((found = strstr(line, from))) {
		fprintf(stderr, "%.*s%s", (int)(found - line), line, to);
		line = found + strlen(from);
	}
	fputs(line, stderr);
}

/* modpost takes the coverage mapping, which is rightly not loaded, for a slip in assembly code. */
static bool is_mapping_complaint(const char *line)
{
	static int lines_left;
	static bool in_one;

	if (strstr(line, "(__llvm_cov") && strstr(line, "unexpected non-allocatable section"))
		lines_left = MODPOST_LINES;
	/* In older kernels a blank line follows. */
	in_one = lines_left ? lines_left-- : in_one && *line == '\n';
	return in_one;
}

/* Run one @step in @dir. Its messages say @shown for @dir, so that they lead to the real source. */
static void run_make(struct kbuild *kb, const char *step, const char *dir,
		     const char *shown, const struct vec *args)
{
	struct vec argv = {};
	char *line = NULL;
	size_t room = 0;
	FILE *pipe;
	pid_t pid;

	vec_add_all(&argv, "make", "--no-print-directory", format("-j%d", nr_cpus()), "-C",
		    kb->kernel.dir);
	vec_add_list(&argv, (const char *const *)kb->tool_args.at);
	vec_add_list(&argv, (const char *const *)args->at);
	setenv("KERNCOV_STEP", step, 1);
	setenv("PWD", dir, 1);

	pid = spawn(&argv, (struct spawn){ .dir = dir, .pipe = &pipe });
	while (getline(&line, &room, pipe) > 0) {
		if (!is_mapping_complaint(line))
			print_replaced(line, dir, shown);
	}
	free(line);
	fclose(pipe);
	if (wait_for(pid) && !is_file(format("%s/outside", kb->runtime)))
		errx(1, "the build of %s with %s failed; make's messages are above", escape(shown),
		     kb->clang.command);
}

void kbuild_runtime(struct kbuild *kb)
{
	struct vec args = {};

	warnx("building kerncov.ko for %s with %s", kernel_release(&kb->kernel), kb->clang.command);
	vec_add_all(&args, "-s", format("M=%s", kb->runtime), "modules");
	run_make(kb, "runtime", kb->runtime, kb->runtime, &args);
}

/* Build @copy, which is of the folder @source. Return NULL, or a folder to mirror first. */
char *kbuild_module(struct kbuild *kb, const char *copy, const char *source, bool loadable)
{
	char *request = format("%s/outside", kb->runtime);
	char *map = format("%s=%s", copy, source), *flags;
	char *quoted = xcalloc(2 * strlen(map) + 1, 1);
	struct vec args = {};
	struct blob outside;

	/* In a response file, the path passes through neither make nor the shell. */
	for (size_t i = 0; map[i]; i++) {
		quoted[2 * i] = '\\';
		quoted[2 * i + 1] = map[i];
	}
	/* A coverage mapping gets the copy's name, less the work folder: it has no odd bytes. */
	flags = format("-fdebug-prefix-map=%s -fmacro-prefix-map=%s -fcoverage-prefix-map=%s/obj/=/",
		       quoted, quoted, path_dir(kb->runtime));
	write_file(format("%s/module.flags", kb->runtime), flags, strlen(flags));

	setenv("KERNCOV_ALL", "y", 1);
	setenv("KERNCOV_LOADABLE", loadable ? "y" : "", 1);
	vec_add_all(&args, format("M=%s", copy), "modules");
	vec_add_list(&args, (const char *const *)kb->user_args.at);
	run_make(kb, "module", copy, source, &args);

	if (try_read_file(request, &outside))
		return NULL;
	unlink(request);
	return format("%.*s", (int)outside.size - 1, outside.data);
}

/* With @all, consider every file; otherwise the configuration and the Makefiles choose. */
void kbuild_tree(struct kbuild *kb, bool all)
{
	setenv("KERNCOV_ALL", all ? "y" : "", 1);
	run_make(kb, "tree", kb->kernel.dir, kb->kernel.dir, &kb->user_args);
}

/* Install a tree's modules below @root, for modprobe. */
void kbuild_install_modules(struct kbuild *kb, const char *root)
{
	char *dir = format("%s/lib/modules/%s", root, kernel_release(&kb->kernel));
	struct vec args = {};

	vec_add_all(&args, "-s", format("INSTALL_MOD_PATH=%s", root),
		    format("DEPMOD=%s", need_program("depmod", "kmod")), "modules_install");
	run_make(kb, "tree", kb->kernel.dir, kb->kernel.dir, &args);
	/* These links would lead whoever copies the work folder into the tree. */
	unlink(format("%s/build", dir));
	unlink(format("%s/source", dir));
}
