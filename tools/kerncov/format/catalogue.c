// SPDX-License-Identifier: GPL-2.0
/* From a line of the catalogue to the numbers that the plugin's ir/switches.cpp reads. */
#include <ctype.h>
#include <linux/kerncov_faults.h>

#include "format/catalogue.h"
#include "lib/embed.h"
#include "lib/error.h"
#include "lib/text.h"

#define BLANKS		" \t"
#define MOST_ARGUMENTS	32
#define ERESTARTSYS	512
#define GIVES_MEMORY	(KERNCOV_GIVES_ADDRESS | KERNCOV_GIVES_PAGE | KERNCOV_GIVES_PERCPU)

enum how { SKIP, AFTERWARDS, BAD_ADDRESS, FREES_LATER };

/* Arguments count from 1. */
struct entry {
	enum how how;
	long value;
	unsigned int flags;
	long size, other, nr_parameters;
	const char *first;
	long first_arguments[2];
};

EMBED(faults_list, "scripts/faults.list");

const char *our_catalogue(void)
{
	return faults_list;
}

/* Add those of ours. */
void catalogue_names(struct dict *names)
{
	char *text __scoped = xstrdup(faults_list);
	char *rest = text, *line;

	while ((line = cut_line(&rest))) {
		line[strcspn(line, BLANKS)] = '\0';
		if (is_identifier(line))
			dict_put(names, line, names);
	}
}

static bool parse_argument(const char *text, long *number)
{
	char *end;

	*number = strtol(text, &end, 10);
	return isdigit((unsigned char)*text) && !*end && *number >= 1 && *number <= MOST_ARGUMENTS;
}

static bool parse_failure(struct entry *entry, const char *word)
{
	char *end;

	if (after(word, "bad-address=")) {
		entry->how = BAD_ADDRESS;
		return parse_argument(after(word, "bad-address="), &entry->value);
	}
	if (!strcmp(word, "frees-later"))
		entry->how = FREES_LATER;
	if (entry->how || !strcmp(word, "NULL"))
		return true;
	for (int error = 1; *word == '-' && error <= ERESTARTSYS; error++) {
		entry->value = -error;
		if (!strcmp(word + 1, error == ERESTARTSYS ? "ERESTARTSYS" :
				      strerrorname_np(error) ?: "-"))
			return true;
	}
	errno = 0;
	entry->value = strtol(word, &end, 0);
	return !*end && !errno;
}

/* NAME(A) or NAME(A,B) */
static bool parse_first(struct entry *entry, char *text)
{
	entry->first = strsep(&text, "(");
	if (!is_identifier(entry->first) || !text || !ends_with(text, ")"))
		return false;
	text[strlen(text) - 1] = '\0';
	return parse_argument(strsep(&text, ","), &entry->first_arguments[0]) &&
	       (!text || parse_argument(text, &entry->first_arguments[1]));
}

static bool parse_setting(struct entry *entry, char *value)
{
	const struct {
		const char *key;
		unsigned int flag;
		long *argument;
	} settings[] = {
		{ "size", 0, &entry->size }, { "arguments", 0, &entry->nr_parameters },
		{ "old", KERNCOV_IF_GROWS, &entry->other },
		{ "slab-flags", KERNCOV_IF_NO_PANIC, &entry->other },
		{ "state", KERNCOV_IF_WAKEABLE, &entry->other },
		{ "nowait", KERNCOV_IF_NOWAIT }, { "signal", KERNCOV_BY_SIGNAL },
		{ "memory", KERNCOV_GIVES_ADDRESS }, { "page", KERNCOV_GIVES_PAGE },
		{ "percpu", KERNCOV_GIVES_PERCPU },
	};
	const char *key = strsep(&value, "=");

	if (!strcmp(key, "first"))
		return value && entry->how == SKIP && parse_first(entry, value);
	if (!strcmp(key, "afterwards") && !value && entry->how == SKIP && !entry->first) {
		entry->how = AFTERWARDS;
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		long *argument = settings[i].argument;

		if (strcmp(key, settings[i].key))
			continue;
		entry->flags |= settings[i].flag;
		return argument ? value && !*argument && parse_argument(value, argument) : !value;
	}
	return false;
}

/* Write what @line says, unless it says nothing. Return NULL, or what is wrong with it. */
const char *catalogue_convert(FILE *out, char *line, bool is_users)
{
	struct entry entry = {};
	char *rest, *name, *word;

	line[strcspn(line, "#")] = '\0';
	name = strtok_r(line, BLANKS, &rest);
	if (!name)
		return NULL;
	if (!is_identifier(name))
		return problem_text("%s is not a function's name", name);
	word = strtok_r(NULL, BLANKS, &rest);
	if (!word || !parse_failure(&entry, word))
		return problem_text("say what %s fails with: NULL, a number, an error such as -EIO, or bad-address=N",
				    name);
	while ((word = strtok_r(NULL, BLANKS, &rest))) {
		char *whole __scoped = xstrdup(word);

		if (!parse_setting(&entry, word))
			return problem_text("%s is not a setting that %s can have", whole, name);
	}
	fprintf(out, "%s %d %d %ld %u %d %ld %ld %ld %s %ld %ld\n", name, is_users, entry.how,
		entry.value, entry.flags, !!(entry.flags & GIVES_MEMORY), entry.size, entry.other,
		entry.nr_parameters, entry.first ?: "-", entry.first_arguments[0],
		entry.first_arguments[1]);
	return NULL;
}
