// SPDX-License-Identifier: GPL-2.0
/* kerncov build: compile a module folder or a kernel tree with coverage. */
#include <sys/utsname.h>

#include "builtin/builtin.h"
#include "build/kbuild.h"
#include "build/mirror.h"
#include "build/survey.h"
#include "work/work.h"
#include "lib/legacy.h"

#define PROFDATA_MAGIC	"\377lprofi\201"

static const char help[] =
"usage: kerncov build [OPTION...] SRC [-- MAKE-ARGS]\n"
"\n"
"Build SRC with coverage. SRC is a module's folder, which is copied and left as\n"
"it is, or a configured kernel tree, which is built in place.\n"
"\n"
"  -w, --work DIR   the work folder (default: " DEFAULT_WORK ")\n"
"      --kdir DIR   the kernel to build a module for (default: the running one)\n"
"      --mode MODE  gcov (default): lines and branches; source: regions too;\n"
"                   mcdc: MC/DC too; pgo: a profile for the optimiser\n"
"      --continuous with any mode but gcov: count in RAM that outlives a reboot;\n"
"                   this implies --atomic\n"
"      --atomic     count exactly when several CPUs run the same code\n"
"      --only GLOB  measure only these source files or folders; may be repeated\n"
"      --skip GLOB  do not measure these; may be repeated\n"
"      --profile-use FILE\n"
"                   measure nothing, and optimise with this profile\n"
"\n"
"MAKE-ARGS go to Kbuild. 'LLVM=-19' there chooses a clang.\n";

struct request {
	const char *work;
	const char *kdir;
	const char *source;
	const struct mode *mode;
	const char *profile;	/* to optimise with */
	bool atomic;
	bool continuous;
	struct vec only;
	struct vec skip;
	struct vec make_args;
};

