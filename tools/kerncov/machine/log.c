// SPDX-License-Identifier: GPL-2.0
/*
 * The complaints in each stretch of a guest's life; see guest.h.
 *
 * They come from the kernel's own log. The console would not do: a test can lower
 * its level, it can be behind, and it does not say who wrote a line. But only the
 * console has the last words of a guest that dies, and what a flood has pushed out.
 */
#include <ctype.h>

#include "guest/guest.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "machine/console.h"
#include "machine/log.h"

/* A record's first number is below this if the kernel wrote it, and not a program. */
#define LEVELS	8

/* Undo the kernel's escapes, and leave out what console_read() does. */
static void put_message(FILE *out, const char *text)
{
	while (*text) {
		char c = *text++;

		if (c == '\\' && *text == 'x' && isxdigit((unsigned char)text[1]) && text[2]) {
			c = (char)strtol((char[]){ text[1], text[2], '\0' }, NULL, 16);
			text += strlen("x00");
		}
		if ((unsigned char)c >= ' ' || c == '\n' || c == '\t')
			fputc(c, out);
	}
	fputc('\n', out);
}

/* One @record as a console would show it, for the caller to free. */
char *log_console_line(char *record)
{
	const char *head = strsep(&record, ";");
	unsigned long long microseconds;
	struct blob line;
	FILE *out = blob_open(&line);

	/* The time is its third field. */
	for (int commas = 0; *head && commas < 2; head++)
		commas += *head == ',';
	microseconds = strtoull(head, NULL, 10);
	fprintf(out, "[%5llu.%06llu] ", microseconds / 1000000, microseconds % 1000000);
	put_message(out, strsep(&record, "\n") ?: "");
	blob_close(out);
	return line.data;
}

/* Add the complaints in the file @name, and remove it. Return false if records are missing. */
static bool take_file(struct log_reader *reader, const struct boot_files *files, const char *name,
		      struct complaints *to)
{
	const char *path = path_of("%s/%s", files->exchange, name);
	char *records __scoped = try_read_text(path), *text __scoped = NULL;
	char *rest = records, *line, *end;
	bool whole = true;
	struct blob blob;
	FILE *out = blob_open(&blob);

	while ((line = strsep(&rest, "\n"))) {
		const char *message = strchr(line, ';');
		const unsigned long priority = strtoul(line, &end, 10);
		unsigned long long number;

		/* A record's further lines name its device. */
		if (!*line || *line == ' ')
			continue;
		if (*end != ',' || !message) {
			whole = false;
			continue;
		}
		number = strtoull(end + 1, NULL, 10);
		whole &= number == reader->next || (!reader->next && reader->starts_anywhere);
		reader->next = number + 1;
		if (priority < LEVELS)
			put_message(out, message + 1);
	}
	blob_close(out);
	text = blob.data;
	complaints_find(to, text, strcmp(name, GUEST_BOOT_LOG) ? LOG_AFTER_BOOT : LOG_OF_BOOT);
	unlink(path);
	return whole;
}

static void index_by_text(struct dict *texts, const struct complaints *complaints)
{
	const struct complaint *complaint;

	vec_for_each(complaint, &complaints->all)
		dict_put(texts, complaint->text, complaint);
}

/*
 * Add the complaints of @console, which knows their suites and their times better,
 * and then those that only @logged has. One that is not in @logged is from @part.
 */
static void add_both(struct complaints *to, const char *console, const struct complaints *logged,
		     enum log_part part)
{
	struct dict in_log __scoped_dict = {}, on_console __scoped_dict = {};
	struct complaints shown __scoped_complaints = {};
	struct complaint *complaint;

	complaints_find(&shown, console, part);
	index_by_text(&in_log, logged);
	index_by_text(&on_console, &shown);
	vec_for_each(complaint, &shown.all) {
		const struct complaint *twin = dict_get(&in_log, complaint->text);

		if (twin) {
			complaint->in_boot = twin->in_boot;
			complaint->suite = complaint->suite ?: twin->suite;
		}
		complaints_add(to, complaint);
	}
	vec_for_each(complaint, &logged->all) {
		if (!dict_get(&on_console, complaint->text))
			complaints_add(to, complaint);
	}
}

/* Add the complaints since the last call. @sent says that the guest has sent its log up to now. */
void log_take(struct log_reader *reader, const struct boot_files *files, bool sent,
	      struct complaints *to)
{
	const bool started = is_file(path_of("%s/" GUEST_STARTED, files->exchange));
	const bool with_boot = !reader->past_boot;
	const off_t console_at = reader->console_at;
	struct complaints logged __scoped_complaints = {};
	const struct complaint *complaint;
	char *console __scoped = NULL;
	bool boot_whole, rest_whole;

	reader->console_at = console_size(files->console);
	boot_whole = !with_boot || take_file(reader, files, GUEST_BOOT_LOG, &logged);
	rest_whole = take_file(reader, files, GUEST_LOG, &logged) && sent;
	reader->past_boot = true;
	if (boot_whole && rest_whole) {
		vec_for_each(complaint, &logged.all)
			complaints_add(to, complaint);
		return;
	}
	console = console_read_from(files->console, console_at);
	add_both(to, console, &logged, !with_boot ? LOG_AFTER_BOOT :
				       rest_whole || !started ? LOG_OF_BOOT : LOG_WITH_BOOT);
}
