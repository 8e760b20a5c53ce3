// SPDX-License-Identifier: GPL-2.0
/*
 * Turn units into line counts, with "llvm-cov gcov".
 *
 * llvm-cov prints counts only beside the text of a source that it can open, and
 * can be told no other place to look. So it gets a copy of each .gcno in which
 * every source is renamed to a stand-in: a file of empty lines, whose name is
 * the source's number. No user's text or path is then in the output that is
 * parsed here, sources may have moved, and hidden headers cost nothing.
 *
 * llvm-cov also prints all of a header for each unit that uses it, which would
 * be most of the work. So lines are renumbered too, for a short stand-in with a
 * place only for each line that the notes mention. Where a function has lines of
 * two files, llvm-cov confuses equal numbers, so its unit gets full stand-ins.
 */
#include <sys/param.h>

#include "coverage.h"
#include "llvm.h"

/* Three of these and a NUL fit in the room of the shortest name. */
static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
#define BASE		(sizeof(digits) - 1)
#define MAX_SOURCES	(BASE * BASE * BASE / 2)
#define NAME_SIZE	4

#define BATCHES_PER_CPU	4
#define MIN_BATCH	16
#define MAX_BATCH	250
#define LONG_WORK	200	/* units */

static void name_stand_in(char *out, const struct source *source, bool full)
{
	size_t index = 2 * source->index + full;

	for (int i = 0; i < NAME_SIZE - 1; i++, index /= BASE)
		out[i] = digits[index % BASE];
	out[NAME_SIZE - 1] = '\0';
}

static struct source *stand_in_source(const struct coverage *cov, const char *name, bool *full)
{
	size_t index = 0;

	if (strspn(name, digits) != NAME_SIZE - 1)
		return NULL;
	for (int i = NAME_SIZE - 1; i--;)
		index = index * BASE + (strchr(digits, name[i]) - digits);
	*full = index % 2;
	return index / 2 < cov->sources.len ? cov->sources.at[index / 2] : NULL;
}

static void show_progress(const struct coverage *cov, const char *step, size_t done, size_t total)
{
	static size_t shown;

	if (cov->quiet || total < LONG_WORK)
		return;
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "\r%s: %zu of %zu%s", step, done, total, done == total ? "\n" : "");
	else if (done * 4 / total != shown)
		warnx("%s: %zu of %zu", step, done, total);
	shown = done * 4 / total % 4;
}

static void place_lines(struct source *source, const struct gcno_name *name, bool full)
{
	if (name->last_line > source->last_line) {
		source->places = xgrow(source->places, source->last_line + !!source->places,
				       name->last_line + 1, sizeof(*source->places));
		source->last_line = name->last_line;
	}
	for (size_t i = 0; !full && i < name->lines.left; i++) {
		__u32 *line = &name->lines.at[i];

		/* A function that the compiler made up starts at line 0. */
		if (!*line)
			continue;
		if (!source->places[*line])
			source->places[*line] = ++source->nr_places;
		*line = source->places[*line];
	}
}

static void rename_sources(struct coverage *cov, const struct choice *choice, struct gcno *gcno)
{
	struct source *source = NULL;
	struct gcno_name *name;
	char *last = NULL;

	/* Each block names its file again, so most names repeat the one before. */
	vec_for_each(name, &gcno->names) {
		if (!last || strcmp(last, name->text)) {
			free(last);
			last = format("%s", name->text);
			source = find_source(cov, choice, last);
		}
		if (source->index >= MAX_SOURCES)
			errx(1, "the data names more than %zu source files", MAX_SOURCES);
		source->in_full |= gcno->mixed;
		if (!source->hidden)
			place_lines(source, name, gcno->mixed);
		name_stand_in(name->text, source, gcno->mixed);
	}
	free(last);
}

static void check_functions(struct coverage *cov, const struct gcno *gcno, __u64 *counts)
{
	const struct gcno_function *fn;
	bool full;

	vec_for_each(fn, &gcno->functions) {
		struct source *source = stand_in_source(cov, fn->file->text, &full);

		if (!gcno_flow_is_possible(fn, counts) && !vec_has(&source->inexact, fn->name))
			vec_add(&source->inexact, format("%s", fn->name));
		for (__u32 i = 0; i < fn->key.nr_counters; i++, counts++) {
			if ((__s64)*counts < 0)
				*counts = 0;
		}
	}
}

