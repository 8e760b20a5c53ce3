// SPDX-License-Identifier: GPL-2.0
/* No output may replace an input, as "--lcov A.tar B.tar" would when a name is forgotten. */
#include "lib/error.h"
#include "lib/file.h"
#include "lib/output.h"
#include "lib/path.h"
#include "lib/text.h"
#include "report/outputs.h"
#include "work/work.h"

static int check_input(const struct dict *outputs, const char *input)
{
	char *key __scoped = file_identity(input);
	const char *output = key ? dict_get(outputs, key) : NULL;

	return output ? fail("an output would replace %s, which is an input", output) : 0;
}

static int check_content(const char *output, const struct vec *works)
{
	const struct work *work;

	if (holds_coverage_data(output) || ends_with(output, ".gcno"))
		return fail("an output would replace %s, which holds coverage data; is the output's name missing?",
			    output);
	if (is_c_file(output))
		return fail("an output would replace %s, which is a source", output);
	vec_for_each(work, works) {
		if (work_keeps(work, output))
			return fail("an output would replace %s, which is part of a work folder",
				    output);
	}
	return 0;
}

/* The name that @output will have, whether or not it exists. */
static char *final_name(const char *output)
{
	char *dir __scoped = path_dir(output), *real __scoped = realpath(dir, NULL);

	if (is_stdout(output))
		return xstrdup("-");
	return realpath(output, NULL) ?: format("%s/%s", real ?: dir, path_base(output));
}

/* Refuse @outputs if two are one, or if one is of @inputs, of @works, or holds coverage data. */
int guard_outputs(const struct vec *outputs, const struct vec *inputs, const struct vec *works)
{
	struct dict existing __scoped_dict = {}, names __scoped_dict = {};
	const char *path;

	vec_for_each(path, outputs) {
		char *key __scoped = is_stdout(path) ? NULL : file_identity(path);
		char *name __scoped = final_name(path);

		if (dict_get(&names, name) && strcmp(name, "/dev/null"))
			return fail("two outputs would go to %s",
				    is_stdout(path) ? "standard output" : path);
		dict_put(&names, name, path);
		if (key && check_content(path, works))
			return -1;
		if (key)
			dict_put(&existing, key, path);
	}
	vec_for_each(path, inputs) {
		if (existing.len && check_input(&existing, path))
			return -1;
	}
	return 0;
}
