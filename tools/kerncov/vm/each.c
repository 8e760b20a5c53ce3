// SPDX-License-Identifier: GPL-2.0
/* The host's part of a run with one capture for each test or KUnit suite. */
#include "vm/each.h"
#include "guest/guest.h"
#include "lib/legacy.h"

#define LIST_LIMIT	0x100000UL
#define SUBTEST		"    # Subtest: "

/* Add the lines of the file @path, but for blank ones and comments. */
void read_tests(struct vec *tests, const char *path)
{
	const size_t before = tests->len;
	struct blob blob;
	const char *problem = read_decompressed(path, LIST_LIMIT, &blob);
	char *text = without_bom(blob.data), *line;

	if (!problem && strlen(blob.data) != blob.size)
		problem = "has NUL bytes, as UTF-16 does; save it as UTF-8";
	while (!problem && (line = strsep(&text, "\r\n"))) {
		line += strspn(line, " \t");
		if (*line && *line != '#')
			vec_add(tests, line);
	}
	if (problem || tests->len == before)
		errx(1, "%s %s", escape(path), problem ?: "has no command");
}

/* An earlier run's captures must not pass for this one's. */
const char *make_tests_folder(const char *given, const char *usual)
{
	if (given && list_dir(given).len)
		errx(1, "%s is not empty; name another folder for the tests' captures",
		     escape(given));
	if (!given && list_dir(usual).len) {
		remove_tree(format("%s.old", usual));
		rename(usual, format("%s.old", usual));
	}
	make_dirs(given ?: usual);
	return given ?: usual;
}

/* Add the suites that ran, as a console shows them. Return whether any failed. */
static bool read_suites(struct vec *suites, const char *console)
{
	char *text = read_console(console), *line;
	bool failed = false;

	while ((line = strsep(&text, "\n"))) {
		/* A time or a caller in brackets may come first. */
		while (*line == '[' && strchr(line, ']')) {
			line = strchr(line, ']') + 1;
			line += *line == ' ';
		}
		if (after(line, SUBTEST))
			vec_add_new(suites, after(line, SUBTEST));
		if (after(line, "not ok ")) {
			warnx("KUnit: %s", line);
			failed = true;
		}
	}
	return failed;
}

static void save(const char *from, const char *folder, const char *name)
{
	struct output out;

	output_open(&out, format("%s/%s", folder, name));
	output_copy(&out, from);
}

/* Return the capture of a boot in which only @suite ran, or NULL. */
static const char *boot_for(const char *suite, struct machine machine, struct job job, int *status)
{
	const char *quote = strchr(suite, ' ') ? "\"" : "";
	const struct vec append = machine.append;
	struct outcome outcome;
	struct vec ran = {};

	warnx("booting again for the suite %s", escape(suite));
	machine.append = (struct vec){};
	vec_add_list(&machine.append, (const char *const *)append.at);
	vec_add(&machine.append, format("kunit.filter_glob=%s%s%s", quote, suite, quote));
	job.tests = (struct vec){};
	job.kunit = false;
	job.name = suite;
	outcome = run_guest(&machine, &job);
	*status = *status ?: outcome.status;

	read_suites(&ran, outcome.console);
	if (ran.len == 1 && vec_has(&ran, suite))
		return outcome.capture;
	warnx("%s has no capture: this kernel cannot rerun it, and kunit.filter_glob does not pick it alone",
	      escape(suite));
	*status = *status ?: 1;
	return NULL;
}

/* Fill @folder from the @first boot, and from one more for each suite that it could not rerun. */
int save_tests(const struct machine *machine, const struct job *job, const struct outcome *first,
	       const char *folder)
{
	char *dir = format("%s/" GUEST_TESTS, first->exchange), *key, *value;
	struct vec names = list_dir(dir), suites = {}, rerun = {};
	int status = first->status;
	const char *name;
	size_t saved = 0;
	struct blob list;

	vec_for_each(name, &names) {
		if (*name != '.')
			save(format("%s/%s", dir, name), folder, name);
		saved += *name != '.';
	}

	if (!try_read_file(format("%s/" GUEST_CURRENT, first->exchange), &list))
		warnx("the run ended in the test %s, whose counts are only in the whole run's capture",
		      escape(list.data));
	if (saved < job->tests.len)
		warnx("%zu of the %zu tests have no capture", job->tests.len - saved,
		      job->tests.len);

	if (job->kunit && first->finished) {
		if (read_suites(&suites, first->console))
			status = status ?: 1;
		if (!suites.len)
			errx(1, "no KUnit suite ran; enable some in the kernel, or build a module that has one");
		try_read_file(format("%s/" GUEST_RERUN, first->exchange), &list);
		while (next_record(&list.data, &key, &value))
			vec_add(&rerun, value);
	}
	vec_for_each(name, &suites) {
		const char *capture = vec_has(&rerun, name) ? NULL :
				      boot_for(name, *machine, *job, &status);

		if (capture)
			save(capture, folder, test_file_name(++saved, name));
	}
	warnx("saved %zu test%s captures in %s", saved, saved == 1 ? "'s" : "s'", escape(folder));
	return status;
}
