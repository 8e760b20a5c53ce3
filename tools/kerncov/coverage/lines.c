// SPDX-License-Identifier: GPL-2.0
/*
 * Turn units into line counts, with "llvm-cov gcov".
 *
 * llvm-cov prints counts only beside the text of a source that it can open, and
 * can be told no other place to look. So it gets a copy of each .gcno in which
 * the sources are renamed to one stand-in: a file of empty lines, with a place
 * for each line that the unit mentions. No user's text or path is then in the
 * output that is parsed here, and sources may have moved. Nor does llvm-cov print
 * a whole header for each unit, or confuse equal line numbers of two files.
 */
#include <sys/param.h>

#include "coverage/coverage.h"
#include "work/llvm.h"
#include "lib/legacy.h"

/* Units share stand-ins. Each is named by its length in steps: three hexadecimal digits. */
#define STEP		256
#define MAX_STEPS	0xfff

#define BATCHES_PER_CPU	4
#define MIN_BATCH	16
#define MAX_BATCH	250
#define LONG_WORK	200	/* units */

struct place {
	struct source *source;
	__u32 number;
};

/* The folder in which llvm-cov runs. A unit's files there are named by its index. */
struct stage {
	const char *dir;
	size_t nr_units;
	size_t *first;		/* by unit, and one more: where its places start */
	struct place *places;
	size_t nr_places;
	size_t room;
};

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

/* The line of the stand-in that holds line @number of @source, for the unit being staged. */
static __u32 place_line(struct stage *stage, struct source *source, __u32 number)
{
	const size_t first = stage->first[stage->nr_units];

	/* A function that the compiler made up starts at line 0. */
	if (!number)
		return 0;
	if (number > source->last_line) {
		source->places = xgrow(source->places, source->last_line + !!source->places,
				       number + 1, sizeof(*source->places));
		source->last_line = number;
	}
	if (source->places[number] <= first) {
		if (stage->nr_places == stage->room) {
			stage->room *= 2;
			stage->places = xgrow(stage->places, stage->nr_places, stage->room,
					      sizeof(*stage->places));
		}
		stage->places[stage->nr_places++] = (struct place){ source, number };
		source->places[number] = stage->nr_places;
	}
	return source->places[number] - first;
}

/* The source of each of @gcno's names. */
static struct source **find_sources(struct coverage *cov, const struct choice *choice,
				    const struct gcno *gcno)
{
	struct source **sources = xcalloc(gcno->names.len, sizeof(struct source *));
	const char *last = NULL;

	/* Each block names its file again, so most names repeat the one before. */
	for (size_t i = 0; i < gcno->names.len; i++) {
		const char *name = ((struct gcno_name *)gcno->names.at[i])->text;

		sources[i] = last && !strcmp(last, name) ? sources[i - 1] :
							   find_source(cov, choice, name);
		last = name;
	}
	return sources;
}

/* A hidden header gets the empty stand-in, unless a function may have lines in it and outside. */
static bool needs_places(const struct gcno *gcno, const struct source *source)
{
	return !source->hidden || gcno->mixed;
}

/* Return the length of the unit's stand-in, in steps. */
static size_t renumber_lines(struct stage *stage, struct gcno *gcno, struct source **sources)
{
	const struct gcno_function *fn;

	/* llvm-cov omits a function that starts after the last line with code, as these could. */
	vec_for_each(fn, &gcno->functions) {
		if (!fn->has_lines && needs_places(gcno, sources[fn->first_name]))
			place_line(stage, sources[fn->first_name], fn->file->first_line);
	}
	for (size_t i = 0; i < gcno->names.len; i++) {
		const struct words lines = ((struct gcno_name *)gcno->names.at[i])->lines;

		for (size_t n = 0; n < lines.left && needs_places(gcno, sources[i]); n++)
			lines.at[n] = place_line(stage, sources[i], lines.at[n]);
	}
	return howmany(stage->nr_places - stage->first[stage->nr_units], STEP);
}

/* Return its name, which fits in the room of the shortest in a .gcno. */
static char *make_stand_in(const struct stage *stage, size_t steps)
{
	char *name = format("%03zx", steps), *path = format("%s/%s", stage->dir, name);

	if (!is_file(path)) {
		char *text = memset(xcalloc(steps, STEP), '\n', steps * STEP);

		write_file(path, text, steps * STEP);
		free(text);
	}
	return name;
}

