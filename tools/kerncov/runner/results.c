// SPDX-License-Identifier: GPL-2.0
/* The names that a run saves under, clear of its inputs and of other runs. */
#include <fcntl.h>
#include <sys/file.h>

#include "capture/capture.h"
#include "capture/replace.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/process.h"
#include "lib/text.h"
#include "machine/disks.h"
#include "recover/recover.h"
#include "runner/results.h"

#define OLD		".old"
#define LOGS		"test-logs"
#define BUSY		1

/* Whether any of @words holds a name of the file @path. A word may be a script, or a list. */
static bool mentions(const struct vec *words, const char *path)
{
	const char *word;

	vec_for_each(word, words) {
		char *text __scoped = xstrdup(word), *program __scoped = find_program(word);
		char *rest = text, *name;

		if (same_file(word, path) || (program && same_file(program, path)))
			return true;
		while ((name = strsep(&rest, " \t\n;&|<>()'\"=,"))) {
			if (same_file(name, path))
				return true;
		}
	}
	return false;
}

/* Whether the run would replace @input, in a place that it chooses by itself or in @output. */
static bool loses(const struct job *job, const struct work *work, const char *output,
		  const char *input)
{
	const bool tests = job_has_tests(job);
	const struct {
		const char *name;
		bool used;
	} places[] = {
		{ "console.log", true }, { LOGS, tests },
		{ "capture.tar", !output }, { "capture.tar" OLD, !output },
		{ "tests", tests && !output }, { "tests" OLD, tests && !output },
	};

	for (size_t i = 0; work->dir && i < ARRAY_SIZE(places); i++) {
		if (places[i].used && is_within(input, work_path(work, places[i].name)))
			return true;
	}
	return (output && same_file(output, input)) || (job->junit && same_file(job->junit, input));
}

/* Whether the file @output is one that the work folder, or a command, needs. */
static bool is_needed(const struct job *job, const struct work *work, const char *output)
{
	struct vec commands __scoped_vec = {};
	const struct listed_test *test;

	if (!output || !is_file(output))
		return false;
	if (work_keeps(work, output) ||
	    (work->dir && same_file(output, work_path(work, "console.log"))))
		return true;
	/* A command may name a capture of its own, in the guest's /tmp. */
	if (holds_coverage_data(output))
		return output == job->junit;
	vec_for_each(test, &job->tests)
		vec_add(&commands, test->command);
	return mentions(&job->command, output) || mentions(&job->machine.qemu_args, output) ||
	       mentions(&commands, output);
}

/* An input that the results would replace, or NULL. @lists are the files that gave the tests. */
const char *results_clash(const struct job *job, const struct work *work, const char *output,
			  const struct vec *lists)
{
	const struct disk *disk;
	const char *list;

	vec_for_each(disk, &job->machine.disks) {
		if (disk->file && loses(job, work, output, disk->file))
			return disk->file;
	}
	vec_for_each(list, lists) {
		if (loses(job, work, output, list))
			return list;
	}
	if (job->machine.kernel && loses(job, work, output, job->machine.kernel))
		return job->machine.kernel;
	if (is_needed(job, work, job->junit))
		return job->junit;
	return is_needed(job, work, output) ? output : NULL;
}

/* Lock a folder, or a file that is made for it. Return 0, BUSY or -1. */
static int try_lock(struct results *results, const char *path)
{
	int fd = open(path, O_CLOEXEC | (is_dir(path) ? O_RDONLY : O_RDWR | O_CREAT), 0666);

	if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB)) {
		results->locks[results->nr_locks++] = fd;
		return 0;
	}
	close_scoped(&fd);
	return errno == EWOULDBLOCK ? BUSY : fail_errno("cannot lock %s", path);
}

static bool has_own_results(const struct work *work)
{
	return is_file(work_path(work, "capture.tar")) || is_dir(work_path(work, "tests"));
}

/*
 * Number this run among those in progress in @work, from 1. Return that, or -1. The
 * first number's files go with the folder's own results, so a run @aside leaves them be.
 */
static int claim_console(struct results *results, const struct work *work, bool aside)
{
	int number = aside && has_own_results(work), state;

	do {
		number++;
		state = try_lock(results, path_of("%s/.console-%d.lock", work->dir, number));
	} while (state == BUSY);
	results->console = number == 1 ?
		arena_text(&results->arena, work_path(work, "console.log")) :
		arena_format(&results->arena, "%s/console-%d.log", work->dir, number);
	return state ?: number;
}

static bool is_empty(const char *dir)
{
	struct vec names __scoped_items = {};
	const char *name;

	try_list_dir(dir, &names);
	vec_for_each(name, &names) {
		if (!is_temp_file(name))
			return false;
	}
	return true;
}

