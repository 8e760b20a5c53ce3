// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <sys/param.h>

#include "builtin/options.h"
#include "lib/error.h"
#include "lib/text.h"

#define HELP_WIDTH	80
#define HELP_COLUMN	28
/* What getopt_long() returns for the table's first row. */
#define FIRST_ROW	256

static const char *command_name;

void usage_error(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	notice("%s", text);
	fprintf(stderr, "Try 'kerncov %s%s--help'.\n", command_name ?: "", command_name ? " " : "");
	/* Nothing has been written yet, and nothing need be freed. */
	_exit(EXIT_USAGE);
}

/* The scripts in packaging/ read this layout. Two spaces or a new line end the option. */
static void print_option(const struct command_option *option)
{
	const char *word = option->help;
	int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

	column += printf("--%s%s%s", option->name, option->value ? " " : "", option->value ?: "");
	while (*word) {
		const int len = (int)strcspn(word, " ");

		if (word == option->help ? column + 2 > HELP_COLUMN :
					   column + 1 + len > HELP_WIDTH) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%.*s", MAX(HELP_COLUMN - column, 1), "", len, word);
		word += len + strspn(word + len, " ");
	}
	putchar('\n');
}

static __noreturn void print_help(const struct usage *usage, const struct command_option *options)
{
	printf("usage: kerncov %s %s\n\n%s\n", command_name, usage->synopsis, usage->about);
	for (; options->name; options++)
		print_option(options);
	if (usage->notes)
		printf("\n%s", usage->notes);
	_exit(fflush(stdout) ? 1 : 0);
}

/* Whether @text is an option, so that the value of the one before it has been forgotten. */
static bool is_option(const char *text, const struct command_option *options)
{
	text = after(text, "--");
	while (text && options->name && strcmp(text, options->name))
		options++;
	return text && (options->name || !strcmp(text, "help"));
}

static void take(const struct command_option *option, bool again)
{
	if (option->flag) {
		*option->flag = true;
	} else if (option->list) {
		vec_add(option->list, optarg);
	} else {
		if (again && optarg && strcmp(*option->text, optarg))
			notice("--%s is given again, so %s takes the place of %s", option->name,
			       optarg, *option->text);
		*option->text = optarg;
	}
}

/*
 * Set what @options point at. @argv[0] is the command's name. Return the index
 * of the first operand. For --help and for a mistake, this does not return.
 */
int parse_options(int argc, char **argv, const struct usage *usage,
		  const struct command_option *options)
{
	char letters[2 * UCHAR_MAX], *end = stpcpy(letters, usage->takes_command ? "+:h" : ":h");
	struct option *longs __scoped = NULL;
	bool *given __scoped = NULL;
	int count = 0, key;

	command_name = argv[0];
	while (options[count].name)
		count++;
	given = xcalloc(count, sizeof(*given));
	longs = xcalloc(count + 2, sizeof(*longs));
	longs[count] = (struct option){ "help", no_argument, NULL, 'h' };
	for (int i = 0; i < count; i++) {
		longs[i] = (struct option){
			options[i].name, !!options[i].value, NULL, FIRST_ROW + i,
		};
		if (options[i].letter)
			end += sprintf(end, "%c%s", options[i].letter, options[i].value ? ":" : "");
	}

	opterr = 0;
	while ((key = getopt_long(argc, argv, letters, longs, NULL)) != -1) {
		const char *last = argv[optind - 1];
		int row = key - FIRST_ROW;

		if (key == 'h')
			print_help(usage, options);
		if (key == '?' && optopt && !after(last, "--"))
			usage_error("unknown option -%c", optopt);
		if (key == '?')
			usage_error("unknown option %s", last);
		if (key == ':' || (optarg && !*optarg))
			usage_error("%s needs a value", *last ? last : argv[optind - 2]);
		if (optarg == last && is_option(last, options))
			usage_error("%s needs a value", argv[optind - 2]);
		for (int i = 0; i < count; i++) {
			if (options[i].letter == key)
				row = i;
		}
		take(&options[row], given[row]);
		given[row] = true;
	}
	return optind;
}

/* Likewise for a command that takes one folder, and then make's arguments. Return the folder. */
const char *parse_folder(int argc, char **argv, const struct usage *usage,
			 const struct command_option *options, struct vec *make_args)
{
	int own = 1, first;

	while (own < argc && strcmp(argv[own], "--"))
		own++;
	first = parse_options(own, argv, usage, options);
	if (own < argc)
		vec_add_list(make_args, (const char *const *)argv + own + 1);
	if (first == own)
		usage_error("name the folder to build");
	if (first < own - 1)
		usage_error("%s: give one folder, and make's arguments after '--'",
			    argv[first + 1]);
	return argv[first];
}
