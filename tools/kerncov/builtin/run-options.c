// SPDX-License-Identifier: GPL-2.0
/* The command line of kerncov run. */
#include "builtin/builtin.h"
#include "builtin/run-options.h"
#include "lib/output.h"
#include "lib/text.h"
#include "machine/feed.h"
#include "runner/list.h"

#define KEY_DIGITS	16

/* For every cache but the core's busiest, whose checks would double the time of a boot. */
#define SLAB_CHECKS	"slub_debug=FZP;-,Acpi-*,kernfs_*,ftrace_*,trace_*,dentry,inode_cache," \
			"vm_area_struct,vma_lock,anon_vma*,maple_node,radix_tree_node,vmap_area," \
			"names_cache,filp,lsm_*,proc_*,shmem_*,v9fs*,p9_*,9p-*"

static const struct usage usage = {
	.synopsis = "[OPTION...] -- COMMAND [ARG...]\n"
		    "       kerncov run [OPTION...] --each FILE | --kunit [-- COMMAND [ARG...]]",
	.about = "Boot the build's kernel in QEMU, load its modules, run COMMAND as root, unload\n"
		 "them, and save the counts. The guest sees the host's files read-only, with a\n"
		 "/tmp of its own. It starts in the current folder, where what it writes stays in\n"
		 "the guest. Standard input goes to COMMAND, and the exit status is COMMAND's.\n"
		 "A complaint of the kernel, such as a WARNING or a BUG, fails the run. After a\n"
		 "crash, a timeout or a signal, the counts are recovered from the guest's memory.\n",
	.notes = "With --each or --kunit, COMMAND is each guest's set-up, and the results are\n"
		 "printed as KTAP. After a test that crashes or hangs the kernel, or makes it\n"
		 "complain, the rest go on in a new guest. A line of FILE may start with\n"
		 "@name=NAME, @timeout=SECONDS, @expect=TEXT, @skip=STATUS for the exit status\n"
		 "that means \"skipped\", and @settle=SECONDS for how long what the test has set\n"
		 "off may take to finish (default: 5; 0: do not wait).\n"
		 "\n"
		 "With --ssh, all this happens on a machine that already runs the build's kernel.\n"
		 "Commands start in a temporary folder there, and see nothing of the host.\n"
		 "$KERNCOV_SSH replaces the command 'ssh'.\n"
		 "\n"
		 "With --faults, there is a result for each call that was made to fail, and the\n"
		 "exit status is 1 if any shows a bug. Each test must clean up after itself.\n",
	.takes_command = true,
};

static long parse_number(const char *option, const char *text, long least, long most)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (*end || value < least || value > most)
		usage_error("%s takes a whole number from %ld to %ld", option, least, most);
	return value;
}

static void parse_shard(struct job *job, const char *text)
{
	char *end;

	job->shard = strtol(text, &end, 10);
	if (*end == '/')
		job->nr_shards = strtol(end + 1, &end, 10);
	if (*end || job->shard < 1 || job->shard > job->nr_shards)
		usage_error("--shard takes K/N, where K is from 1 to N, as in 2/4");
}

static void check_param(const char *param)
{
	if (!strchr(param + strcspn(param, "."), '=') || strcspn(param, "=") < strcspn(param, "."))
		usage_error("--param takes MODULE.NAME=VALUE, not %s", param);
	/* The kernel has no escapes: a quote could start another parameter. */
	if (strchr(param, '"') || strcspn(param, " \t\n") < strcspn(param, "="))
		usage_error("--param %s: the kernel allows no '\"' in a value and no space in a name",
			    param);
}

/* TEST:KEY, as a finding gives it. */
static void parse_fault(struct sweep_request *sweep, const char *text)
{
	char *end;

	sweep->test_number = strtoul(text, &end, 10);
	sweep->key = end + (*end == ':');
	sweep->wanted = true;
	if (!sweep->test_number || sweep->test_number > INT_MAX || *end != ':' ||
	    strlen(sweep->key) != KEY_DIGITS || sweep->key[strspn(sweep->key, "0123456789abcdef")])
		usage_error("--fault takes a name as a finding's replay gives it, and not %s",
			    text);
}

static bool is_given(const struct command_option *option)
{
	return (option->flag && *option->flag) || (option->text && *option->text) ||
	       (option->list && option->list->len);
}

