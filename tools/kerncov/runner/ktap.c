// SPDX-License-Identifier: GPL-2.0
/*
 * Printing each test's output and then its result, as KTAP.
 *
 * Guests write to logs, and this follows the oldest log that is not yet printed.
 * So tests that run at once do not mix, and a slow reader holds up no test.
 *
 * KTAP allows lines of any other text. Only those that a parser would take for
 * ours get "# " in front.
 */
#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>

#include "lib/error.h"
#include "lib/file.h"
#include "lib/signal.h"
#include "lib/text.h"
#include "runner/ktap.h"
#include "runner/results.h"

#define CHUNK		0x10000
#define PATIENCE_MS	100	/* with a reader that has stalled, after a signal */

enum likeness { PLAIN, LIKE_KTAP, TOO_SHORT_TO_TELL };

struct section *ktap_add(struct ktap *ktap, const char *logs, const struct listed_test *test)
{
	struct section *section = arena_alloc(&ktap->arena, 1, sizeof(*section));

	*section = (struct section){ arena_text(&ktap->arena, logs), test };
	vec_add(&ktap->sections, section);
	return section;
}

/* There is a NUL at @end. Unless @last, more may follow there. */
static enum likeness likeness(const char *line, const char *end, bool last)
{
	static const char *const words[] = {
		"ok", "not ok", "1..", "KTAP version", "TAP version", "Bail out!", "# Subtest",
	};

	line += strspn(line, " \t");
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		const size_t length = strlen(words[i]), left = end - line;

		if (!last && left <= length && !memcmp(line, words[i], left))
			return TOO_SHORT_TO_TELL;
		if (after(line, words[i]) && !isalpha((unsigned char)line[length]))
			return LIKE_KTAP;
	}
	return PLAIN;
}

/* Return how much of @text has been used. */
static size_t put_lines(FILE *out, struct blob text, bool last, bool *mid_line)
{
	const char *at = text.data, *end = text.data + text.size;

	while (at < end) {
		const enum likeness like = *mid_line ? PLAIN : likeness(at, end, last);
		const size_t length = MIN(strcspn(at, "\r\n") + 1, (size_t)(end - at));

		if (like == TOO_SHORT_TO_TELL && end - at < CHUNK)
			break;
		if (like != PLAIN)
			fputs("# ", out);
		fwrite(at, 1, length, out);
		at += length;
		*mid_line = at[-1] != '\n' && at[-1] != '\r';
	}
	return at - text.data;
}

/* Return whether the log of @stream, which is 0 or 1, had anything new. */
static bool put_output(struct ktap *ktap, FILE *out, const struct section *section, int stream)
{
	int fd __scoped_fd = open(log_path(section->logs, stream), O_RDONLY | O_CLOEXEC);
	struct ktap_stream *state = &ktap->streams[stream];
	static char buffer[CHUNK + 1];
	/* A log that stayed empty is removed. */
	const ssize_t got = fd < 0 ? 0 : pread(fd, buffer, CHUNK, state->at);
	size_t used;

	ktap->to = STDOUT_FILENO + stream;
	if (got <= 0) {
		if (!section->ended || !state->mid_line)
			return false;
		state->mid_line = false;
		return fputc('\n', out);
	}
	buffer[got] = '\0';
	used = put_lines(out, (struct blob){ buffer, got }, section->ended && got < CHUNK,
			 &state->mid_line);
	state->at += (off_t)used;
	return used;
}

static void put_plan(struct ktap *ktap, FILE *out)
{
	if (!ktap->began)
		fputs("KTAP version 1\n", out);
	ktap->began = true;
	/* Suites that come after commands are not known yet. Then the plan goes last. */
	if (!ktap->planned && ktap->queue->complete)
		fprintf(out, "1..%zu\n", ktap->queue->tests.len);
	ktap->planned = ktap->queue->complete;
}

/* A suite has no output but on the console. */
static void put_console(FILE *out, const struct section *section)
{
	char *text __scoped = try_read_text(log_path(section->logs, LOG_CONSOLE));
	char *rest = text, *line;

	while ((line = strsep(&rest, "\n")) && (rest || *line))
		fprintf(out, "# | %s\n", line);
}

static void put_complaints(FILE *out, const char *prefix, const struct vec *lines)
{
	const char *line;

	vec_for_each(line, lines) {
		char *safe __scoped = printable(line);

		fprintf(out, "%s%s\n", prefix, safe);
	}
}

