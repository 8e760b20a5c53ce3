// SPDX-License-Identifier: GPL-2.0
/* From the model to a report: the files' names, their totals, and the caveats. */
#include <stdint.h>
#include <sys/param.h>

#include "analysis/conditions.h"
#include "lib/error.h"
#include "lib/file.h"
#include "lib/parallel.h"
#include "lib/path.h"
#include "lib/text.h"
#include "work/work.h"

void add_caveat(struct report *report, enum caveat_kind kind, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vec_add(&report->caveats[kind], vformat(fmt, args));
	va_end(args);
}

void sum_totals(struct totals *sum, const struct totals *more)
{
	for (int i = 0; i < NR_MEASURES; i++) {
		sum->of[i].hit += more->of[i].hit;
		sum->of[i].all += more->of[i].all;
	}
}

struct file *next_counted(const struct report *report, struct file *file)
{
	for (; file < report->files + report->nr_files; file++) {
		if (!file->source->excluded)
			return file;
	}
	return NULL;
}

struct file *file_of(const struct report *report, const struct source *source)
{
	size_t low = 0, high = report->nr_files;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (strcmp(report->files[middle].source->path, source->path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	while (report->files[low].source != source)
		low++;
	return &report->files[low];
}

/* The counted file that a user calls @name. NULL on an error. */
const struct file *find_file(const struct report *report, const char *name)
{
	char *real __scoped = realpath(name, NULL);
	const struct file *found = NULL, *other = NULL;
	struct file *file;

	for_each_counted_file(file, report) {
		if (path_ends_in(file->label, name) || is_called(file->source, name)) {
			other = found;
			found = file;
		}
	}
	/* A name with "..", or one that several files end in, may be a path from here. */
	for_each_counted_file(file, report) {
		if (real && (!found || other) && !strcmp(file->label, real))
			return file;
	}
	if (!found)
		notice("no measured source is called %s", name);
	else if (other)
		notice("%s could be %s or %s; give more of its path", name, other->label,
		       found->label);
	return other ? NULL : found;
}

/* The length, with its last slash, of the deepest folder of @b in the first @len bytes of @a. */
size_t shared_folder(const char *a, size_t len, const char *b)
{
	size_t shared = 0;

	for (size_t i = 0; i < len && a[i] && a[i] == b[i]; i++) {
		if (a[i] == '/')
			shared = i + 1;
	}
	return shared;
}

/* For people: the label from --root on, or else from the folder that all files share. */
const char *short_name(const struct report *report, const struct file *file)
{
	const char *rest = path_below(file->label, report->root ?: report->top);

	return rest && *rest && (report->root || report->top[1]) ? rest + 1 : file->label;
}

/* The end of a work folder's path that tells it from the others. */
const char *work_name(const struct coverage *cov, size_t index)
{
	const struct vec *works = &cov->selection->works;
	const struct work *work = works->at[index];
	size_t shared = SIZE_MAX;
	const struct work *other;

	vec_for_each(other, works)
		shared = shared_folder(work->dir, shared, other->dir);
	return work->dir + shared;
}

static const char *label_with_work(struct report *report, const struct source *source)
{
	const __u64 works = source->nr_lines ? source->lines[0].built_in : 0;
	char *label =
		arena_format(&report->arena, "%s [%s]", source->path,
			     works ? work_name(report->cov, __builtin_ctzll(works)) : "other");

	for (char *slash = label + strlen(source->path); (slash = strchr(slash, '/'));)
		*slash = ' ';
	return label;
}

/* Name the @count files that have @path. It stays with the one whose text is there now. */
static void name_files(struct report *report, const char *path, struct file *files, size_t count)
{
	struct file *owner = files;

	for (struct file *file = files + count - 1; count > 1 && file >= files; file--) {
		const char *kept = file->source->kept;

		if (!kept || (is_file(path) && !files_differ(kept, path)))
			owner = file;
	}
	for (struct file *file = files; file < files + count; file++) {
		const struct source *source = file->source;
		const char *rest;

		file->path = file == owner ? path : source->kept ?:
			     arena_format(&report->arena, "%s~%td", path, file - files + 1);
		file->label = count > 1 ? label_with_work(report, source) : path;
		rest = report->root ? path_below(file->path, report->root) : NULL;
		file->name = rest && *rest ? rest + 1 : file->path;
	}
}

static void find_top(struct report *report)
{
	const struct file *first = next_counted(report, report->files);
	size_t len = SIZE_MAX;
	struct file *file;

	for_each_counted_file(file, report)
		len = shared_folder(first->label, len, file->label);
	report->top = first ? arena_format(&report->arena, "%.*s", (int)MAX(len, 2) - 1,
					   first->label) : "/";
}

static void gather_caveats(struct report *report)
{
	const struct omission *omission;
	const struct function *fn;
	size_t counted = 0, derived = 0;
	const char *text;
	struct file *file;

	vec_for_each(omission, &report->cov->omissions)
		add_caveat(report, LEFT_OUT, "%s", omission->text);
	vec_for_each(text, &report->cov->unmeasured)
		add_caveat(report, NOT_MEASURED, "%s", text);
	vec_for_each(text, &report->cov->captures->test_names) {
		if (is_carried(report->cov->captures, text))
			add_caveat(report, CARRIED, "%s", text);
	}
	for_each_counted_file(file, report) {
		counted++;
		derived += file->source->derived;
		vec_for_each(fn, &file->source->functions) {
			if (fn->impossible)
				add_caveat(report, IMPOSSIBLE, "%s: %s", short_name(report, file),
					   fn->name);
		}
	}
	if (derived)
		add_caveat(report, DERIVED,
			   "in %zu of %zu files, some counts were inferred as if every call had returned",
			   derived, counted);
}

/* The sources' paths may go through a link, as the folder @given does, or not. */
static void choose_root(struct report *report, const char *given)
{
	char *here __scoped = get_current_dir_name();
	const char *const roots[] = {
		arena_keep(&report->arena, realpath(given, NULL) ?: path_clean(given)),
		arena_keep(&report->arena,
			   path_clean(path_of("%s/%s", *given == '/' ? "" : here ?: "", given))),
	};
	const struct source *source;

	for (size_t i = 0; i < ARRAY_SIZE(roots); i++) {
		report->root = roots[i];
		vec_for_each(source, &report->cov->sources) {
			if (path_below(source->path, report->root))
				return;
		}
	}
	notice("no source is in --root %s; if they were built elsewhere, give --map OLD=NEW",
	       given);
}

static void count_file(void *files, size_t index)
{
	struct file *file = (struct file *)files + index;

	add_totals(&file->totals, file->source, NULL);
}

static void choose_measures(struct report *report)
{
	const struct reported_build *binary;

	report->shows[LINES] = true;
	report->shows[FUNCTIONS] = true;
	report->shows[BRANCHES] = true;
	vec_for_each(binary, &report->cov->builds) {
		report->shows[REGIONS] |= binary->build && binary->build->mode->mapped;
		report->shows[CONDITIONS] |= binary->build && binary->build->mode->decisions;
	}
	for (int i = 0; i < NR_MEASURES; i++)
		report->shows[i] &= report->cov->has[i];
}

/* @root is as --root gives it, or NULL. */
void report_open(struct report *report, const char *root)
{
	const struct vec *sources = &report->cov->sources;
	struct file *file;

	choose_measures(report);
	if (root)
		choose_root(report, root);
	report->nr_files = sources->len;
	report->files = arena_alloc(&report->arena, sources->len + 1, sizeof(*report->files));
	for (size_t first = 0, end = 0; first < sources->len; first = end) {
		const struct source *source = sources->at[first];

		for (; end < sources->len; end++) {
			const struct source *next = sources->at[end];

			if (strcmp(next->path, source->path))
				break;
			report->files[end].source = next;
		}
		name_files(report, source->path, &report->files[first], end - first);
	}

	find_top(report);
	report->glob_top = report->top;
	if (report->filters) {
		apply_filters(report);
		find_top(report);
		apply_markers(report);
	}
	parallel_for(report->nr_files, count_file, report->files);
	for_each_counted_file(file, report)
		sum_totals(&report->totals, &file->totals);
	for (int i = 0; i < NR_MEASURES; i++)
		report->justified.of[i].all = report->totals.of[i].all;
	gather_caveats(report);
	list_faults(report);
	list_conditions(report);
}

static void add_test_lines(struct report *report, const struct test_counts *test)
{
	const struct source *source = test->source;
	struct test_lines *found __scoped =
		xcalloc(1, sizeof(*found) + source->nr_lines * sizeof(*found->ranges));
	bool in_range = false;

	found->test = report->tests.len;
	for (const struct line *line = source->lines; line < source->lines + source->nr_lines;
	     line++) {
		const bool ran = test->counts[line->item];

		if (ran && !in_range)
			found->ranges[found->nr_ranges++].first = line->number;
		if (ran)
			found->ranges[found->nr_ranges - 1].last = line->number;
		in_range = ran;
	}
	if (found->nr_ranges)
		vec_add(&file_of(report, source)->tests,
			arena_copy(&report->arena, found,
				   sizeof(*found) + found->nr_ranges * sizeof(*found->ranges)));
}

static int add_test(void *context, const char *test, const struct test_counts *each, size_t count)
{
	struct report *report = context;

	if (!*test)
		return 0;
	for (size_t i = 0; i < count; i++)
		add_test_lines(report, &each[i]);
	note_crash(report, test, each, count);
	vec_add(&report->tests, arena_text(&report->arena, test));
	return 0;
}

/* Note which lines each test ran. The captures must have kept each test's counts. */
int gather_tests(struct report *report)
{
	note_lone_crash(report);
	return report->cov->captures->test_names.len ?
	       visit_tests(report->cov, add_test, report) : 0;
}

void report_free(struct report *report)
{
	for (size_t i = 0; i < report->nr_files; i++) {
		vec_release(&report->files[i].tests);
		vec_release(&report->files[i].justifications);
		vec_release(&report->files[i].findings);
	}
	vec_free(&report->unshown);
	for (int kind = 0; kind < NR_CAVEAT_KINDS; kind++) {
		vec_free(&report->caveats[kind]);
		vec_free(&report->mcdc_caveats[kind]);
	}
	if (report->base)
		vec_release(&report->base->losses);
	vec_release(&report->tests);
	vec_release(&report->crashes);
	vec_release(&report->gaps);
	vec_release(&report->headers);
	vec_free(&report->failures);
	arena_free(&report->arena);
}