/* Read @choice's notes. Return false if it has no part in the report, and say why if it should. */
bool read_notes(struct coverage *cov, const struct choice *choice, struct gcno *gcno)
{
	struct unit *unit = choice->unit;
	const struct gcda_table *table = unit->gcda.table;
	struct blob blob = unit->notes_data;
	const char *problem;

	if (table && !table->nr_functions && table->stamp == ~0U)
		return false;
	if (!choice->notes) {
		blob.data = xcopy(blob.data, blob.size);
	} else if (read_file(choice->notes, &blob)) {
		warn("%s is left out: cannot read %s%s", escape(unit->path), escape(choice->notes),
		     choice->build ? "" : " (see -w and --map)");
		cov->incomplete = true;
		return false;
	}

	problem = gcno_parse(gcno, blob);
	if (!problem && !table)
		unit->gcda = gcno_zeros(gcno);
	if (!problem && !gcno_matches(gcno, unit->gcda.table))
		problem = "is from another build, or the counts are cut short";
	if (problem) {
		warnx("%s is left out: %s %s", escape(unit->path),
		      escape(choice->notes ?: "its .gcno"), problem);
		cov->incomplete = true;
		gcno_free(gcno);
	}
	return !problem;
}

/* Write llvm-cov's two files for @choice as @stem. Return false if it has no part in the report. */
static bool stage_unit(struct coverage *cov, struct choice *choice, const char *stem)
{
	const struct gcda *gcda = &choice->unit->gcda;
	struct gcno gcno;
	struct blob blob;

	choice->counted = read_notes(cov, choice, &gcno);
	if (!choice->counted)
		return false;
	rename_sources(cov, choice, &gcno);
	check_functions(cov, &gcno, gcda->counts);
	write_file(format("%s.gcno", stem), gcno.blob.data, gcno.blob.size);
	gcno_free(&gcno);

	blob = gcda_bytes(gcda);
	write_file(format("%s.gcda", stem), blob.data, blob.size);
	free(blob.data);
	return true;
}

static void write_stand_in(const char *dir, const struct source *source, bool full)
{
	const size_t size = full ? source->last_line : source->nr_places;
	char name[NAME_SIZE], *text = xcalloc(size, 1);

	memset(text, '\n', size);
	name_stand_in(name, source, full);
	write_file(format("%s/%s", dir, name), text, size);
	free(text);
}

static void write_stand_ins(struct coverage *cov, const char *dir)
{
	struct source *source;

	vec_for_each(source, &cov->sources) {
		write_stand_in(dir, source, false);
		if (source->in_full)
			write_stand_in(dir, source, true);
		source->lines = xcalloc(source->last_line + 1, sizeof(*source->lines));
		source->numbers = xcalloc(source->nr_places + 1, sizeof(*source->numbers));
		for (__u32 number = 1; number <= source->last_line; number++)
			source->numbers[source->places[number]] = number;
	}
}

/* Add the number at @text. One that has wrapped belongs to a flagged function, and counts as 0. */
static void add_count(__s64 *sum, const char *text)
{
	__s64 count = (__s64)strtoull(text, NULL, 10);

	if (*sum == NOT_REACHED)
		*sum = 0;
	if (count > 0 && __builtin_add_overflow(*sum, count, sum))
		*sum = __LONG_LONG_MAX__;
}

struct parser {
	struct coverage *cov;
	struct source *source;
	bool full;		/* which of its stand-ins this is */
	struct line *line;
	size_t placed;		/* the source's functions that have their line */
};

/* "branch  0 taken 5" or "branch  0 never executed" */
static bool parse_branch(struct line *line, const char *text)
{
	char *rest;
	unsigned long index = strtoul(text, &rest, 10);

	if (!line || index > line->nr_branches)
		return false;
	if (index == line->nr_branches) {
		line->branches = xgrow(line->branches, index, index + 1, sizeof(*line->branches));
		line->branches[line->nr_branches++] = NOT_REACHED;
	}
	if (after(rest, " taken "))
		add_count(&line->branches[index], after(rest, " taken "));
	return true;
}

/* "function NAME called 7 returned ...", ahead of the function's first line */
static bool parse_function(struct source *source, const char *text)
{
	const char *called = strstr(text, " called ");
	struct function *fn;

	if (!source || !called)
		return false;
	fn = xcalloc(1, sizeof(*fn));
	fn->name = format("%.*s", (int)(called - text), text);
	add_count(&fn->count, after(called, " called "));
	vec_add(&source->functions, fn);
	return true;
}

/* "COUNT:NUMBER:TEXT", where the count is "-" without code and "#####" for none */
static bool parse_line(struct parser *ps, const char *text)
{
	const char *colon = strchr(text, ':'), *name;
	unsigned long number;
	char *rest;

	if (!colon)
		return false;
	number = strtoul(colon + 1, &rest, 10);
	if (!number) {
		name = after(rest, ":Source:");
		if (!name)
			return true;
		ps->source = stand_in_source(ps->cov, name, &ps->full);
		ps->placed = ps->source ? ps->source->functions.len : 0;
		ps->line = NULL;
		return ps->source;
	}
	if (!ps->source || number > (ps->full ? ps->source->last_line : ps->source->nr_places))
		return false;
	if (!ps->full)
		number = ps->source->numbers[number];

	while (ps->placed < ps->source->functions.len)
		((struct function *)ps->source->functions.at[ps->placed++])->line = number;
	ps->line = &ps->source->lines[number];
	if (colon[-1] != '-') {
		ps->line->has_code = true;
		add_count(&ps->line->count, text);
	}
	return true;
}

