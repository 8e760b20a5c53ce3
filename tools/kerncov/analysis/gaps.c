// SPDX-License-Identifier: GPL-2.0
/*
 * The gaps, and what each keeps from running.
 *
 * Stretches and functions that never ran are the nodes of a graph, whose edges are their
 * calls. A function counts for the gap through which all ways to it lead. One that has no
 * such gap, since nothing calls it, several do, or it is a callback, is a gap itself.
 */
#include "analysis/conditions.h"
#include "analysis/gaps.h"
#include "analysis/justify.h"
#include "lib/dominators.h"
#include "lib/path.h"
#include "lib/text.h"

/* A node of that graph. */
struct candidate {
	struct node node;	/* first */
	struct gap gap;
	size_t nr_lines;	/* its own */
};

/* Each array is by item. */
struct of_file {
	struct candidate **candidates;	/* of a function or a branch */
	bool *counted;			/* a line that a candidate has */
	bool *added;			/* a line of the patch; NULL if the file has none */
	struct vec gaps;
};

struct finder {
	struct report *report;
	struct of_file *files;
	struct vec candidates;
	struct dict by_function;
	struct arena arena;
};

/* It lasts to the end of the block. */
#define key_of(fn)	path_of("%p", fn)

/* NULL for a source that is excluded. */
static struct of_file *state_of(struct finder *fd, const struct source *source)
{
	struct of_file *state;

	if (source->excluded)
		return NULL;
	state = &fd->files[file_of(fd->report, source) - fd->report->files];
	if (!state->counted) {
		state->candidates = arena_alloc(&fd->arena, source->nr_items, sizeof(void *));
		state->counted = arena_alloc(&fd->arena, source->nr_items, sizeof(bool));
	}
	return state;
}

static void note_patch(struct finder *fd, const struct patch_coverage *patch)
{
	for (const struct changed_file *changed = patch->files;
	     changed < patch->files + patch->nr_files; changed++) {
		struct of_file *state = changed->added ? state_of(fd, changed->file->source) : NULL;

		if (state && !state->added)
			state->added = arena_alloc(&fd->arena, changed->file->source->nr_items, 1);
		for (size_t i = 0; state && i < changed->patched->lines.len; i++) {
			if (changed->added[i].line)
				state->added[changed->added[i].line->item] = true;
		}
	}
}

static bool is_wanted(const struct finder *fd, const struct of_file *state,
		      const struct line *line)
{
	return !fd->report->patch || (state->added && state->added[line->item]);
}

static void count_line(struct finder *fd, struct candidate *to, const struct source *source,
		       const struct line *line)
{
	struct of_file *state = line && !line->count && !line->excluded ? state_of(fd, source) :
									      NULL;

	if (!state || state->counted[line->item])
		return;
	state->counted[line->item] = true;
	to->nr_lines += is_wanted(fd, state, line);
	if (!to->gap.line) {
		to->gap.file = file_of(fd->report, source);
		to->gap.line = line;
	}
}

static struct candidate *add_candidate(struct finder *fd, struct gap gap)
{
	struct candidate *candidate = arena_alloc(&fd->arena, 1, sizeof(*candidate));

	candidate->gap = gap;
	vec_add(&fd->candidates, candidate);
	return candidate;
}

static void add_functions(struct finder *fd, const struct file *file)
{
	const struct function *fn;

	vec_for_each(fn, &file->source->functions) {
		struct candidate *candidate;
		bool ran = fn->count || fn->excluded || !fn->nr_lines;

		/* A task may have been inside it before the counts began. */
		for (size_t i = 0; fn->nr_lines > 1 && i < fn->nr_lines; i++)
			ran |= fn->lines[i]->count > 0;
		if (ran)
			continue;
		candidate = add_candidate(fd, (struct gap){ file, fn->lines[0], .function = fn });
		dict_put(&fd->by_function, key_of(fn), candidate);
		for (size_t i = 0; i < fn->nr_lines; i++)
			count_line(fd, candidate, file->source, fn->lines[i]);
	}
}

static bool is_justified(const struct file *file, const struct line *line,
			 const struct branch *branch)
{
	const struct justification *held;

	vec_for_each(held, &file->justifications) {
		char *name __scoped = held->line == line->number ?
					      branch_name(line, branch - line->branches) :
					      NULL;

		if (name && (after(held->text, name) || after(held->text, "branches:")))
			return true;
	}
	return false;
}

/* The copies of a function share the candidate for a branch. NULL if there is to be none. */
static struct candidate *candidate_of(struct finder *fd, const struct stretch *stretch)
{
	const struct branch *branch = stretch->branch;
	struct gap gap = { .stretch = stretch, .function = stretch->function };
	struct of_file *state;

	if (stretch->is_whole)
		return dict_get(&fd->by_function, key_of(stretch->function));
	if (!branch)
		return add_candidate(fd, gap);
	state = state_of(fd, stretch->start.source);
	if (!state || branch->count)
		return NULL;
	gap.file = file_of(fd->report, stretch->start.source);
	gap.line = line_at(gap.file->source, stretch->start.line);
	gap.column = branch->words->column;
	if (!state->candidates[branch->item])
		state->candidates[branch->item] = add_candidate(fd, gap);
	return state->candidates[branch->item];
}

static void add_stretch(struct finder *fd, const struct stretch *stretch)
{
	struct candidate *candidate = candidate_of(fd, stretch);

	for (size_t i = 0; candidate && i < stretch->nr_lines; i++)
		count_line(fd, candidate, stretch->lines[i].source,
			   line_at(stretch->lines[i].source, stretch->lines[i].line));
	for (size_t i = 0; candidate && candidate->gap.line && i < stretch->nr_callees; i++) {
		struct candidate *callee = dict_get(&fd->by_function, key_of(stretch->callees[i]));

		if (callee && !stretch->callees[i]->is_callback)
			node_link(&candidate->node, &callee->node);
	}
}