static void add_remotes(struct job *job, const struct vec *destinations,
			const struct command_option *options)
{
	const char *only_qemu = " kunit jobs kernel root append memory cpus share disk qemu-arg ";
	const char *destination;

	for (const struct command_option *option = options; option->name; option++) {
		if (is_given(option) && strstr(only_qemu, path_of(" %s ", option->name)))
			usage_error("--%s is for guests of QEMU, and does not go with --ssh",
				    option->name);
	}
	vec_for_each(destination, destinations) {
		const struct remote remote = { destination };

		if (!*destination || *destination == '-')
			usage_error("--ssh takes a destination, such as root@box; options go in $KERNCOV_SSH");
		vec_add(&job->remotes, arena_copy(&job->arena, &remote, sizeof(remote)));
	}
}

static void put_word(FILE *out, const char *option, const char *value)
{
	char *word __scoped = value ? shell_word(value) : NULL;

	fprintf(out, " %s%s%s%s", option ? "--" : "", option ?: "", option && word ? " " : "",
		word ?: "");
}

/* The words that set a guest and its tests up as this run does. The caller frees them. */
static char *replay_words(const struct command_option *options, const struct vec *command)
{
	const char *others = " faults fault diff output junit jobs shard ", *word;
	struct blob words;
	FILE *out = blob_open(&words);

	for (const struct command_option *option = options; option->name; option++) {
		if (strstr(others, path_of(" %s ", option->name)))
			continue;
		if (!option->list && is_given(option))
			put_word(out, option->name, option->text ? *option->text : NULL);
		for (size_t i = 0; option->list && i < option->list->len; i++)
			put_word(out, option->name, option->list->at[i]);
	}
	fputs(command->len ? " --" : "", out);
	vec_for_each(word, command)
		put_word(out, NULL, word);
	blob_close(out);
	return words.data;
}

static void check_sweep(const struct run_request *req, struct job *job, bool terminal, bool shard)
{
	struct vec *append = &job->machine.append;

	if (job->kunit || terminal)
		usage_error("--faults does not go with --kunit or --terminal");
	if (job->sweep.key && (req->diff || shard))
		usage_error("--fault runs one fault, so it takes no --diff or --shard");
	job->sweep.of_command = !req->lists.len;
	/* First, so that the user's own can overrule it. */
	vec_add(append, SLAB_CHECKS);
	memmove(append->at + 1, append->at, (append->len - 1) * sizeof(*append->at));
	append->at[0] = SLAB_CHECKS;
}