static void parse_output(struct coverage *cov, const char *path)
{
	struct parser ps = { .cov = cov };
	FILE *in = fopen(path, "re");
	char *text = NULL;
	size_t room = 0;

	if (!in)
		err(1, "cannot read %s", path);
	while (getline(&text, &room, in) > 0) {
		bool good;

		if (*text == 'b' && after(text, "branch "))
			good = parse_branch(ps.line, after(text, "branch "));
		else if (*text == 'f' && after(text, "function "))
			good = parse_function(ps.source, after(text, "function "));
		else
			good = parse_line(&ps, text);
		if (!good)
			errx(1, "cannot understand this line from llvm-cov: %s", escape(text));
	}
	free(text);
	fclose(in);
	unlink(path);
}

/* Start llvm-cov on @count units from number @first on. */
static pid_t start_batch(const char *llvm_cov, const char *dir, size_t first, size_t count)
{
	struct vec argv = {};

	vec_add_all(&argv, llvm_cov, "gcov", "-t", "-b", "-c");
	for (size_t i = first; i < first + count; i++)
		vec_add(&argv, format("%zu.gcda", i));
	return spawn(&argv, (struct spawn){ dir, format("%s/%zu.out", dir, first),
					    format("%s/%zu.err", dir, first), NULL });
}

/* Keep every CPU busy with llvm-cov, and parse each batch while the next ones run. */
static void run_batches(struct coverage *cov, const char *llvm_cov, const char *dir, size_t total)
{
	size_t cpus = nr_cpus(), size = total / (cpus * BATCHES_PER_CPU), started = 0;
	pid_t *pids = xcalloc(total, sizeof(*pids));

	size = MAX(MIN_BATCH, MIN(size, MAX_BATCH));
	for (size_t first = 0; first < total; first += size) {
		struct blob errors;
		int status;

		for (; started < total && started <= first + cpus * size; started += size)
			pids[started] = start_batch(llvm_cov, dir, started,
						    MIN(size, total - started));
		status = wait_for(pids[first]);
		errors = must_read(format("%s/%zu.err", dir, first));
		if (status || errors.size)
			errx(1, "%s failed with status %d:\n%s", llvm_cov, status, errors.data);
		parse_output(cov, format("%s/%zu.out", dir, first));
		show_progress(cov, "counting units", MIN(first + size, total), total);
	}
}

static int compare_functions(const void *a, const void *b)
{
	const struct function *x = *(struct function **)a, *y = *(struct function **)b;

	return strcmp(x->name, y->name) ?: (x->line > y->line) - (x->line < y->line);
}

/* A header's function appears once for each unit that uses it. */
static void merge_functions(struct source *source)
{
	struct function *fn, *last = NULL;
	struct vec merged = {};

	vec_sort(&source->functions, compare_functions);
	vec_for_each(fn, &source->functions) {
		if (!last || strcmp(last->name, fn->name)) {
			last = fn;
			vec_add(&merged, fn);
		} else if (__builtin_add_overflow(last->count, fn->count, &last->count)) {
			last->count = __LONG_LONG_MAX__;
		}
	}
	source->functions = merged;
}

static int compare_sources(const void *a, const void *b)
{
	return strcmp((*(struct source **)a)->path, (*(struct source **)b)->path);
}

/* Leave in @cov the sources that have code, sorted. */
static void finish(struct coverage *cov)
{
	struct vec shown = {};
	struct source *source;

	vec_for_each(source, &cov->sources) {
		struct tallies sum = {};

		merge_functions(source);
		tally_source(&sum, source);
		if (sum.lines.all)
			vec_add(&shown, source);
	}
	vec_sort(&shown, compare_sources);
	cov->sources = shown;
}

void count_lines(struct coverage *cov, const struct vec *choices)
{
	char *dir = make_temp_dir();
	struct choice *choice;
	size_t staged = 0, seen = 0;
	int clang = 0;

	vec_for_each(choice, choices) {
		if (choice->build && choice->build->clang > clang)
			clang = choice->build->clang;
		staged += stage_unit(cov, choice, format("%s/%zu", dir, staged));
		show_progress(cov, "reading notes", ++seen, choices->len);
		check_interrupted();
	}
	write_stand_ins(cov, dir);
	if (staged)
		run_batches(cov, find_program(choose_llvm_cov(clang).command), dir, staged);
	finish(cov);
}