static void check_functions(const struct gcno *gcno, struct source **sources, __u64 *counts)
{
	const struct gcno_function *fn;

	vec_for_each(fn, &gcno->functions) {
		struct source *source = sources[fn->first_name];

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
	} else if (try_read_file(choice->notes, &blob)) {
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

/* Write llvm-cov's files for @choice, unless it has no part in the report. */
static void stage_unit(struct coverage *cov, struct stage *stage, struct choice *choice)
{
	const struct gcda *gcda = &choice->unit->gcda;
	const char *stem, *stand_in, *empty;
	struct source **sources;
	struct gcno gcno;
	struct blob blob;
	size_t steps;

	choice->counted = read_notes(cov, choice, &gcno);
	if (!choice->counted)
		return;
	sources = find_sources(cov, choice, &gcno);
	check_functions(&gcno, sources, gcda->counts);
	steps = renumber_lines(stage, &gcno, sources);
	if (steps > MAX_STEPS)
		errx(1, "%s has over %d lines of code", escape(choice->unit->path),
		     MAX_STEPS * STEP);
	stand_in = make_stand_in(stage, steps);
	empty = make_stand_in(stage, 0);
	for (size_t i = 0; i < gcno.names.len; i++)
		memcpy(((struct gcno_name *)gcno.names.at[i])->text,
		       needs_places(&gcno, sources[i]) ? stand_in : empty, sizeof("000"));
	free(sources);

	stem = format("%s/%zu", stage->dir, stage->nr_units);
	write_file(format("%s.gcno", stem), gcno.blob.data, gcno.blob.size);
	gcno_free(&gcno);
	blob = gcda_bytes(gcda);
	write_file(format("%s.gcda", stem), blob.data, blob.size);
	free(blob.data);
	stage->first[++stage->nr_units] = stage->nr_places;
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
	const struct stage *stage;
	size_t unit;
	struct line *line;
	struct vec functions;	/* those that start at the next line */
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
static bool parse_function(struct parser *ps, const char *text)
{
	const char *called = strstr(text, " called ");
	struct function *fn;

	if (!called)
		return false;
	fn = xcalloc(1, sizeof(*fn));
	fn->name = format("%.*s", (int)(called - text), text);
	add_count(&fn->count, after(called, " called "));
	vec_add(&ps->functions, fn);
	return true;
}

/* "COUNT:NUMBER:TEXT", where the count is "-" without code and "#####" for none */
static bool parse_line(struct parser *ps, const char *text)
{
	const char *colon = strchr(text, ':');
	const struct stage *stage = ps->stage;
	const struct place *place;
	unsigned long number;
	struct function *fn;
	char *rest;

	if (!colon)
		return false;
	ps->line = NULL;
	number = strtoul(colon + 1, &rest, 10);
	if (!number) {
		if (after(rest, ":Graph:"))
			ps->unit = strtoul(after(rest, ":Graph:"), NULL, 10);
		return ps->unit < stage->nr_units;
	}
	if (number > stage->first[ps->unit + 1] - stage->first[ps->unit])
		return colon[-1] == '-';

	place = &stage->places[stage->first[ps->unit] + number - 1];
	vec_for_each(fn, &ps->functions) {
		fn->line = place->number;
		vec_add(&place->source->functions, fn);
	}
	ps->functions.len = 0;
	ps->line = &place->source->lines[place->number];
	if (colon[-1] != '-') {
		ps->line->has_code = true;
		add_count(&ps->line->count, text);
	}
	return true;
}

static void parse_output(const struct stage *stage, const char *path)
{
	struct parser ps = { .stage = stage };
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
			good = parse_function(&ps, after(text, "function "));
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
static void run_batches(struct coverage *cov, const char *llvm_cov, const struct stage *stage)
{
	const size_t total = stage->nr_units;
	const char *dir = stage->dir;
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
		parse_output(stage, format("%s/%zu.out", dir, first));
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

/* Leave in @cov the sources that have code and are not hidden, sorted. */
static void finish(struct coverage *cov)
{
	struct vec shown = {};
	struct source *source;

	vec_for_each(source, &cov->sources) {
		struct tallies sum = {};

		merge_functions(source);
		tally_source(&sum, source);
		if (sum.lines.all && !source->hidden)
			vec_add(&shown, source);
	}
	vec_sort(&shown, compare_sources);
	cov->sources = shown;
}

void count_lines(struct coverage *cov, const struct vec *choices)
{
	struct stage stage = { .dir = make_temp_dir(), .room = STEP };
	struct choice *choice;
	struct source *source;
	size_t seen = 0;
	int clang = 0;

	stage.places = xcalloc(stage.room, sizeof(*stage.places));
	stage.first = xcalloc(choices->len + 1, sizeof(*stage.first));
	vec_for_each(choice, choices) {
		if (choice->build && choice->build->clang > clang)
			clang = choice->build->clang;
		stage_unit(cov, &stage, choice);
		show_progress(cov, "reading notes", ++seen, choices->len);
		check_interrupted();
	}
	vec_for_each(source, &cov->sources)
		source->lines = xcalloc(source->last_line + 1, sizeof(*source->lines));
	if (stage.nr_units)
		run_batches(cov, find_program(choose_llvm_cov(clang).command), &stage);
	free(stage.places);
	finish(cov);
}
