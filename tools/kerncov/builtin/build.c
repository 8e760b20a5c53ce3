// SPDX-License-Identifier: GPL-2.0
/* kerncov build: compile a module folder or a kernel tree with coverage. */
#include "build/request.h"
#include "builtin/builtin.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "work/kernel.h"

#define PROFDATA_MAGIC	"\377lprofi\201"

static const struct usage usage = {
	.synopsis = "[OPTION...] SRC [-- MAKE-ARGS]",
	.about = "Build SRC with coverage. SRC is a module's folder, which is copied and left as\n"
		 "it is, or a configured kernel tree, which is built in place.\n",
	.notes = "MAKE-ARGS go to Kbuild. 'LLVM=-19' there chooses a clang.\n",
};

static void parse(struct build_request *req, int argc, char **argv)
{
	const char *mode = NULL;
	const struct command_option options[] = {
		OPT_TEXT('w', "work", "DIR", &req->work,
			 "the work folder (default: " DEFAULT_WORK ")"),
		OPT_TEXT(0, "kdir", "DIR", &req->kdir,
			 "the kernel to build a module for (default: the running one)"),
		OPT_TEXT(0, "command", "CMD", &req->command,
			 "build a module with this shell command, such as './configure && make'; "
			 "by default dkms.conf is followed, or else Kbuild is called"),
		OPT_FLAG(0, "no-dkms", &req->no_dkms, "call Kbuild though there is a dkms.conf"),
		OPT_FLAG(0, "clean", &req->clean, "compile all of a module's files again"),
		OPT_TEXT(0, "mode", "gcov|source|mcdc|pgo", &mode,
			 "gcov (default): every measure; source: a raw profile too; "
			 "mcdc: one with clang's own MC/DC; pgo: a profile for the optimiser"),
		OPT_FLAG(0, "continuous", &req->continuous,
			 "count in RAM that outlives a reboot; this implies --atomic"),
		OPT_FLAG(0, "atomic", &req->atomic,
			 "keep one copy of the counters, and not one for each CPU; "
			 "that takes less memory, but is slower"),
		OPT_FLAG(0, "inexact", &req->inexact,
			 "use clang's own counters, which derive most counts"),
		OPT_FLAG(0, "faults", &req->faults,
			 "give each call that can fail a switch, for 'kerncov run --faults'"),
		OPT_LIST(0, "catalogue", "FILE", &req->catalogues,
			 "with --faults, more functions that can fail; may be repeated"),
		OPT_LIST(0, "only", "GLOB", &req->only,
			 "measure only these source files or folders; may be repeated"),
		OPT_LIST(0, "skip", "GLOB", &req->skip, "do not measure these; may be repeated"),
		OPT_TEXT(0, "profile-use", "FILE", &req->profile,
			 "measure nothing, and optimise with this profile"),
		OPT_TEXT(0, "sign-key", "FILE", &req->sign_key,
			 "sign the modules with this private key; "
			 "$KBUILD_SIGN_PIN is its passphrase"),
		OPT_TEXT(0, "sign-cert", "FILE", &req->sign_cert,
			 "the key's certificate (default: in the key's file)"),
		{}
	};

	req->source = parse_folder(argc, argv, &usage, options, &req->make_args);
	req->mode = mode ? find_mode(mode) : NULL;
	if (mode && !req->mode)
		usage_error("unknown mode %s; give gcov, source, mcdc or pgo", mode);
	if (req->profile && (mode || req->atomic || req->continuous || req->inexact))
		usage_error("--profile-use measures nothing, so it takes no --mode, --atomic, --continuous or --inexact");
	if (req->catalogues.len && !req->faults)
		usage_error("--catalogue needs --faults");
	if (req->faults && (req->inexact || req->profile || (mode && req->mode->raw &&
							     !req->mode->mapped)))
		usage_error("--faults does not go with --inexact, --profile-use or --mode pgo");
	if (req->sign_cert && !req->sign_key)
		usage_error("--sign-cert needs --sign-key");
	req->sign_cert = req->sign_cert ?: req->sign_key;
	/* The runtime subtracts in place, which a plain increment could undo. */
	req->atomic |= req->continuous;
}

static int check_profile(const char *path)
{
	struct blob profile;
	bool indexed;

	if (read_file(path, &profile))
		return -1;
	indexed = after(profile.data, PROFDATA_MAGIC);
	free(profile.data);
	if (!indexed)
		return fail("%s is not an indexed profile; 'kerncov report --profdata' makes one",
			    path);
	return 0;
}

static int build(struct build_request *req)
{
	bool tree = is_kernel_dir(req->source);

	if (tree && (req->kdir || req->command || req->no_dkms || req->clean))
		usage_error("--kdir, --command, --no-dkms and --clean are for modules, and %s is a kernel tree",
			    req->source);
	if (!req->mode)
		req->mode = tree ? tree_mode(req) : find_mode("gcov");
	if (!req->mode || (req->profile && check_profile(req->profile)))
		return -1;
	return tree ? build_tree(req) : build_module(req);
}

int cmd_build(int argc, char **argv)
{
	struct build_request req = { .work = DEFAULT_WORK };
	char *source __scoped = NULL;
	int result;

	parse(&req, argc, argv);
	source = path_absolute(req.source);
	req.source = source;
	result = source ? build(&req) : -1;
	vec_release(&req.catalogues);
	vec_release(&req.only);
	vec_release(&req.skip);
	vec_release(&req.make_args);
	return result;
}
