// SPDX-License-Identifier: GPL-2.0
/* Getting from a module folder to its modules: by --command, by dkms.conf, or by Kbuild alone. */
#include "build/aside.h"
#include "build/command.h"
#include "build/compile.h"
#include "build/harvest.h"
#include "build/mirror.h"
#include "build/reuse.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/temp.h"
#include "lib/text.h"

/* An attempt has failed, and has changed the plan for another. */
#define AGAIN	1

struct plan {
	struct builder *builder;
	const char *copy;
	bool dkms;
	bool clean;
	struct vec mirrored;	/* the neighbours that have been given a folder of their own */
};

static bool has_file(const struct build_request *req, const char *name)
{
	return is_file(path_of("%s/%s", req->source, name));
}

static bool has_kbuild(const struct build_request *req)
{
	return has_file(req, "Makefile") || has_file(req, "Kbuild");
}

static bool uses_dkms(const struct build_request *req)
{
	return !req->command && !req->no_dkms && has_file(req, "dkms.conf");
}

/* Refuse a folder that there is no way to build. */
int compile_check(const struct build_request *req)
{
	if (!is_dir(req->source))
		return fail("%s is not a folder; name a module's folder or a kernel tree",
			    req->source);
	if (req->command || uses_dkms(req) || has_kbuild(req))
		return 0;
	return fail("%s has no Makefile or Kbuild; name a module's folder or a kernel tree, or give the build as --command",
		    req->source);
}

/*
 * Kbuild stops rather than write through a link, as for "foo-y += ../lib/bar.o".
 * Return AGAIN if it has done so, or else 0, or -1.
 */
static int make_room(struct plan *plan)
{
	char *outside __scoped = kbuild_take_outside(&plan->builder->kb);

	if (!outside)
		return 0;
	if (vec_has(&plan->mirrored, outside))
		return fail("the build would write to %s", outside);
	vec_add_new(&plan->mirrored, outside);
	return mirror_neighbour(outside, private_path(&plan->builder->private, "obj")) ?: AGAIN;
}

/* Return 0 and the exit code in @code, or -1, or AGAIN. A command may work only in a fresh copy. */
static int run_build(struct plan *plan, const struct command *command, struct build_log *log,
		     int *code)
{
	const struct kbuild *kb = &plan->builder->kb;
	int result;

	do {
		*log = (struct build_log){ log->dir, log->shown };
		*code = command->text ? command_run(command, kb, log) : kbuild_module(kb, log);
		result = *code < 0 ? -1 : make_room(plan);
	} while (result == AGAIN && !command->text);
	return result;
}

/* For a dkms.conf that leads nowhere, as a template may. */
static int give_up_dkms(struct plan *plan)
{
	const struct build_request *req = plan->builder->req;

	if (!has_kbuild(req))
		return fail("%s cannot be built as its dkms.conf says; give the build as --command",
			    req->source);
	notice("%s cannot be built as its dkms.conf says; trying Kbuild alone, as --no-dkms does",
	       req->source);
	plan->dkms = false;
	return AGAIN;
}

static bool lacks_a_module(const struct builder *builder, const struct vec *files)
{
	const char *file;

	vec_for_each(file, files) {
		if (!harvest_has(builder, file))
			return true;
	}
	return false;
}

/* A command such as "make; mv *.ko ." succeeds whatever make does, so look at what it has made. */
static int judge_command(struct plan *plan, struct command *command, const struct reuse *reuse,
			 const struct build_log *log, int code)
{
	struct builder *builder = plan->builder;
	char *dirs __scoped = command_kbuild_dirs(&builder->kb);
	const char *clang = builder->kb.clang.command, *name;
	char *names = command->modules;

	if (!code && harvest(builder, plan->copy))
		return -1;
	if (reuse->reused && !log->code_failed &&
	    (!builder->binaries.len || lacks_a_module(builder, &reuse->modules))) {
		notice("that did not work on top of the last build; starting again, as --clean does");
		plan->clean = true;
		return AGAIN;
	}
	if (plan->dkms && !dirs && !builder->binaries.len && !log->script_failed)
		return give_up_dkms(plan);
	if (code || (log->make_failed && !builder->binaries.len))
		return log_fail(log, clang, &builder->kb.kernel);
	if (!builder->binaries.len)
		return fail(dirs ? "the build of %s left no module in its copy" :
				   "the build of %s never called Kbuild with the 'make' in PATH",
			    log->shown);

	while ((name = strsep(&names, "\n"))) {
		if (!*name || harvest_has(builder, name))
			continue;
		notice("dkms.conf names the module %s, which was not made", name);
		if (log->make_failed)
			return log_fail(log, clang, &builder->kb.kernel);
	}
	/* With nothing to say which modules are wanted, one may be missing. */
	if (!command->modules && log->make_failed)
		notice("a make has failed, but the command went on; only the modules below were made");
	return 0;
}

static int judge_kbuild(const struct plan *plan, const struct build_log *log, int code)
{
	struct builder *builder = plan->builder;

	if (code)
		return log_fail(log, builder->kb.clang.command, &builder->kb.kernel);
	if (builder_read_modules(builder, plan->copy, work_path(&builder->work, "obj")))
		return -1;
	if (builder->binaries.len)
		return 0;
	return fail("%s built no module; if its obj-m depends on an option, give that after '--', as in CONFIG_FOO=m, or give its own build as --command",
		    log->shown);
}

/* Build in a fresh copy. Return 0, -1 or AGAIN. */
static int attempt(struct plan *plan)
{
	struct builder *builder = plan->builder;
	const struct build_request *req = builder->req;
	struct command command __scoped_command = { xstrdup(req->command) };
	struct build_log log = { plan->copy, req->source };
	struct reuse reuse __scoped_reuse = {};
	const char *copy = plan->copy;
	int code, result;

	if (mirror_module(req->source, private_path(&builder->private, "obj")) ||
	    aside_lend_symbols(&builder->private, &builder->work, req->source, copy))
		return -1;
	code = plan->dkms ? command_from_dkms(&command, &builder->kb, &log) : 0;
	if (code)
		return code < 0 ? -1 : give_up_dkms(plan);

	reuse_look(&reuse, builder, copy, command.text);
	if (!plan->clean && reuse_products(&reuse, builder, copy, command.text))
		return -1;
	result = run_build(plan, &command, &log, &code);
	if (result)
		return result;
	/* After a mistake in the code, what did compile is worth keeping. */
	if ((!code || log.code_failed) && reuse_save(&reuse, builder, copy))
		return -1;
	return command.text ? judge_command(plan, &command, &reuse, &log, code) :
			      judge_kbuild(plan, &log, code);
}

/* Make @copy, whose place is free, build it, and read the modules. */
int compile_module(struct builder *builder, const char *copy)
{
	const struct build_request *req = builder->req;
	struct plan plan = { builder, copy, uses_dkms(req), req->clean };
	int result;

	if ((req->command || plan.dkms) && command_prepare(&builder->kb, req->source))
		return -1;
	for (result = attempt(&plan); result == AGAIN;) {
		binaries_free(&builder->binaries);
		result = remove_tree(copy) ?: attempt(&plan);
	}
	vec_free(&plan.mirrored);
	return result;
}
