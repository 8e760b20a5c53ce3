// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a work folder's tests go with its capture. They do not once a run
 * without tests has replaced that, and then no boot is in both. A test that was
 * carried over names the boot of the run that took it.
 */
#include <linux/kerncov_capture.h>

#include "capture/input.h"
#include "lib/file.h"
#include "lib/path.h"

/* Fill the zeroed @manifest from the capture @file. Return NULL, or what is wrong with that. */
const char *read_manifest(struct manifest *manifest, const struct member *file)
{
	struct input input __cleanup(input_free) = { file->name };
	const char *problem = input_open(&input, file);

	return problem ?: load_manifest(manifest, dict_get(&input.index, "/" CAPTURE_MANIFEST));
}

bool is_tests_of_work(const char *path)
{
	const struct wrapper *work = &wrappers[0];

	return is_file(path_of("%s/../%s", path, work->marker)) &&
	       same_file(path, path_of("%s/../%s", path, work->tests));
}

/* @tests holds struct member. What is wrong with a file is said when it is added. */
bool tests_go_with(const struct member *capture, const struct vec *tests)
{
	struct manifest whole __scoped_manifest = {};
	struct dict boots __scoped_dict = {};
	const struct member *test;
	const struct run *run;

	if (!tests->len || read_manifest(&whole, capture))
		return false;
	vec_for_each(run, &whole.runs)
		dict_put(&boots, run->boot, run_has_boot(run) ? run : NULL);
	vec_for_each(test, tests) {
		struct manifest manifest __scoped_manifest = {};
		const struct outcome *outcome;

		if ((test->path && is_special(test->path)) || read_manifest(&manifest, test))
			continue;
		outcome = manifest.tests.len ? dict_get(&manifest.outcomes, manifest.tests.at[0]) :
					       NULL;
		if (outcome && dict_get(&boots, outcome->carried ?: ""))
			return true;
		vec_for_each(run, &manifest.runs) {
			if (dict_get(&boots, run->boot))
				return true;
		}
	}
	return false;
}
