// SPDX-License-Identifier: GPL-2.0
/*
 * kerncov which: name the tests that reach a line.
 *
 * Only the functions that may have the line are cut out of each unit's notes,
 * so llvm-cov has little to do for each test.
 */
#include "builtin/builtin.h"
#include "coverage/profiles.h"
#include "lib/legacy.h"

static const char help[] =
"usage: kerncov which [OPTION...] FILE:LINE [CAPTURE...]\n"
"\n"
"Print how often each test ran a line, and the test's name, most often first.\n"
"FILE is a source's path, or the end of it. A CAPTURE may be a folder of them\n"
"(default: WORK/tests). One that is not of one test goes by its file's name.\n"
"\n"
"  -w, --work DIR     the work folder (default: " DEFAULT_WORK ")\n"
"      --map OLD=NEW  files that were built in OLD are now in NEW; may be repeated\n"
"      --build ID     of rival builds, use the one whose ID starts so\n";

struct question {
	struct coverage cov;
	struct captures all;
	const char *file;
	unsigned long line;
	struct vec paths;	/* the sources that @file could mean */
	struct vec parts;	/* struct choice: each unit's sum, and then each test's share */
};

struct answer {
	const char *test;
	__u64 count;
};

static bool may_have_line(struct question *q, const struct choice *choice, const struct gcno *gcno,
			  size_t index)
{
	const struct gcno_function *fn = gcno->functions.at[index];
	const struct gcno_function *next = vec_after(&gcno->functions, index);
	const char *last = NULL, *path = NULL;
	bool found = false;

	for (size_t i = fn->first_name; i < (next ? next->first_name : gcno->names.len); i++) {
		const struct gcno_name *name = gcno->names.at[i];

		if (strcmp(path_base(name->text), path_base(q->file)))
			continue;
		if (!last || strcmp(last, name->text))
			path = find_source(&q->cov, choice, name->text)->path;
		last = name->text;
		if (!path_ends_in(path, q->file))
			continue;
		vec_add_new(&q->paths, path);
		found |= name->first_line <= q->line && q->line <= name->last_line;
	}
	return found;
}

/* Add a part of @choice with @notes and only the @kept functions of @gcda. */
static void add_part(struct question *q, const struct choice *choice, struct blob notes,
		     const bool *kept, struct gcda gcda, const char *test)
{
	const struct gcda_table *whole = gcda.table;
	struct choice *part = xcopy(choice, sizeof(*choice));
	struct gcda_table *table = xcopy(whole, sizeof(*whole));
	const __u64 *from = gcda.counts;
	__u64 *counts = NULL, any = 0;

	table->nr_functions = 0;
	table->nr_counters = 0;
	for (size_t i = 0; i < whole->nr_functions; from += whole->functions[i++].nr_counters) {
		const struct gcda_function *fn = &whole->functions[i];
		const size_t size = sizeof(*table) + table->nr_functions * sizeof(*fn);

		if (!kept[i])
			continue;
		table = xgrow(table, size, size + sizeof(*fn), 1);
		table->functions[table->nr_functions++] = *fn;
		counts = xgrow(counts, table->nr_counters, table->nr_counters + fn->nr_counters + 1,
			       sizeof(*counts));
		for (size_t n = 0; n < fn->nr_counters; n++) {
			counts[table->nr_counters++] = from[n];
			any |= from[n];
		}
	}

	part->unit = xcopy(choice->unit, sizeof(*choice->unit));
	part->unit->gcda = (struct gcda){ table, counts };
	part->unit->notes_data = notes;
	part->notes = NULL;
	part->test = test;
	if (any || !test)
		vec_add(&q->parts, part);
}

static bool mentions(const struct choice *choice, const char *text)
{
	struct blob blob = choice->unit->notes_data;
	bool found;

	/* Notes that are missing are named when they are read in earnest. */
	if (choice->notes && try_read_file(choice->notes, &blob))
		return true;
	found = memmem(blob.data, blob.size, text, strlen(text));
	if (choice->notes)
		free(blob.data);
	return found;
}

static void cut_unit(struct question *q, const struct choice *choice)
{
	bool *kept __scoped = NULL, any = false;
	static const __u32 end_of_notes[2];
	struct blob notes;
	const char *test;
	struct gcno gcno;
	FILE *out;

	if (!mentions(choice, path_base(q->file)) || !read_notes(&q->cov, choice, &gcno))
		return;
	kept = xcalloc(gcno.functions.len, sizeof(*kept));
	out = open_memstream(&notes.data, &notes.size);
	for (size_t i = 0; i < gcno.functions.len; i++) {
		const struct gcno_function *fn = gcno.functions.at[i];
		const struct gcno_function *next = vec_after(&gcno.functions, i);

		if (!i)
			fwrite(gcno.blob.data, 1, fn->start - gcno.blob.data, out);
		kept[i] = may_have_line(q, choice, &gcno, i);
		if (kept[i])
			fwrite(fn->start, 1, (next ? next->start : gcno.end) - fn->start, out);
		any |= kept[i];
	}
	if (!fwrite(end_of_notes, sizeof(end_of_notes), 1, out) || fclose(out))
		err(1, "cannot allocate memory");
	gcno_free(&gcno);
	if (!any)
		return;

	add_part(q, choice, notes, kept, choice->unit->gcda, NULL);
	vec_for_each(test, &q->all.sharers) {
		struct gcda share = unit_share(choice->unit, test);

		if (share.counts)
			add_part(q, choice, notes, kept, share, test);
		free(share.counts);
	}
}