static void parse(struct request *req, int argc, char **argv)
{
	static const struct option options[] = {
		{ "work", required_argument, NULL, 'w' },
		{ "kdir", required_argument, NULL, 'k' },
		{ "mode", required_argument, NULL, 'm' },
		{ "atomic", no_argument, NULL, 'a' },
		{ "continuous", no_argument, NULL, 'c' },
		{ "only", required_argument, NULL, 'o' },
		{ "skip", required_argument, NULL, 's' },
		{ "profile-use", required_argument, NULL, 'p' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	int option;

	while ((option = next_option(argc, argv, "-:hw:", options, help)) != -1) {
		switch (option) {
		case 'w':
			req->work = optarg;
			break;
		case 'k':
			req->kdir = optarg;
			break;
		case 'm':
			req->mode = find_mode(optarg);
			if (!req->mode)
				usage_error("unknown mode %s; give gcov, source, mcdc or pgo",
					    escape(optarg));
			break;
		case 'p':
			req->profile = path_absolute(optarg);
			if (!after(must_read(optarg).data, PROFDATA_MAGIC))
				errx(1, "%s is not an indexed profile; 'kerncov report --profdata' makes one",
				     escape(optarg));
			break;
		case 'a':
			req->atomic = true;
			break;
		case 'c':
			/* The runtime subtracts in place, which a plain increment could undo. */
			req->continuous = true;
			req->atomic = true;
			break;
		case 'o':
		case 's':
			vec_add(option == 'o' ? &req->only : &req->skip, optarg);
			break;
		default:
			if (req->source)
				usage_error("%s: give one SRC, and make's arguments after '--'",
					    escape(optarg));
			req->source = optarg;
		}
	}
	if (!req->source)
		usage_error("name the folder to build");
	if (req->profile && (req->mode || req->atomic || req->continuous))
		usage_error("--profile-use measures nothing, so it takes no --mode, --atomic or --continuous");
	req->source = path_absolute(req->source);
	vec_add_list(&req->make_args, (const char *const *)argv + optind);
}

/* Without --mode, a @tree's configuration chooses. */
static void settle_mode(struct request *req, const struct kernel *tree)
{
	const char *name = "gcov";

	if (tree && !config_is_set(&tree->config, "GCOV_KERNEL") &&
	    config_is_set(&tree->config, "LLVM_COV_KERNEL"))
		name = config_is_set(&tree->config, "LLVM_COV_KERNEL_MCDC") ? "mcdc" : "source";
	req->mode = req->mode ?: find_mode(name);
	if (req->continuous && !req->mode->raw)
		usage_error("--continuous needs --mode source, mcdc or pgo; gcov's counts reach the region without it, at a panic or a reboot");
}

/* Tell Makefile.kerncov what to measure. Kbuild names source files from @root. */
static void export_choice(const struct request *req, const struct kbuild *kb, const char *root)
{
	static const char limit[] = "LLVM_COV_KERNEL_MCDC_MAX_CONDITIONS";
	const char *conditions = make_value(&req->make_args, format("CONFIG_%s", limit)) ?:
				 config_value(&kb->kernel.config, limit);
	struct vec flags = {};

	if (req->profile) {
		/* Its own name may not survive make and the shell. */
		char *copy = format("%s/use.profdata", kb->runtime);

		copy_file(req->profile, copy);
		vec_add(&flags, profile_use_flags(copy));
	} else {
		vec_add(&flags, mode_flags(req->mode, kb->clang, conditions));
	}
	if (req->continuous)
		vec_add(&flags, continuous_flags(req->mode, kb->clang));
	setenv("KERNCOV_CONTINUOUS", req->continuous ? "y" : "", 1);
	setenv("KERNCOV_RAW",
	       req->mode->raw ? format("%#llx", mode_raw_version(req->mode, kb->clang)) : "", 1);
	if (req->atomic)
		vec_add(&flags, "-fprofile-update=atomic");
	/* The kernel has no libgcc to provide out-of-line atomics. */
	if (req->atomic && config_is_set(&kb->kernel.config, "ARM64"))
		vec_add(&flags, "-mno-outline-atomics");
	setenv("KERNCOV_FLAGS", vec_join(&flags, " "), 1);
	setenv("KERNCOV_SELECT", req->only.len || req->skip.len ? "y" : "", 1);
	setenv("KERNCOV_ONLY", vec_join(&req->only, "\n"), 1);
	setenv("KERNCOV_SKIP", vec_join(&req->skip, "\n"), 1);
	setenv("KERNCOV_ROOT", root, 1);
	write_file(format("%s/matched", kb->runtime), "\n", 1);
}

/* select.sh has listed each glob that matched. */
static void check_choice(const struct request *req, const struct kbuild *kb)
{
	const char *matched = must_read(format("%s/matched", kb->runtime)).data, *glob;
	struct vec globs = {};

	vec_add_list(&globs, (const char *const *)req->only.at);
	vec_add_list(&globs, (const char *const *)req->skip.at);
	vec_for_each(glob, &globs) {
		if (!strstr(matched, format("\n%s\n", glob)))
			warnx("'%s' matches no .c file that is compiled and may be measured",
			      escape(glob));
	}
}

/* Read the modules that Kbuild made in @dir, with units compiled below @object_dir. */
static void read_modules(struct vec *binaries, const char *dir, const char *object_dir)
{
	struct blob order;
	char *line;

	if (try_read_file(format("%s/modules.order", dir), &order))
		return;
	while ((line = strsep(&order.data, "\n")) && *line) {
		char *path = path_suffix(*line == '/' ? line : format("%s/%s", dir, line), ".ko");

		vec_add(binaries, binary_read(path, object_dir));
	}
}

static size_t count_units(const struct vec *binaries)
{
	const struct binary *binary;
	size_t units = 0;

	vec_for_each(binary, binaries)
		units += binary->nr_measured;
	return units;
}

/* Make @binaries the latest. A module folder's, copied to @copy, count even without units. */
static void record(struct work *work, const struct kbuild *kb, const struct request *req,
		   const char *source, const struct vec *binaries, const char *copy)
{
	const struct binary *binary;

	work_retire(work, kb->kernel.dir, source);
	work->release = kernel_release(&kb->kernel);
	copy_file(format("%s/.config", kb->kernel.dir), work_path(work, "kernel/config"));

	vec_for_each(binary, binaries) {
		struct build *build = xcalloc(1, sizeof(*build));

		if (!copy && !binary->nr_measured)
			continue;
		build->source = source;
		build->mode = req->mode;
		build->alias = copy ? path_below(copy, work_path(work, "obj")) : source;
		build->clang = llvm_major(kb->clang.version);
		vec_add_all(&build->kernel_dirs, kb->kernel.dir, kb->kernel.source);
		work_add(work, build, binary, copy);
		printf("%s: %s, build ID %s\n",
		       ends_with(build->file, ".ko") ?
		       format("%s/modules/%s", work->dir, build->file) : binary->path,
		       req->profile ? "optimised" :
		       format("%zu file%s measured", binary->nr_measured,
			      binary->nr_measured == 1 ? "" : "s"), binary->id);
	}
	work_save(work);
}

/* The running kernel, or without its headers, the one that the work folder is for. */
static const char *default_kernel(const char *work_dir)
{
	struct utsname uts;
	struct work work;
	char *dir;

	uname(&uts);
	dir = format("/lib/modules/%s/build", uts.release);
	if (!is_dir(dir) && work_open(&work, work_dir) && work.kdir)
		return work.kdir;
	if (!is_dir(dir))
		errx(1, "%s is missing; install the package linux-headers-%s, or name a kernel with --kdir",
		     dir, uts.release);
	return dir;
}

/* Whether modules for this kernel need kerncov.ko. Exits if they cannot be measured at all. */
static bool needs_runtime(const struct kernel *kernel, const struct mode *mode)
{
	static const char *const needed[] = { "MODULES", "DEBUG_FS", "KALLSYMS" };
	bool has_gcov = !mode->raw && config_is_set(&kernel->config, "GCOV_KERNEL");

	if (mode->raw && config_is_set(&kernel->config, "LTO_CLANG"))
		errx(1, "%s has CONFIG_LTO_CLANG, with which only --mode gcov works",
		     escape(kernel->dir));
	if (has_gcov && !config_clang_version(&kernel->config))
		errx(1, "%s has GCC's gcov runtime, which clang's code cannot use; build it with clang, or without CONFIG_GCOV_KERNEL",
		     escape(kernel->dir));
	for (size_t i = 0; i < (has_gcov ? 1 : ARRAY_SIZE(needed)); i++) {
		if (!config_is_set(&kernel->config, needed[i]))
			errx(1, "%s lacks CONFIG_%s; enable it and build that kernel again",
			     escape(kernel->dir), needed[i]);
	}
	return !has_gcov && !config_is_set(&kernel->config, "KERNCOV");
}

static void build_module(struct request *req)
{
	struct vec binaries = {}, copied = {};
	char *objects, *copy, *outside;
	struct kbuild kb;
	struct work work;
	bool loadable;

	if (!is_file(format("%s/Makefile", req->source)) &&
	    !is_file(format("%s/Kbuild", req->source)))
		errx(1, "%s has no Makefile or Kbuild; name a module's folder or a kernel tree",
		     escape(req->source));
	settle_mode(req, NULL);
	kbuild_init(&kb, req->kdir ?: default_kernel(req->work), &req->make_args);
	loadable = needs_runtime(&kb.kernel, req->mode);
	kernel_release(&kb.kernel);
	work_create(&work, req->work);
	kbuild_prepare(&kb, work_path(&work, "runtime"));

	objects = work_path(&work, "obj");
	copy = mirror_module(req->source, objects);
	export_choice(req, &kb, copy);
	if (loadable)
		kbuild_runtime(&kb);
	/* Kbuild stops rather than write through a link, as for "foo-y += ../lib/bar.o". */
	while ((outside = kbuild_module(&kb, copy, req->source, loadable && !req->profile))) {
		if (vec_has(&copied, outside))
			errx(1, "the build would write to %s", escape(outside));
		vec_add(&copied, outside);
		mirror_neighbour(outside, objects);
	}
	check_choice(req, &kb);

	read_modules(&binaries, copy, objects);
	if (!binaries.len)
		errx(1, "%s built no module; if its obj-m depends on an option, give that after '--', as in CONFIG_FOO=m",
		     escape(req->source));
	for (size_t i = 0; req->mode->raw && i < binaries.len; i++)
		survey(binaries.at[i], copy, req->source);
	if (!req->profile && !count_units(&binaries))
		errx(1, "no file of %s was measured; check --only, --skip and GCOV_PROFILE",
		     escape(req->source));
	record(&work, &kb, req, req->source, &binaries, copy);
	if (loadable)
		copy_file(format("%s/kerncov.ko", kb.runtime),
			  work_path(&work, "modules/kerncov.ko"));
	else
		unlink(work_path(&work, "modules/kerncov.ko"));
}

static void check_tree(const struct kernel *tree, const struct mode *mode)
{
	bool installed = is_dir(format("%s/kernel/kerncov", tree->source));
	const char *option = mode->raw ? "LLVM_COV_KERNEL" : "GCOV_KERNEL";

	if (mode->raw && !installed)
		errx(1, "--mode %s needs kerncov's runtime; run 'kerncov install-tree %s', and enable CONFIG_%s",
		     mode->name, escape(tree->source), option);
	if (!config_is_set(&tree->config, option))
		errx(1, "%s lacks CONFIG_%s; enable it and CONFIG_DEBUG_FS", escape(tree->dir),
		     option);
	if (!installed)
		warnx("this tree will use the kernel's own runtime; 'kerncov install-tree' adds kerncov's");
}

static void build_tree(struct request *req)
{
	const char *dir = make_value(&req->make_args, "O") ?: getenv("KBUILD_OUTPUT") ?: ".";
	struct vec binaries = {};
	const char *image;
	struct kbuild kb;
	struct work work;

	if (req->kdir)
		usage_error("--kdir is for modules, and %s is a kernel tree", escape(req->source));
	kbuild_init(&kb, *dir == '/' ? dir : path_clean(format("%s/%s", req->source, dir)),
		    &req->make_args);
	dir = kb.kernel.dir;
	/* Kbuild would rewrite the configuration to suit another compiler. */
	if (kb.foreign)
		errx(1, "%s is configured for another compiler than %s; run 'make LLVM=-%d olddefconfig' there",
		     escape(dir), kb.clang.command, llvm_major(kb.clang.version));
	settle_mode(req, &kb.kernel);
	if (!req->profile)
		check_tree(&kb.kernel, req->mode);
	work_create(&work, req->work);
	kbuild_prepare(&kb, work_path(&work, "runtime"));

	export_choice(req, &kb, kb.kernel.source);
	kbuild_tree(&kb, req->only.len || req->skip.len || req->profile);
	check_choice(req, &kb);

	vec_add(&binaries, binary_read(format("%s/vmlinux", dir), dir));
	if (config_is_set(&kb.kernel.config, "MODULES"))
		read_modules(&binaries, dir, dir);
	for (size_t i = 0; req->mode->raw && i < binaries.len; i++)
		survey(binaries.at[i], dir, dir);
	if (!req->profile && !count_units(&binaries))
		errx(1, "no file of %s was measured; choose some with --only, or enable CONFIG_%s_PROFILE_ALL",
		     escape(dir), req->mode->raw ? "LLVM_COV" : "GCOV");

	/* The tree may be rebuilt, and "run" needs the kernel that these notes describe. */
	remove_tree(work_path(&work, "kernel"));
	record(&work, &kb, req, kb.kernel.source, &binaries, NULL);
	unlink(work_path(&work, "modules/kerncov.ko"));
	image = format("%s/arch/x86/boot/bzImage", dir);
	if (is_file(image))
		copy_file(image, work_path(&work, "kernel/image"));
	if (binaries.len > 1)
		kbuild_install_modules(&kb, work_path(&work, "kernel"));
}

int cmd_build(int argc, char **argv)
{
	struct request req = { .work = DEFAULT_WORK };

	parse(&req, argc, argv);
	if (is_kernel_dir(req.source))
		build_tree(&req);
	else
		build_module(&req);
	return 0;
}
