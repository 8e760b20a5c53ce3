// SPDX-License-Identifier: GPL-2.0
/* The tests' results as JUnit's XML. */
#include <fcntl.h>
#include <sys/param.h>

#include "lib/file.h"
#include "lib/text.h"
#include "lib/xml.h"
#include "runner/junit.h"
#include "runner/results.h"

/* Of each log. CI systems refuse large files. */
#define MOST_BYTES	0x10000

#define RUN_FAILED	"the run failed outside any test; see its messages and the console"

static void put_log(FILE *out, const char *path)
{
	int fd __scoped_fd = open(path, O_RDONLY | O_CLOEXEC);
	const off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END), start = MAX(size - MOST_BYTES, 0);
	char *text __scoped = xcalloc(MOST_BYTES + 1, 1);
	const ssize_t got = size > 0 ? pread(fd, text, MOST_BYTES, start) : 0;

	if (start) {
		fprintf(out, "[The first %lld bytes are only in ", (long long)start);
		xml_text(out, path, XML_LINE);
		fputs("]\n", out);
	}
	for (const char *at = text; at < text + got; at += strlen(at) + 1) {
		xml_text(out, at, XML_LINES);
		if (at + strlen(at) < text + got)
			fputs("\\000", out);
	}
}

static void put_stream(FILE *out, const char *element, const char *path)
{
	if (!is_file(path))
		return;
	fprintf(out, "<%s>", element);
	put_log(out, path);
	fprintf(out, "</%s>\n", element);
}

/* An error is a test that could not give its own answer. */
static bool is_error(enum result result)
{
	return is_failure(result) && result != RESULT_FAILED;
}

static void put_time(FILE *out, unsigned long long milliseconds)
{
	fprintf(out, " time=\"%llu.%03llu\">\n", milliseconds / 1000, milliseconds % 1000);
}

static void put_lines(FILE *out, const struct vec *lines)
{
	size_t size = 0;
	const char *line;

	vec_for_each(line, lines) {
		size += strlen(line);
		if (size > MOST_BYTES) {
			fprintf(out, "[and %zu more]\n", lines->len - i_line);
			break;
		}
		xml_text(out, line, XML_LINE);
		fputc('\n', out);
	}
}

static void put_run(FILE *out, const struct vec *complaints)
{
	char *message __scoped = complaints->len ?
		format("the kernel complained outside any test: %s", (char *)complaints->at[0]) :
		xstrdup(RUN_FAILED);

	fputs("<testcase classname=\"kerncov\" name=\"(the run)\" time=\"0\">\n<error", out);
	xml_attribute(out, "message", message);
	fputc('>', out);
	put_lines(out, complaints);
	fputs("</error>\n</testcase>\n", out);
}

static void put_test(FILE *out, const struct listed_test *test, const char *folder)
{
	const enum result result = test->outcome.result;
	const char *element = is_error(result) ? "error" : "failure";
	const char *logs = path_of("%s/%s", folder, test->stem);
	char *reason __scoped = test_reason(test);

	fputs("<testcase", out);
	xml_attribute(out, "classname", test->command ? "kerncov" : "kunit");
	xml_attribute(out, "name", test->name);
	put_time(out, test->outcome.milliseconds);
	if (result == RESULT_SKIPPED) {
		fputs("<skipped", out);
		if (test->reason)
			xml_attribute(out, "message", reason);
		fputs("/>\n", out);
	}
	if (is_failure(result)) {
		fprintf(out, "<%s", element);
		xml_attribute(out, "type", result_names[result]);
		xml_attribute(out, "message", reason);
		fputc('>', out);
		/* GitLab shows only this text. */
		xml_text(out, reason, XML_LINE);
		fputc('\n', out);
		put_lines(out, &test->complaints);
		for (int log = LOG_OUT; log <= LOG_CONSOLE; log++)
			put_log(out, log_path(logs, log));
		fprintf(out, "</%s>\n", element);
	}
	if (test->carried)
		fprintf(out, "<system-out>%s</system-out>\n", reason);
	put_stream(out, "system-out", log_path(logs, LOG_OUT));
	put_stream(out, "system-err", log_path(logs, LOG_ERR));
	fputs("</testcase>\n", out);
}

/* @logs is their folder. With @run_failed, the file has an error even if all tests passed. */
void junit_write(FILE *out, const struct queue *queue, const char *logs, bool run_failed)
{
	size_t failures = 0, errors, skipped = 0;
	const struct job *job = queue->job;
	unsigned long long milliseconds = 0;
	const struct listed_test *test;

	run_failed |= queue->complaints.len > 0;
	errors = run_failed;
	vec_for_each(test, &queue->tests) {
		failures += test->outcome.result == RESULT_FAILED;
		errors += is_error(test->outcome.result);
		skipped += test->outcome.result == RESULT_SKIPPED;
		milliseconds += test->outcome.milliseconds;
	}
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite", out);
	xml_attribute(out, "name", job->nr_shards == 1 ? "kerncov" :
		      path_of("kerncov %ld/%ld", job->shard, job->nr_shards));
	fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\"",
		queue->tests.len + run_failed, failures, errors, skipped);
	put_time(out, milliseconds);
	vec_for_each(test, &queue->tests)
		put_test(out, test, logs);
	if (run_failed)
		put_run(out, &queue->complaints);
	fputs("</testsuite>\n</testsuites>\n", out);
}