static void put_result(struct ktap *ktap, FILE *out, const struct section *section)
{
	static const char *const directives[NR_RESULTS] = {
		[RESULT_NONE] = "ERROR ", [RESULT_STOPPED] = "ERROR ", [RESULT_CRASHED] = "ERROR ",
		[RESULT_TIMEOUT] = "TIMEOUT ", [RESULT_HUNG] = "TIMEOUT ",
	};
	const struct listed_test *test = section->test;
	char *name __scoped = escape(test->name), *reason __scoped = test_reason(test);
	const enum result result = test->outcome.result;

	if (result == RESULT_FAILED && !test->command)
		put_console(out, section);
	if (test->complaints.len > 1)
		put_complaints(out, "# complaint: ", &test->complaints);
	fprintf(out, "%s %zu ", is_failure(result) ? "not ok" : "ok", ++ktap->nr_results);
	for (const char *c = name; *c; c++)
		fprintf(out, *c == '#' ? "\\%03o" : "%c", *c);
	if (is_failure(result))
		fprintf(out, " # %s%s", directives[result] ?: "", reason);
	if (test->carried)
		fprintf(out, " # %s", reason);
	if (result == RESULT_SKIPPED)
		fprintf(out, " # SKIP%s%s", test->reason ? " " : "", test->reason ? reason : "");
	fputc('\n', out);
}

/* Make the next piece of text, which may be empty. Return false if there is none for now. */
static bool put_next(struct ktap *ktap, FILE *out)
{
	const int first = ktap->to == STDOUT_FILENO && ktap->streams[0].at;
	const struct section *section;

	if (ktap->next == ktap->sections.len)
		return false;
	section = ktap->sections.at[ktap->next];
	if (section->test && !ktap->began) {
		put_plan(ktap, out);
		ktap->to = STDOUT_FILENO;
		return true;
	}
	if (put_output(ktap, out, section, first) || put_output(ktap, out, section, !first))
		return true;
	if (!section->ended)
		return false;
	if (section->test)
		put_result(ktap, out, section);
	memset(ktap->streams, 0, sizeof(ktap->streams));
	ktap->next++;
	ktap->to = STDOUT_FILENO;
	return true;
}

/* Return whether the reader has taken all. A pipe that poll() finds ready has room for PIPE_BUF. */
static bool send_text(struct ktap *ktap, int wait_ms)
{
	struct pollfd reader = { ktap->to, POLLOUT };

	while (!ktap->error && ktap->sent < ktap->text.size && poll(&reader, 1, wait_ms) > 0) {
		const ssize_t wrote = write(ktap->to, ktap->text.data + ktap->sent,
					    MIN(ktap->text.size - ktap->sent, PIPE_BUF));

		if (wrote >= 0)
			ktap->sent += wrote;
		else if (errno != EINTR && errno != EAGAIN)
			ktap->error = errno;
	}
	return ktap->sent == ktap->text.size;
}

static FILE *new_text(struct ktap *ktap)
{
	free(ktap->text.data);
	ktap->sent = 0;
	return blob_open(&ktap->text);
}

static bool make_text(struct ktap *ktap)
{
	FILE *out = new_text(ktap);
	const bool any = put_next(ktap, out);

	blob_close(out);
	return any;
}

/* Print a little, and never wait. Return whether more could be printed at once. */
bool ktap_step(struct ktap *ktap)
{
	return send_text(ktap, 0) && make_text(ktap) && send_text(ktap, 0);
}

static bool send_whole_text(struct ktap *ktap)
{
	while (!send_text(ktap, PATIENCE_MS)) {
		if (ktap->error || interrupted)
			return false;
	}
	return true;
}

static void make_summary(struct ktap *ktap)
{
	const struct vec *tests = &ktap->queue->tests;
	size_t counts[NR_RESULTS] = {};
	const struct listed_test *test;
	FILE *out = new_text(ktap);

	vec_for_each(test, tests)
		counts[test->outcome.result]++;
	put_plan(ktap, out);
	/* The plan has no place for these. This is how kselftest fails a run as a whole. */
	put_complaints(out, "Bail out! the kernel complained outside any test: ",
		       &ktap->queue->complaints);
	fprintf(out, "# Totals: pass:%zu fail:%zu skip:%zu total:%zu\n", counts[RESULT_PASSED],
		tests->len - counts[RESULT_PASSED] - counts[RESULT_SKIPPED], counts[RESULT_SKIPPED],
		tests->len);
	blob_close(out);
	ktap->to = STDOUT_FILENO;
}

void ktap_free(struct ktap *ktap)
{
	free(ktap->text.data);
	vec_release(&ktap->sections);
	arena_free(&ktap->arena);
}

/* Print the rest and a summary, and free @ktap. All sections have ended. Return a status, or -1. */
int ktap_finish(struct ktap *ktap)
{
	bool sent;

	do
		sent = send_whole_text(ktap);
	while (sent && make_text(ktap));
	if (sent) {
		make_summary(ktap);
		send_whole_text(ktap);
	}
	ktap_free(ktap);
	errno = ktap->error;
	if (errno == EPIPE)
		return 128 + SIGPIPE;
	return errno ? fail_errno("cannot write the tests' output") : 0;
}