void parse_run_options(struct run_request *req, struct job *job, int argc, char **argv)
{
	const char *timeout = NULL, *cpus = NULL, *jobs = NULL, *shard = NULL, *fault = NULL;
	const char *wait = NULL, *param, *text;
	struct vec destinations __scoped_vec = {};
	bool terminal = false, has_tests;
	struct machine *machine = &job->machine;
	const struct command_option options[] = {
		OPT_TEXT('w', "work", "DIR", &req->work,
			 "the work folder (default: " DEFAULT_WORK ")"),
		OPT_TEXT('o', "output", "CAPTURE", &req->output,
			 "save it here, and leave WORK's results alone; "
			 "by default it is WORK/capture.tar"),
		OPT_LIST(0, "each", "FILE", &req->lists,
			 "then run each line of FILE as a test with a capture of its own; "
			 "-o names their folder (default: WORK/tests)"),
		OPT_FLAG(0, "changed", &job->changed,
			 "with --each, run only the tests that an edit can affect; "
			 "the others' captures are carried over to the new build"),
		OPT_FLAG(0, "kunit", &job->kunit, "likewise for each KUnit suite"),
		OPT_FLAG(0, "faults", &job->sweep.wanted,
			 "run COMMAND or the tests again for each call that can fail; "
			 "each time one call is made to fail; this needs 'build --faults'"),
		OPT_TEXT(0, "fault", "NAME", &fault,
			 "likewise for one call, as a finding names it; "
			 "its results go to WORK/replay"),
		OPT_TEXT(0, "diff", "PATCH", &req->diff,
			 "with --faults, only for this patch's calls"),
		OPT_TEXT(0, "junit", "FILE", &job->junit, "write the tests' results as JUnit XML"),
		OPT_TEXT('j', "jobs", "N", &jobs, "run the tests in N guests at once (default: 1)"),
		OPT_TEXT(0, "shard", "K/N", &shard,
			 "run only every N-th test, from the K-th on; or an N-th of the faults"),
		OPT_LIST(0, "ssh", "DESTINATION", &destinations,
			 "run on this machine, and not in QEMU; several share the tests"),
		OPT_LIST(0, "copy", "PATH", &job->copies,
			 "with --ssh, put this file or folder where the commands start; "
			 "may be repeated"),
		OPT_TEXT(0, "wait", "SECONDS", &wait,
			 "with --ssh, how long to wait for a machine that is lost (default: 300)"),
		OPT_TEXT(0, "kernel", "IMAGE", &machine->kernel, "boot this image"),
		OPT_TEXT(0, "root", "DIR", &job->root,
			 "take the guest's programs from the system in DIR; "
			 "an arm64 kernel on an x86-64 host needs this"),
		OPT_FLAG(0, "no-load", &job->no_load,
			 "leave your modules for COMMAND to load, as with modprobe; "
			 "kerncov.ko and their dependencies are loaded"),
		OPT_LIST(0, "param", "MOD.NAME=VALUE", &job->params,
			 "a module parameter; may be repeated"),
		OPT_TEXT(0, "timeout", "SECONDS", &timeout,
			 "stop the guest, or each test, after this long (default: 600; 0: never)"),
		OPT_LIST(0, "expect", "TEXT", &job->expected,
			 "excuse complaints that have TEXT (* is anything); may be repeated"),
		OPT_LIST(0, "append", "ARGS", &machine->append, "add to the kernel's command line"),
		OPT_TEXT(0, "memory", "SIZE", &machine->memory, "the guest's memory (default: 1G)"),
		OPT_TEXT(0, "cpus", "N", &cpus, "its CPUs (default: 2)"),
		OPT_LIST(0, "share", "DIR", &req->shares, "let it write to DIR; may be repeated"),
		OPT_LIST(0, "disk", "SIZE|FILE", &req->disks,
			 "add an empty disk, or one that is FILE; "
			 "may be repeated, for /dev/vda, /dev/vdb and so on"),
		OPT_FLAG('t', "terminal", &terminal,
			 "give COMMAND a terminal, as a shell gets by itself; "
			 "there is then no default timeout"),
		OPT_LIST(0, "qemu-arg", "ARG", &machine->qemu_args,
			 "pass one word to QEMU, overriding the defaults; may be repeated"),
		{}
	};
	int first = parse_options(argc, argv, &usage, options);

	vec_add_list(&job->command, (const char *const *)argv + first);
	job->sweep.replay = arena_keep(&job->arena, replay_words(options, &job->command));
	if (destinations.len)
		add_remotes(job, &destinations, options);
	else if (job->copies.len || wait)
		usage_error("--copy and --wait need --ssh; a guest sees the host's files");
	machine->wait = parse_number("--wait", wait ?: "300", 0, MOST_SECONDS);
	req->work = req->work ?: DEFAULT_WORK;
	machine->memory = machine->memory ?: "1G";
	if (fault)
		parse_fault(&job->sweep, fault);
	if (job->sweep.wanted)
		check_sweep(req, job, terminal, shard);
	else if (req->diff)
		usage_error("--diff needs --faults");
	has_tests = req->lists.len || job->kunit || job->sweep.wanted;
	if (terminal && has_tests)
		usage_error("tests get no input, so --terminal does not go with --each or --kunit");
	if (!has_tests)
		job->feed = feed_choose(&job->command, terminal);
	timeout = timeout ?: job->feed == FEED_TERMINAL ? "0" : "600";
	machine->timeout = parse_number("--timeout", timeout, 0, MOST_SECONDS);
	machine->cpus = parse_number("--cpus", cpus ?: "2", 1, 255);
	vec_for_each(param, &job->params)
		check_param(param);
	vec_for_each(text, &job->expected) {
		if (!text[strspn(text, " \t")])
			usage_error("--expect is empty; '*' stands for any complaint");
	}
	if (!job->command.len && !req->lists.len && !job->kunit)
		usage_error("name the command to run after '--'");
	if ((job->junit || jobs || shard) && !has_tests)
		usage_error("--junit, --jobs and --shard need tests, from --each or --kunit, or --faults");
	if (destinations.len > 1 && !has_tests)
		usage_error("several --ssh need tests to share, from --each or --faults");
	if (job->changed && (!req->lists.len || job->kunit || job->sweep.wanted || req->output))
		usage_error("--changed needs --each, and does not go with --kunit, --faults or -o");
	job->nr_jobs = (long)destinations.len ?: parse_number("--jobs", jobs ?: "1", 1, 255);
	parse_shard(job, shard ?: "1/1");
	if (job->junit && is_stdout(job->junit))
		usage_error("standard output has the results as KTAP; name a file with --junit");
	if (req->output && !strcmp(req->output, "-"))
		usage_error("standard output is the command's; name a file with -o");
	/* KUnit's results are below the usual level. */
	if (job->kunit)
		vec_add(&machine->append, "loglevel=7 kunit.enable=1");
}
