// SPDX-License-Identifier: GPL-2.0
/*
 * A run of only some of the user's tests leaves the others' captures in place. An
 * earlier capture moves to the old folder once its test has a new one.
 */
#include <fcntl.h>

#include "capture/debugfs.h"
#include "capture/input.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/output.h"
#include "lib/text.h"
#include "runner/tests-folder.h"

struct earlier_capture {
	const char *file;
	struct earlier_capture *next;	/* of the same test, which a list may have twice */
};

#define path_in(folder, file)	path_of("%s/%s", (folder)->dir, file)
#define old_dir(folder)		path_of("%s.old", (folder)->dir)

static int retire(const struct tests_folder *folder, const char *file)
{
	if (make_dirs(old_dir(folder)))
		return -1;
	if (rename(path_in(folder, file), path_of("%s/%s", old_dir(folder), file)))
		return fail_errno("cannot move %s", path_in(folder, file));
	return 0;
}

/* @listed has the names of the user's own list, or is NULL if the run does not know that. */
static int keep_capture(struct tests_folder *folder, const struct job *job, const char *file,
			const struct dict *listed)
{
	struct manifest manifest __scoped_manifest = {};
	const struct member member = { file, path_in(folder, file) };
	struct earlier_capture earlier = { arena_text(&folder->arena, file) };
	const char *test;

	if (!is_file(member.path) || read_manifest(&manifest, &member) || manifest.tests.len != 1)
		return retire(folder, file);
	test = manifest.tests.at[0];
	/* The shards of a sweep add up. */
	if (listed && !dict_get(listed, test) &&
	    !(job->sweep.wanted && manifest_is_of_faults(&manifest)))
		return retire(folder, file);
	earlier.next = dict_get(&folder->earlier, test);
	dict_put(&folder->earlier, test, arena_copy(&folder->arena, &earlier, sizeof(earlier)));
	folder->nr_kept++;
	return 0;
}

/* Keep the captures that are there, unless @job shows that their tests have left the list. */
int tests_folder_keep(struct tests_folder *folder, const struct job *job)
{
	struct vec files __scoped_items = {};
	struct dict listed __scoped_dict = {};
	const struct listed_test *test;
	const char *file;

	vec_for_each(test, &job->tests)
		dict_put(&listed, test->name, test);
	if (is_dir(old_dir(folder)) && remove_tree(old_dir(folder)))
		return -1;
	try_list_dir(folder->dir, &files);
	vec_for_each(file, &files) {
		if (!is_litter(file) &&
		    keep_capture(folder, job, file, job->chosen || job->kunit ? NULL : &listed))
			return -1;
	}
	return 0;
}

/* A test that runs again keeps its file's name, and so its place among the others. */
static char *new_path(const struct tests_folder *folder, const struct listed_test *test)
{
	const struct earlier_capture *earlier = dict_get(&folder->earlier, test->name);
	char *path;

	if (earlier)
		return xstrdup(path_in(folder, earlier->file));
	path = format("%s/%s.tar", folder->dir, test->stem);
	for (int number = 2; !access(path, F_OK); number++) {
		free(path);
		path = format("%s/%s.%d.tar", folder->dir, test->stem, number);
	}
	return path;
}

/* Put the open @out in the place of the earlier captures of @test. */
static int replace_earlier(struct tests_folder *folder, const struct listed_test *test,
			   struct output *out)
{
	const struct earlier_capture *earlier = dict_get(&folder->earlier, test->name);

	dict_put(&folder->earlier, test->name, NULL);
	for (; earlier; earlier = earlier->next) {
		if (retire(folder, earlier->file))
			return -1;
		folder->nr_kept--;
	}
	if (output_close(out))
		return -1;
	folder->nr_saved++;
	return 0;
}

/* Save the file @capture as that of @test, with its name and outcome. */
int tests_folder_save(struct tests_folder *folder, const struct listed_test *test,
		      const char *capture)
{
	struct runtimes from __cleanup(close_runtimes) = {
		capture, open(capture, O_RDONLY | O_CLOEXEC), -1
	};
	struct outcome outcome = test->outcome;
	struct output out __scoped_output = {};
	char *path __scoped = NULL;

	if (from.ours < 0)
		return fail_errno("cannot read %s", capture);
	path = new_path(folder, test);
	outcome.setting = folder->setting;
	return output_open(&out, path) ?:
	       copy_capture(&from, fileno(out.file), out.name, test->name, &outcome) ?:
	       replace_earlier(folder, test, &out);
}

/* Make the earlier capture of @test one of the latest builds, and of the run that has @boot. */
int tests_folder_carry(struct tests_folder *folder, const struct listed_test *test,
		       struct edits *edits, const char *boot)
{
	struct captures capture __scoped_captures = { .quiet = true };
	char *path __scoped = new_path(folder, test);
	struct output out __scoped_output = {};
	struct outcome *outcome;
	struct blob blob;

	captures_add(&capture, path);
	captures_finish(&capture);
	outcome = dict_get(&capture.outcomes, test->name);
	if (capture.refused || !outcome || output_open(&out, path))
		return fail("cannot carry the capture of %s over", test->name);
	outcome->carried = boot;
	carry_over(edits, &capture);
	blob = captures_encode(&capture, NULL);
	fwrite(blob.data, 1, blob.size, out.file);
	free(blob.data);
	return replace_earlier(folder, test, &out);
}

void tests_folder_close(struct tests_folder *folder)
{
	dict_free(&folder->earlier);
	arena_free(&folder->arena);
}
