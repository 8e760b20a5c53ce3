// SPDX-License-Identifier: GPL-2.0
/* Giving the plugin the catalogue, for a build with --faults. */
#include "build/switches.h"
#include "format/catalogue.h"
#include "lib/error.h"
#include "lib/hash.h"
#include "lib/output.h"
#include "lib/text.h"
#include "lib/unpack.h"

/* @path is NULL for our own. */
static int add_catalogue(FILE *out, const char *path)
{
	char *text __scoped = path ? NULL : xstrdup(our_catalogue());
	struct blob blob = {};
	char *rest, *line;

	if (path && read_unpacked(path, CATALOGUE_LIMIT, &blob))
		return -1;
	text = text ?: blob.data;
	if (path && strlen(text) != blob.size)
		return fail("%s has NUL bytes, as UTF-16 does; save it as UTF-8", path);
	rest = text + bom_length(text);
	for (size_t number = 1; (line = cut_line(&rest)); number++) {
		const char *problem = catalogue_convert(out, line, path);

		if (problem)
			return fail("%s:%zu: %s", path ?: "faults.list", number, problem);
	}
	return 0;
}

static int check_kernel(const struct kernel *kernel, bool exact)
{
	const struct config *config = &kernel->config;

	if (!exact || (config_is_set(config, "GCOV_KERNEL") && !config_is_set(config, "KERNCOV")))
		return fail("--faults needs exact counts, and kerncov's own runtime");
	if (!config_is_set(config, "STACKTRACE") || config_is_set(config, "UNWINDER_GUESS"))
		return fail("--faults needs CONFIG_STACKTRACE and an unwinder that does not guess, which %s lacks",
			    kernel->dir);
	if (config_is_set(config, "KERNCOV") && !config_is_set(config, "KERNCOV_FAULTS"))
		return fail("--faults needs CONFIG_KERNCOV_FAULTS, which %s lacks", kernel->dir);
	return 0;
}

/* Call this before Kbuild. The file's name changes with its text, so Kbuild sees a change. */
int switches_export(const struct build_request *req, const struct kbuild *kb, bool exact)
{
	char *hash __scoped = NULL, *path __scoped = NULL;
	const char *users;
	struct blob text;
	int result;
	FILE *out;

	setenv("KERNCOV_FAULTS", "", 1);
	if (!req->faults)
		return 0;
	if (check_kernel(&kb->kernel, exact))
		return -1;
	out = blob_open(&text);
	result = add_catalogue(out, NULL);
	vec_for_each(users, &req->catalogues)
		result = result ?: add_catalogue(out, users);
	blob_close(out);
	hash = data_sha256(text.data, text.size);
	path = format("%s/faults-%.16s", kb->runtime, hash);
	setenv("KERNCOV_FAULTS", path, 1);
	result = result ?: update_file(path, text.data, text.size);
	free(text.data);
	return result;
}
