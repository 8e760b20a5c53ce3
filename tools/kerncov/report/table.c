// SPDX-License-Identifier: GPL-2.0
/* The report in the terminal. */
#include <sys/ioctl.h>
#include <sys/param.h>

#include "lib/path.h"
#include "lib/text.h"
#include "report/outputs.h"
#include "report/rows.h"

#define ROOMY_CELL	22
#define LOG_WIDTH	120	/* for a pipe or a file */
#define NAME_ROOM	24	/* names get this much before cells keep their counts */
#define CAVEATS_SHOWN	10

struct table {
	const struct report *report;
	int screen;		/* its width, or 0 if unknown */
	int name;		/* widths */
	int cells[NR_MEASURES];
	bool percent_only;
	bool started;
};

static int screen_width(void)
{
	const long columns = strtol(getenv("COLUMNS") ?: "", NULL, 10);
	struct winsize size;

	if (columns > 0 && columns <= SHRT_MAX)
		return (int)columns;
	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

/* Columns that UTF-8 text takes, at one a character. */
static int width_of(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static const char *skip_columns(const char *text, int count)
{
	for (; count > 0 || (*text & 0xc0) == 0x80; text++)
		count -= (*text & 0xc0) != 0x80;
	return text;
}

/* Print @text in at most @room columns, without its middle if need be. Return how many. */
static int print_within(const char *text, int room)
{
	const int width = width_of(text), head = (room - 3) / 3;

	if (width <= room || room < 8) {
		fputs(text, stdout);
		return width;
	}
	printf("%.*s...%s", (int)(skip_columns(text, head) - text), text,
	       skip_columns(text, width - (room - 3 - head)));
	return room;
}

static char *row_name(const struct row *row, size_t skip)
{
	char *name __scoped = escape(row->path + skip);

	return format("%s%s", name, row->inexact ? " *" : "");
}

static int widest_name(void *const *rows, size_t count, size_t skip)
{
	int width = width_of("Total");

	for (size_t i = 0; i < count; i++) {
		char *name __scoped = row_name(rows[i], skip);

		width = MAX(width, width_of(name));
	}
	return width;
}

/* The length of the folder, with its slash, that has all these rows inside it. */
static size_t folder_of(void *const *rows, size_t count)
{
	const struct row *first = rows[0], *last = rows[count - 1];

	return shared_folder(first->path, strlen(first->path) - 1, last->path);
}

/* Size the cells for @style: 0 is roomy, 1 tight, 2 without counts. Return their whole width. */
static int size_cells(struct table *table, int style)
{
	int sum = 0;

	table->percent_only = style == 2;
	for (int i = 0; i < NR_MEASURES; i++) {
		const size_t all = table->report->totals.of[i].all;
		const char *widest = ratio_of(((struct ratio){ all, all }));
		const int need = MAX(width_of(style == 2 ? "100.0%" : widest),
				     width_of(measure_words[i].title));

		table->cells[i] = MAX(need + (style < 2), style ? 0 : ROOMY_CELL);
		sum += table->report->shows[i] ? table->cells[i] + 1 : 0;
	}
	return sum;
}

static void lay_out(struct table *table, int names)
{
	const int width = table->screen ?: LOG_WIDTH;
	int room = width - size_cells(table, 0);

	if (room < names)
		room = width - size_cells(table, 1);
	if (room < MIN(names, NAME_ROOM))
		room = width - size_cells(table, 2);
	table->name = MIN(names, MAX(room, 8));
}

/* With NULL for @totals, print the titles. */
static void print_row(const struct table *table, const char *name, const struct totals *totals)
{
	const int used = print_within(name, table->screen ? table->name : INT_MAX);

	printf("%*s", MAX(table->name - used, 0), "");
	for (int i = 0; i < NR_MEASURES; i++) {
		if (table->report->shows[i])
			printf(" %*s", table->cells[i], !totals ? measure_words[i].title :
			       table->percent_only ? percent_of(totals->of[i]) :
						     ratio_of(totals->of[i]));
	}
	putchar('\n');
}

static void print_section(struct table *table, void *const *rows, size_t count, size_t skip)
{
	char *folder __scoped = format("%.*s", (int)MAX(skip, 2) - 1, ((struct row *)*rows)->path);
	char *safe __scoped = escape(folder);

	fputs("In ", stdout);
	print_within(safe, table->screen ? table->screen - 4 : INT_MAX);
	puts(":");
	if (!table->started)
		print_row(table, "File", NULL);
	table->started = true;
	for (size_t i = 0; i < count; i++) {
		char *name __scoped = row_name(rows[i], skip);

		print_row(table, name, &((struct row *)rows[i])->totals);
	}
}

/* Rows whose names would not fit, or that share only "/", go under deeper folders' headings. */
static void print_rows(struct table *table, void *const *rows, size_t count)
{
	const size_t skip = folder_of(rows, count);
	struct vec direct __scoped_vec = {};

	if (skip > 1 && widest_name(rows, count, skip) <= table->name) {
		print_section(table, rows, count, skip);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		if (folder_of(rows + i, 1) == skip)
			vec_add(&direct, rows[i]);
	}
	if (direct.len)
		print_section(table, direct.at, direct.len, skip);
	for (size_t first = 0, len; first < count; first += len) {
		for (len = 1; first + len < count && folder_of(rows + first, len + 1) > skip;)
			len++;
		if (folder_of(rows + first, len) > skip)
			print_rows(table, rows + first, len);
	}
}

/* Unless @all, a long list is cut short. */
static void print_list(FILE *out, const char *title, const struct vec *texts, bool all)
{
	const size_t shown = all ? texts->len : MIN(texts->len, CAVEATS_SHOWN);

	if (shown)
		fprintf(out, "\n%s\n", title);
	for (size_t i = 0; i < shown; i++) {
		char *safe __scoped = printable(texts->at[i]);

		fprintf(out, "  %s\n", safe);
	}
	if (shown < texts->len)
		fprintf(out, "  and %zu more, which --all lists\n", texts->len - shown);
}

/* Omissions are never cut short. */
void print_caveats(const struct report *report, FILE *out, bool all)
{
	static const char inexact[] =
		"* Inexact: a task was inside these functions, or with --inexact, CPUs raced.";

	for (int kind = 0; kind < NR_CAVEAT_KINDS; kind++)
		print_list(out, kind == IMPOSSIBLE ? inexact : path_of("%s:", caveat_titles[kind]),
			   &report->caveats[kind], all || kind == LEFT_OUT);
}

void print_table(const struct report *report, bool all)
{
	struct table table = { report, screen_width() };
	struct vec rows __scoped_items = {};
	const bool has_folders = make_rows(&rows, report, all);

	if (!rows.len)
		return;
	lay_out(&table, MAX(widest_name(rows.at, rows.len, folder_of(rows.at, rows.len)),
			    report->caveats[JUSTIFIED].len ? width_of("Justified") : 0));
	print_rows(&table, rows.at, rows.len);
	print_row(&table, "Total", &report->totals);
	if (report->caveats[JUSTIFIED].len)
		print_row(&table, "Justified", &report->justified);
	if (has_folders)
		puts("\nFolders are summed up; --all lists every file.");
	print_list(stdout, "Not shown to decide:", &report->unshown, all);
}
