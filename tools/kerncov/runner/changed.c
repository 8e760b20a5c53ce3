// SPDX-License-Identifier: GPL-2.0
/* For --changed: which tests have to run again, and why. */
#include "analysis/edits.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/hash.h"
#include "lib/record.h"
#include "lib/text.h"
#include "machine/disks.h"
#include "runner/changed.h"

#define SETTING_DIGITS	16

struct chooser {
	struct captures earlier;	/* the work folder's results */
	struct edits edits;
	const char *setting;
	struct dict tests;		/* struct test, by name; "" is what ran in no test */
	struct dict repeated;		/* by the names that the list has more than once */
	struct arena arena;
};

static void put_all(FILE *out, const char *key, const struct vec *values)
{
	const char *value;

	vec_for_each(value, values)
		put_record(out, key, value);
}

/* A hash of all that a test runs with, but for its own line and the measured code. To be freed. */
char *job_setting(const struct job *job, const struct work *work)
{
	const struct machine *machine = &job->machine;
	char *image __scoped = machine->kernel ? file_sha256(machine->kernel) : NULL, *hash;
	struct vec binaries __scoped_vec = {};
	const struct build *build;
	const struct disk *disk;
	struct blob text;
	FILE *out = blob_open(&text);

	fprintf(out, "%s %s %s %ld %d\n", job->release, image ?: "ssh", machine->memory,
		machine->cpus, job->no_load);
	put_record(out, "root", job->root);
	put_all(out, "set-up", &job->command);
	put_all(out, "param", &job->params);
	put_all(out, "expect", &job->expected);
	put_all(out, "append", &machine->append);
	put_all(out, "qemu", &machine->qemu_args);
	vec_for_each(disk, &machine->disks)
		put_record(out, "disk", disk->file ?: path_of("%lld", (long long)disk->size));
	/* No capture names a module that has nothing measured. */
	vec_for_each(build, &work->latest)
		vec_add(&binaries, build->units.len ? build->name : build->id);
	vec_sort_texts(&binaries);
	put_all(out, "binary", &binaries);
	blob_close(out);
	hash = data_sha256(text.data, text.size);
	hash[SETTING_DIGITS] = '\0';
	free(text.data);
	return hash;
}

/* Why what ran as @name would now run otherwise, or NULL. @where ends that reason. */
static const char *why_edited(struct chooser *ch, const char *name, const char *where)
{
	const struct test *test = dict_get(&ch->tests, name);

	for (const struct addition *add = test ? test->additions : NULL; add; add = add->next) {
		const char *id = add->profile ? add->profile->shape.id :
				 add->unit->ids.len ? add->unit->ids.at[0] : "";
		const char *function = edited_function(&ch->edits, add);

		if (edit_of_all(&ch->edits, id))
			return edit_of_all(&ch->edits, id);
		if (function)
			return arena_format(&ch->arena, "`%s()` has changed, and %s", function,
					    where);
	}
	return NULL;
}

/* Why every test has to run, or NULL. */
static const char *why_all(struct chooser *ch, const struct work *work)
{
	const struct seen_binary *binary;
	const struct test *test;

	if (!is_file(work_path(work, "capture.tar")))
		return "the work folder has no earlier run";
	captures_add(&ch->earlier, work->dir);
	captures_finish(&ch->earlier);
	if (ch->earlier.refused)
		return "the earlier run cannot be read whole";
	vec_for_each(test, &ch->earlier.tests)
		dict_put(&ch->tests, test->name, test);
	vec_for_each(binary, &ch->earlier.binaries) {
		const char *reason = work_build(ch->edits.work, binary->id) ?
					     edit_of_all(&ch->edits, binary->id) :
					     "an earlier build is not in the work folder";

		if (reason)
			return reason;
	}
	return why_edited(ch, "", "it ran outside the tests, as when a module is loaded");
}

/* Why @test has to run, or NULL. */
static const char *why_one(struct chooser *ch, const struct listed_test *test)
{
	const struct outcome *earlier = dict_get(&ch->earlier.outcomes, test->name);

	if (!earlier)
		return "it is new";
	if (strcmp(earlier->line ?: test->name, test->outcome.line ?: test->name))
		return "its line has changed";
	if (earlier->result != RESULT_PASSED)
		return "it did not pass";
	if (strcmp(earlier->setting ?: "", ch->setting))
		return "the kernel, the set of modules, the set-up or an option has changed";
	if (dict_get(&ch->repeated, test->name))
		return "the list has it more than once";
	return why_edited(ch, test->name, "the test ran it");
}

static void find_repeated(struct chooser *ch, const struct vec *tests)
{
	struct dict seen __scoped_dict = {};
	const struct listed_test *test;

	vec_for_each(test, tests) {
		dict_put(&ch->repeated, test->name, dict_get(&seen, test->name));
		dict_put(&seen, test->name, test);
	}
}

/* Mark those of the job's tests as carried whose captures in @work still hold. */
void choose_changed(struct job *job, struct work *work, const char *setting)
{
	struct chooser ch = { { .keep = KEEP_BY_TEST, .quiet = true }, { work }, setting };
	const char *all = why_all(&ch, work);
	size_t nr_tests = 0, nr_carried = 0;
	struct listed_test *test;

	find_repeated(&ch, &job->tests);
	vec_for_each(test, &job->tests) {
		const char *reason;

		if (!is_in_shard(job, i_test + 1))
			continue;
		reason = all ?: why_one(&ch, test);
		test->carried = !reason;
		nr_tests++;
		nr_carried += test->carried;
		if (reason && !all)
			notice("%s runs: %s", test->name, reason);
	}
	if (all)
		notice("every test runs: %s", all);
	else
		notice("tests that run: %zu of %zu; the captures of the other %zu are carried over",
		       nr_tests - nr_carried, nr_tests, nr_carried);
	captures_free(&ch.earlier);
	edits_free(&ch.edits);
	dict_free(&ch.tests);
	dict_free(&ch.repeated);
	arena_free(&ch.arena);
}