/* Add to @sources the lines of @profile's sum, and if it has the file, those of each test. */
static void count_profile(struct question *q, struct profile *profile, struct vec *sources)
{
	size_t done = sources->len;
	const char *test;

	index_profile(profile);
	add_region_lines(&q->cov, profile, sources);
	if (done == sources->len)
		return;
	for (; done < sources->len; done++)
		vec_add_new(&q->paths, ((struct source *)sources->at[done])->path);

	vec_for_each(test, &q->all.sharers) {
		struct profile part;

		if (index_test(&part, profile, test))
			add_region_lines(&q->cov, &part, sources);
		for (; done < sources->len; done++)
			((struct source *)sources->at[done])->test = test;
	}
}

static int compare_answers(const void *a, const void *b)
{
	const struct answer *x = *(struct answer **)a, *y = *(struct answer **)b;

	return (x->count < y->count) - (x->count > y->count) ?: strcmp(x->test, y->test);
}

static void print_answers(const struct question *q, const struct vec *sources)
{
	const char *path = q->paths.len ? q->paths.at[0] : NULL;
	const struct source *source;
	struct vec answers = {};
	struct dict by_test = {};
	struct answer *answer;
	bool has_code = false;

	if (!path)
		errx(1, "no measured source is called %s", escape(q->file));
	if (q->paths.len > 1)
		errx(1, "%s could be %s or %s; give more of its path", escape(q->file),
		     escape(path), escape(q->paths.at[1]));

	vec_for_each(source, sources) {
		const struct line *line;

		if (q->line > source->last_line || strcmp(source->path, path))
			continue;
		line = &source->lines[q->line];
		has_code |= line->has_code;
		if (!source->test || line->count <= 0)
			continue;
		answer = dict_get(&by_test, source->test);
		if (!answer) {
			answer = xcopy(&(struct answer){ source->test }, sizeof(*answer));
			dict_put(&by_test, source->test, answer);
			vec_add(&answers, answer);
		}
		add_counts(&answer->count, &(__u64){ line->count }, 1);
	}
	if (!has_code)
		errx(1, "line %lu of %s has no code", q->line, escape(path));
	if (!answers.len)
		warnx("no test reaches line %lu of %s", q->line, escape(path));
	vec_sort(&answers, compare_answers);
	vec_for_each(answer, &answers)
		printf("%llu\t%s\n", answer->count, escape(answer->test));
}

static void parse_place(struct question *q, const char *place)
{
	const char *colon = place ? strrchr(place, ':') : NULL;
	char *end = NULL;

	q->line = colon ? strtoul(colon + 1, &end, 10) : 0;
	if (!q->line || q->line > GCNO_MAX_LINE || *end || colon == place)
		usage_error("name the line as FILE:LINE");
	q->file = format("%.*s", (int)(colon - place), place);
	vec_add(&q->cov.named, q->file);
}

int cmd_which(int argc, char **argv)
{
	static const struct option options[] = {
		{ "work", required_argument, NULL, 'w' },
		{ "map", required_argument, NULL, 'm' },
		{ "build", required_argument, NULL, 'b' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct vec builds = {}, choices, profiles;
	struct work work;
	struct question q = { .cov.work = &work, .all.keep = SHARES_BY_INPUT };
	const struct choice *choice;
	struct profile *profile;
	const char *dir = NULL;
	struct coverage lines;
	int option;

	while ((option = next_option(argc, argv, ":hw:", options, help)) != -1) {
		if (option == 'w')
			dir = optarg;
		else if (option == 'm')
			add_map(&q.cov, optarg);
		else
			vec_add(&builds, optarg);
	}
	parse_place(&q, argv[optind++]);
	if (!work_open(&work, dir ?: DEFAULT_WORK) && (dir || optind == argc))
		errx(1, "%s is not a work folder; run 'kerncov build' first, or name its folder with -w",
		     escape(dir ?: DEFAULT_WORK));
	if (optind == argc && !is_dir(work_path(&work, "tests")))
		errx(1, "%s has no tests' captures; use 'kerncov run --each' first, or name captures",
		     escape(work.dir));

	catch_signals();
	if (optind == argc)
		captures_add(&q.all, work_path(&work, "tests"));
	while (optind < argc)
		captures_add(&q.all, argv[optind++]);

	choices = choose_units(&q.cov, &q.all, &builds);
	vec_for_each(choice, &choices)
		cut_unit(&q, choice);
	lines = coverage_like(&q.cov);
	count_lines(&lines, &q.parts);
	profiles = choose_profiles(&q.cov, &q.all);
	vec_for_each(profile, &profiles) {
		if (profile->build && profile->build->mode->mapped)
			count_profile(&q, profile, &lines.sources);
		else if (!profile->build)
			warnx("a raw profile is left out: the work folder does not have its build");
		q.cov.incomplete |= !profile->build;
	}

	print_answers(&q, &lines.sources);
	return q.all.refused || q.all.partial || q.cov.incomplete || lines.incomplete;
}
