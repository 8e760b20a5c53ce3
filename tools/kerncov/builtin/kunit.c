// SPDX-License-Identifier: GPL-2.0
/* kerncov kunit: from a .kunitconfig to a report for each suite, by way of the other commands. */
#include <sys/stat.h>

#include "build/kunit.h"
#include "builtin/builtin.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/signal.h"
#include "lib/temp.h"
#include "lib/text.h"

#define THIS_TOOL	"/proc/self/exe"

static const struct usage usage = {
	.synopsis = "[OPTION...] TREE [-- MAKE-ARGS]",
	.about = "Add the runtime to the kernel source TREE, build the kernel that its .kunitconfig\n"
		 "describes, and run each KUnit suite. WORK/suites gets a table and an lcov file\n"
		 "for each suite, and HTML for all of them.\n",
	.notes = "MAKE-ARGS go to Kbuild. 'LLVM=-19' there chooses a clang.\n",
};

struct request {
	struct build_request build;
	const char *tree;
	struct vec kunitconfigs;
	struct vec run_args;
	struct arena arena;
};

static void request_free(struct request *req)
{
	vec_release(&req->build.only);
	vec_release(&req->build.skip);
	vec_release(&req->build.make_args);
	vec_release(&req->kunitconfigs);
	vec_release(&req->run_args);
	arena_free(&req->arena);
}

static void parse(struct request *req, int argc, char **argv)
{
	const char *mode = "gcov", *suites = NULL, *timeout = NULL, *junit = NULL, *text;
	struct vec expected __scoped_vec = {};
	const struct command_option options[] = {
		OPT_TEXT('w', "work", "DIR", &req->build.work,
			 "the work folder (default: " DEFAULT_WORK ")"),
		OPT_LIST(0, "kunitconfig", "PATH", &req->kunitconfigs,
			 "the file or its folder (default: TREE or TREE/.kunit); may be repeated"),
		OPT_TEXT(0, "build-dir", "DIR", &req->build.source,
			 "where to build the kernel (default: TREE/.kerncov)"),
		OPT_TEXT(0, "mode", "MODE", &mode, "gcov (default), source or mcdc"),
		OPT_LIST(0, "only", "GLOB", &req->build.only,
			 "measure only these source files or folders; may be repeated"),
		OPT_LIST(0, "skip", "GLOB", &req->build.skip,
			 "do not measure these; may be repeated"),
		OPT_TEXT(0, "suites", "GLOB", &suites, "run only these suites"),
		OPT_TEXT(0, "timeout", "SECONDS", &timeout, "as for 'kerncov run'"),
		OPT_TEXT(0, "junit", "FILE", &junit, "likewise"),
		OPT_LIST(0, "expect", "TEXT", &expected, "likewise"),
		{}
	};

	req->tree = parse_folder(argc, argv, &usage, options, &req->build.make_args);
	req->build.mode = find_mode(mode);
	if (!req->build.mode || (req->build.mode->raw && !req->build.mode->mapped))
		usage_error("--mode takes gcov, source or mcdc, not %s", mode);
	if (suites)
		vec_add(&req->run_args,
			arena_format(&req->arena, "--append=kunit.filter_glob=\"%s\"", suites));
	if (timeout)
		vec_add_all(&req->run_args, "--timeout", timeout);
	if (junit)
		vec_add_all(&req->run_args, "--junit", junit);
	vec_for_each(text, &expected)
		vec_add_all(&req->run_args, "--expect", text);
}

/* Run this tool's @command with @args, and its output in the file @out. Return its status or -1. */
static int call(const struct request *req, const char *command, const struct vec *args,
		const char *out)
{
	struct vec argv __scoped_vec = {};
	pid_t pid;

	vec_add_all(&argv, THIS_TOOL, command, "-w", req->build.work);
	vec_add_list(&argv, (const char *const *)args->at);
	pid = spawn(&argv, (struct spawn){ .out = out });
	return pid < 0 ? -1 : wait_for(pid);
}

static int build(const struct request *req)
{
	struct vec args __scoped_vec = {};
	const char *glob;

	vec_add_all(&args, "--mode", req->build.mode->name, req->build.source);
	vec_for_each(glob, &req->build.only)
		vec_add_all(&args, "--only", glob);
	vec_for_each(glob, &req->build.skip)
		vec_add_all(&args, "--skip", glob);
	vec_add(&args, "--");
	vec_add_list(&args, (const char *const *)req->build.make_args.at);
	return call(req, "build", &args, NULL);
}

static int report_suite(const struct request *req, const char *capture, const char *folder)
{
	char *table __scoped = path_suffix(path_of("%s/%s", folder, path_base(capture)), ".txt");
	char *lcov __scoped = path_suffix(table, ".info");
	struct vec args __scoped_vec = {};

	vec_add_all(&args, "--all", "--lcov", lcov, "--", capture);
	return call(req, "report", &args, table);
}

static int report_suites(const struct request *req, const char *captures, const char *folder)
{
	const char *html = path_of("%s/html", folder), *name;
	struct vec names __scoped_items = {}, args __scoped_vec = {};
	int status = 0;

	if (try_list_dir(captures, &names))
		return fail_errno("cannot read %s", captures);
	if (remove_tree(folder) || make_dirs(folder))
		return -1;
	vec_for_each(name, &names) {
		const char *capture = path_of("%s/%s", captures, name);

		if (ends_with(name, ".tar") && !interrupted)
			status = report_suite(req, capture, folder) ?: status;
	}
	notice("each suite's table and lcov file are in %s", folder);
	vec_add_all(&args, "--html", html, "--", captures);
	return call(req, "report", &args, NULL) ?: status;
}

static ino_t identity(const char *path)
{
	struct stat info;

	return stat(path, &info) ? 0 : info.st_ino;
}

/* kunit.py works in the tree, so it needs whole paths. */
static int configure(struct request *req)
{
	char *tree __scoped = path_absolute(req->tree);
	char *here __scoped = tree ? path_absolute(".") : NULL;
	const char *named = req->build.source;

	if (!here)
		return -1;
	if (!named)
		req->build.source = arena_format(&req->arena, "%s/.kerncov", tree);
	else if (*named != '/')
		req->build.source = arena_format(&req->arena, "%s/%s", here, named);
	return kunit_configure(&req->build, tree, &req->kunitconfigs);
}

int cmd_kunit(int argc, char **argv)
{
	struct request req __cleanup(request_free) = { .build.work = DEFAULT_WORK };
	const char *captures;
	ino_t before;
	int status;

	parse(&req, argc, argv);
	captures = path_of("%s/tests", req.build.work);
	status = configure(&req) ?: build(&req);
	if (status)
		return status;

	/* A suite that fails still has its report, but an earlier run's captures must get none. */
	before = identity(captures);
	vec_add(&req.run_args, "--kunit");
	status = call(&req, "run", &req.run_args, NULL);
	if (interrupted || identity(captures) == before)
		return status;
	return report_suites(&req, captures, path_of("%s/suites", req.build.work)) ?: status;
}