/* An earlier run's results must not pass for this one's. */
static int make_old(const char *path)
{
	const char *old = path_of("%s" OLD, path);

	if (is_dir(path) && remove_tree(old))
		return -1;
	if (rename(path, old) && errno != ENOENT)
		return fail_errno("cannot rename %s", path);
	return 0;
}

static int lock_tests(struct results *results, const char *dir)
{
	int state = make_dirs(dir) ?: try_lock(results, dir);

	results->tests.dir = arena_text(&results->arena, dir);
	if (state == BUSY)
		return fail("another run is saving its tests in %s; name another folder with -o",
			    dir);
	return state;
}

static int claim_tests(struct results *results, const struct job *job, const char *dir, bool given)
{
	if (lock_tests(results, dir))
		return -1;
	if (is_empty(dir))
		return 0;
	if (given)
		return fail("%s is not empty; name another folder for the tests' captures", dir);
	if (job->chosen || job->changed || job->nr_shards > 1)
		return tests_folder_keep(&results->tests, job);
	close(results->locks[--results->nr_locks]);
	return make_old(dir) ?: lock_tests(results, dir);
}

/* As with the console, only the latest run's are kept. */
static int claim_logs(struct results *results, const struct work *work, int number)
{
	results->logs = number > 1 ?
		arena_format(&results->arena, "%s/" LOGS "-%d", work->dir, number) :
		arena_text(&results->arena, work_path(work, LOGS));
	if (is_dir(results->logs) && remove_tree(results->logs))
		return -1;
	return make_dirs(results->logs);
}

static int claim_capture(struct results *results, const struct work *work, int number, bool aside)
{
	const int state = aside ? 0 : try_lock(results, work_path(work, ".run.lock"));

	if (state == BUSY)
		return fail("another run is saving its results in %s; wait for it, or name a place for this one's with -o",
			    work->dir);
	results->capture_name = aside ?
		arena_format(&results->arena, "%s/capture-%d.tar", work->dir, number) :
		arena_text(&results->arena, work_path(work, "capture.tar"));
	return state;
}

/*
 * Call this before the boot, so that a long test is not run for nothing. @output
 * is the user's -o, or NULL. Only a job without tests that has one needs no @work.
 */
int results_open(struct results *results, const struct job *job, struct work *work,
		 const char *output)
{
	const bool writable = work->dir && !access(work->dir, W_OK);
	const int number = writable ? claim_console(results, work, output) : 0;

	results->work = work;
	if (number < 0 || (job->junit && check_replaceable(job->junit, JUNIT_FILE)))
		return -1;
	if (output && !job_has_tests(job)) {
		results->capture_name = output;
		return check_replaceable(output, CAPTURE_FILE) ?:
		       output_open(&results->capture, output);
	}
	if (claim_capture(results, work, number, output) ||
	    (job->junit && output_open(&results->junit, job->junit)))
		return -1;
	if (job_has_tests(job) &&
	    (claim_tests(results, job, output ?: work_path(work, "tests"), output) ||
	     claim_logs(results, work, number)))
		return -1;
	return make_old(results->capture_name) ?:
	       output_open(&results->capture, results->capture_name);
}

/* Add the console of a guest that has ended, if it got as far as having one. */
int results_add_console(struct results *results, const char *path)
{
	int fd __scoped_fd = results->console ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	struct output *out = &results->consoles;

	if (fd < 0)
		return 0;
	if (!out->file && output_open(out, results->console))
		return -1;
	return copy_fd(fd, path, fileno(out->file), out->name);
}

/* The capture of a whole run is the sum of its guests', which are the files @wholes. */
int save_sum(const struct vec *wholes, struct output *out)
{
	struct captures all __scoped_captures = { .quiet = true };
	const char *path;

	if (wholes->len <= 1)
		return wholes->len ? output_copy(out, wholes->at[0]) : -1;
	vec_for_each(path, wholes)
		captures_add(&all, path);
	captures_finish(&all);
	all.partial |= all.refused;
	return save_recovered(&all, NULL, out);
}

/* Save the consoles. @saved is the result of saving the whole run's capture, and is passed on. */
int results_finish(struct results *results, int saved, bool name_console)
{
	if (saved)
		notice("no capture was saved");
	else
		notice("saved %s", results->capture_name);
	if (!results->consoles.file)
		return saved;
	if (output_close(&results->consoles))
		return -1;
	if (name_console)
		notice("the whole console is in %s", results->console);
	return saved;
}

void results_close(struct results *results)
{
	output_drop(&results->consoles);
	output_drop(&results->junit);
	tests_folder_close(&results->tests);
	output_drop(&results->capture);
	while (results->nr_locks)
		close(results->locks[--results->nr_locks]);
	arena_free(&results->arena);
}
