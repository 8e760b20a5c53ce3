// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a list of tests. A line is a shell command, perhaps after settings of
 * the form @KEY=VALUE. To the shell such a word would be a command that does not
 * exist, so no line that runs by itself can be taken for settings.
 */
#include "lib/error.h"
#include "lib/text.h"
#include "lib/unpack.h"
#include "runner/list.h"

#define LIST_LIMIT	0x100000UL
#define SETTLE_SECONDS	5
#define MOST_SETTLE_SECONDS 3600
#define BLANKS		" \t"
#define LETTERS		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-"

static bool is_setting(const char *text)
{
	return *text == '@' && text[1 + strspn(text + 1, LETTERS)] == '=';
}

/* Cut a word, or a text in either kind of quotes, off *@text. NULL if the quotes do not end it. */
static const char *take_value(struct arena *arena, const char **text)
{
	const char *start = *text, *end;

	if (*start != '"' && *start != '\'') {
		*text += strcspn(start, BLANKS);
		return arena_copy(arena, start, *text - start);
	}
	end = strchr(start + 1, *start);
	if (!end || (end[1] && !strchr(BLANKS, end[1])))
		return NULL;
	*text = end + 1;
	return arena_copy(arena, start + 1, end - start - 1);
}

static const char *set_number(long *number, const char *key, const char *value, long most)
{
	*number = strtol(value, NULL, 10);
	if (!*value || value[strspn(value, "0123456789")] || *number > most)
		return problem_text("%s takes a whole number from 0 to %ld", key, most);
	return NULL;
}

static const char *set(struct listed_test *test, const char *key, const char *value)
{
	if (!value)
		return problem_text("the quotes after %s= must hold all of its value", key);
	if (!strcmp(key, "@timeout"))
		return set_number(&test->timeout, key, value, MOST_SECONDS);
	if (!strcmp(key, "@settle"))
		return set_number(&test->settle, key, value, MOST_SETTLE_SECONDS);
	if (!strcmp(key, "@skip"))
		return set_number(&test->skip_status, key, value, 255);
	if (!strcmp(key, "@expect")) {
		vec_add(&test->expected, value);
		return value[strspn(value, BLANKS)] ? NULL : "@expect is empty; * stands for any";
	}
	if (strcmp(key, "@name"))
		return problem_text("%s is not @name, @timeout, @settle, @skip or @expect", key);
	test->name = value;
	return value[strspn(value, BLANKS)] ? NULL : "@name is empty";
}

/* Return NULL, or what is wrong with @line. */
static const char *add_test(struct job *job, const char *line)
{
	struct listed_test test = {
		TEST_COMMAND, .timeout = job->machine.timeout, .settle = SETTLE_SECONDS,
	};
	const char *rest = line, *problem = NULL;

	for (; !problem && is_setting(rest); rest += strspn(rest, BLANKS)) {
		char *key __scoped = xcopy(rest, strcspn(rest, "="));

		rest += strlen(key) + 1;
		problem = set(&test, key, take_value(&job->arena, &rest));
		test.outcome.line = line;
	}
	if (test.expected.len)
		arena_keep(&job->arena, test.expected.at);
	if (problem)
		return problem;
	if (!*rest || *rest == '#')
		return "the command is missing";
	test.command = rest;
	test.name = test.name ?: rest;
	vec_add(&job->tests, arena_copy(&job->arena, &test, sizeof(test)));
	return NULL;
}

/* Blanks at a line's ends mean nothing to the shell, except after a backslash. */
static char *trim(char *line)
{
	size_t len;

	line += strspn(line, BLANKS);
	len = strlen(line);
	while (len > 1 && strchr(BLANKS, line[len - 1]) && line[len - 2] != '\\')
		line[--len] = '\0';
	return line;
}

/* Add the lines of the file @path, but for blank ones and comments. */
int list_read(struct job *job, const char *path)
{
	const size_t before = job->tests.len;
	struct blob list;
	char *text, *line;

	if (read_unpacked(path, LIST_LIMIT, &list))
		return -1;
	text = arena_keep(&job->arena, list.data);
	if (strlen(text) != list.size)
		return fail("%s has NUL bytes, as UTF-16 does; save it as UTF-8", path);
	text += bom_length(text);
	for (size_t number = 1; (line = cut_line(&text)); number++) {
		const char *problem;

		line = trim(line);
		job->chosen |= !!after(line, CHOSEN_MARK);
		problem = *line && *line != '#' ? add_test(job, line) : NULL;
		if (problem)
			return fail("%s:%zu: %s", path, number, problem);
	}
	return job->tests.len == before ? fail("%s has no command", path) : 0;
}

/* Make the job's command its one test. */
void list_add_command(struct job *job)
{
	struct listed_test test = { TEST_COMMAND, .timeout = job->machine.timeout };
	struct vec words __scoped_items = {};
	const char *word;

	vec_for_each(word, &job->command)
		vec_add(&words, shell_word(word));
	test.command = arena_keep(&job->arena, vec_join(&words, " "));
	test.name = test.command;
	vec_add(&job->tests, arena_copy(&job->arena, &test, sizeof(test)));
}

/* Captures of one name add up, so they must be of one command. */
int list_check_names(const struct job *job)
{
	struct dict commands __scoped_dict = {};
	const struct listed_test *test;

	vec_for_each(test, &job->tests) {
		if (strcmp(test->command, dict_get(&commands, test->name) ?: test->command))
			return fail("two different tests have the name %s", test->name);
		dict_put(&commands, test->name, test->command);
	}
	return 0;
}

/* The status for a test that failed. Its own may have said that it passed, or was skipped. */
int test_exit_status(const struct listed_test *test)
{
	const int status = test->outcome.status;

	return status <= 0 || status == test->skip_status ? 1 : status;
}

/* NULL if only a complaint made it fail. */
static char *own_reason(const struct listed_test *test)
{
	const int status = test->outcome.status;

	switch (test->outcome.result) {
	case RESULT_NONE:
		return xstrdup("did not run");
	case RESULT_STOPPED:
		return format("was running when %s", test->ended_by ?: "the run was ended");
	case RESULT_TIMEOUT:
		return format("was killed after %ld s", test->timeout);
	case RESULT_HUNG:
		return format("hung the kernel for more than %ld s", test->timeout);
	case RESULT_CRASHED:
		return test->ended_by ? format("was running when %s", test->ended_by) :
					xstrdup("crashed the guest");
	default:
		if (test->complaints.len && (status <= 0 || status == test->skip_status))
			return NULL;
		return test->command ? format("failed with status %d", status) : xstrdup("failed");
	}
}

/* Why a test failed, for the caller to free. */
char *test_reason(const struct listed_test *test)
{
	char *own __scoped = own_reason(test), *complaint __scoped = NULL;

	if (test->reason)
		return printable(test->reason);
	if (!test->complaints.len)
		return steal(own);
	complaint = printable(test->complaints.at[0]);
	return format("%s%smade the kernel complain: %s", own ?: "", own ? ", and " : "",
		      complaint);
}
