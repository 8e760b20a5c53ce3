/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A command's options. Its one table of them gives the parsing and the help,
 * and the help gives the manual page and bash's completion.
 */
#ifndef KERNCOV_BUILTIN_OPTIONS_H
#define KERNCOV_BUILTIN_OPTIONS_H

#include "lib/vec.h"

#define EXIT_USAGE	2

/**
 * struct command_option - one row of a table, which an empty row ends
 * @letter: its short form, or 0
 * @name: its long form
 * @value: what the help calls its value, or its choices as "a|b"; NULL if it takes none
 * @help: what it does, in one line of any length
 * @flag: is set if it is given
 * @text: gets the value
 * @list: gets each value, for an option that may be given again; the caller releases it
 */
struct command_option {
	char letter;
	const char *name;
	const char *value;
	const char *help;
	bool *flag;
	const char **text;
	struct vec *list;
};

#define OPT_FLAG(letter, name, to, help)	{ letter, name, NULL, help, .flag = (to) }
#define OPT_TEXT(letter, name, value, to, help)	{ letter, name, value, help, .text = (to) }
#define OPT_LIST(letter, name, value, to, help)	{ letter, name, value, help, .list = (to) }

/**
 * struct usage - what a command's help says besides its options
 * @synopsis: what follows "kerncov NAME"
 * @about: lines before the options
 * @notes: lines after them, or NULL
 * @takes_command: the options end at the first operand, as the rest is a command of its own
 */
struct usage {
	const char *synopsis;
	const char *about;
	const char *notes;
	bool takes_command;
};

int parse_options(int argc, char **argv, const struct usage *usage,
		  const struct command_option *options);
const char *parse_folder(int argc, char **argv, const struct usage *usage,
			 const struct command_option *options, struct vec *make_args);
__noreturn __printf(1, 2) void usage_error(const char *fmt, ...);

#endif /* KERNCOV_BUILTIN_OPTIONS_H */