static void list_gap(struct finder *fd, const struct gap *gap)
{
	struct of_file *state = gap->line ? state_of(fd, gap->file->source) : NULL;
	const struct branch *branch = gap->stretch ? gap->stretch->branch : NULL;
	struct gap *copy;

	if (!state || (branch && is_justified(gap->file, gap->line, branch)) ||
	    (!gap->nr_lines && (!is_wanted(fd, state, gap->line) || gap->line->excluded ||
				(branch && gap->line->branches_excluded))))
		return;
	copy = arena_copy(&fd->report->arena, gap, sizeof(*gap));
	vec_add(&state->gaps, copy);
	vec_add(&fd->report->gaps, copy);
}

static void list_candidates(struct finder *fd)
{
	struct candidate *candidate;

	find_owners(&fd->candidates);
	vec_for_each(candidate, &fd->candidates) {
		struct gap *gap = &((struct candidate *)candidate->node.owner)->gap;

		gap->nr_lines += candidate->nr_lines;
		gap->nr_functions += candidate->nr_lines > 0;
	}
	vec_for_each(candidate, &fd->candidates) {
		if (candidate->node.owner == &candidate->node)
			list_gap(fd, &candidate->gap);
		node_free(&candidate->node);
	}
}

/* Otherwise the gap of one of its branches comes first. */
static bool had_both_values(const struct decision *decision, size_t index)
{
	bool had[2] = {};

	for (size_t i = 0; i < decision->nr_vectors; i++) {
		const struct vector *at = &decision->vectors[i];

		had[at->values[index] == 'T'] |= at->count && at->values[index] != '-';
	}
	return had[false] && had[true];
}

static void list_conditions_of(struct finder *fd, const struct file *file)
{
	const struct decision *decision;

	vec_for_each(decision, &file->source->decisions) {
		for (size_t i = 0; i < decision->nr_conditions; i++) {
			const struct condition *condition = &decision->conditions[i];
			const struct line *own = line_at(file->source, condition->line);
			char *advice =
				had_both_values(decision, i) ? condition_advice(decision, i) : NULL;

			if (advice)
				list_gap(fd, &(struct gap){
					file, own ?: line_from(file->source, decision->line),
					.advice = arena_keep(&fd->report->arena, advice),
					.column = own ? condition->column : 0,
				});
		}
	}
}

/* How often a test evaluated the gap's condition, or ran the last line before the gap. */
static __u64 nearness(const struct gap *gap, const __u64 *counts)
{
	const struct line *line = gap->line, *first = gap->file->source->lines;
	__u64 sum = 0;

	for (__u32 i = 0; gap->stretch && gap->stretch->branch && i < line->nr_branches; i++) {
		if (line->branches[i].fork == gap->stretch->branch->fork)
			add_count(&sum, counts[line->branches[i].item]);
	}
	if (gap->stretch && gap->stretch->branch)
		return sum;
	while (line > first && !line->count)
		line--;
	return counts[line->item];
}

/* For a function that was never called, it is the test that ran most of its file. */
static int try_test(void *context, const char *test, const struct test_counts *each, size_t count)
{
	struct finder *fd = context;
	struct gap *gap;

	for (const struct test_counts *ran = each; *test && ran < each + count; ran++) {
		const struct of_file *state = state_of(fd, ran->source);
		struct totals totals = {};

		if (!state || !state->gaps.len || !strcmp(test, FAULTS_TEST))
			continue;
		add_totals(&totals, ran->source, ran->counts);
		vec_for_each(gap, &state->gaps) {
			const __u64 near = gap->stretch || gap->advice ?
						   nearness(gap, ran->counts) :
						   totals.of[LINES].hit;

			if (near > gap->nearness ||
			    (near && near == gap->nearness && strcmp(test, gap->test) < 0)) {
				gap->nearness = near;
				gap->test = test;
			}
		}
	}
	return 0;
}

static int compare_gaps(const void *a, const void *b)
{
	const struct gap *x = *(struct gap **)a, *y = *(struct gap **)b;

	return COMPARE(y->nr_lines, x->nr_lines) ?: COMPARE(x->file, y->file) ?:
	       COMPARE(x->line, y->line) ?: COMPARE(x->column, y->column) ?:
	       COMPARE(x->stretch ? x->stretch->branch : NULL,
		       y->stretch ? y->stretch->branch : NULL);
}

int find_gaps(struct report *report)
{
	struct finder fd = { report };
	const struct stretch *stretch;
	struct file *file;
	int result = 0;

	fd.files = arena_alloc(&fd.arena, report->nr_files, sizeof(*fd.files));
	if (report->patch)
		note_patch(&fd, report->patch);
	for_each_counted_file(file, report)
		add_functions(&fd, file);
	vec_for_each(stretch, &report->cov->stretches)
		add_stretch(&fd, stretch);
	list_candidates(&fd);
	for_each_counted_file(file, report) {
		if (report->shows[CONDITIONS])
			list_conditions_of(&fd, file);
	}
	if (report->cov->captures->test_names.len && report->gaps.len)
		result = visit_tests(report->cov, try_test, &fd);
	read_gap_sources(report);
	vec_sort(&report->gaps, compare_gaps);

	for (size_t i = 0; i < report->nr_files; i++)
		vec_release(&fd.files[i].gaps);
	vec_release(&fd.candidates);
	dict_free(&fd.by_function);
	arena_free(&fd.arena);
	return result;
}
