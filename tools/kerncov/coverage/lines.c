// SPDX-License-Identifier: GPL-2.0
/*
 * Turn the forms of a source's functions into its lines and branches.
 *
 * What runs on a line adds up: the forms of a function, and the functions that
 * a file gives when it is included twice. But a macro such as SYSCALL_DEFINE1()
 * puts whole functions on one line, which call each other. Each of those counts
 * alone, and the line ran as often as the busiest. Where lines add up, so do
 * their branches, if both have the same forks.
 */
#include <sys/param.h>

#include "coverage/draft.h"

/* What one form has on one line. */
struct piece {
	struct form *form;
	__u32 number;
	__u32 line;		/* this and the next two index the form's outline */
	__u32 first_fork;
	__u32 first_branch;
	__u32 nr_forks;
	__u32 nr_branches;
	bool alone;		/* it is all of a function */
};

static int function_order(const struct function *x, const struct function *y)
{
	return x == y ? 0 : COMPARE(x->line, y->line) ?: strcmp(x->name, y->name);
}

static int compare_functions(const void *a, const void *b)
{
	return function_order(*(struct function **)a, *(struct function **)b);
}

static int form_order(const struct form *x, const struct form *y)
{
	if (x->function == y->function)
		return 0;
	return function_order(x->function, y->function) ?:
	       place_order(&x->outline.start, &y->outline.start);
}

static int compare_forms(const void *a, const void *b)
{
	return form_order(*(struct form **)a, *(struct form **)b);
}

/* 0 if two pieces have forks that correspond. The two kinds of notes order branches differently. */
static int fork_order(const struct piece *x, const struct piece *y)
{
	const struct outline *a = &x->form->outline, *b = &y->form->outline;
	int order = COMPARE(a->derived, b->derived) ?: COMPARE(x->nr_forks, y->nr_forks);

	for (size_t i = 0; !order && i < x->nr_forks; i++)
		order = COMPARE(a->forks[x->first_fork + i].nr_branches,
				b->forks[y->first_fork + i].nr_branches);
	return order;
}

static int compare_pieces(const void *a, const void *b)
{
	const struct piece *x = a, *y = b;

	return COMPARE(x->number, y->number) ?: COMPARE(y->alone, x->alone) ?:
	       (x->alone ? form_order(x->form, y->form) : 0) ?: fork_order(x, y);
}

/* Write what @form has in @source to @piece on. Return the end. */
static struct piece *cut_form(struct form *form, const struct source *source, struct piece *piece)
{
	const struct outline *outline = &form->outline;
	__u32 fork = 0, branch = 0;

	for (__u32 i = 0; i < outline->nr_lines; i++) {
		const struct place *place = &outline->lines[i];
		struct piece one = {
			form, place->line, i, fork, branch,
			.alone = outline->nr_lines == 1 && outline->start.source == source,
		};

		for (; fork < outline->nr_forks; fork++) {
			if (place_order(&outline->forks[fork].place, place) > 0)
				break;
			one.nr_forks++;
			one.nr_branches += outline->forks[fork].nr_branches;
		}
		branch += one.nr_branches;
		if (place->source == source)
			*piece++ = one;
	}
	return piece;
}

/* The caller frees them. */
static struct piece *sorted_pieces(struct source *source, size_t *count)
{
	struct vec *forms = &source->draft->forms;
	struct piece *pieces, *end;
	struct form *form;
	size_t most = 1;

	vec_for_each(form, forms)
		most += form->outline.nr_lines;
	pieces = must_have(malloc(most * sizeof(*pieces)));
	end = pieces;
	vec_sort(forms, compare_forms);
	vec_for_each(form, forms)
		end = cut_form(form, source, end);
	*count = end - pieces;

	/* As a rule each function has one form, and lines of its own. */
	for (size_t i = 1; i < *count; i++) {
		if (compare_pieces(&pieces[i - 1], &pieces[i]) > 0) {
			qsort(pieces, *count, sizeof(*pieces), compare_pieces);
			break;
		}
	}
	return pieces;
}

/* Whether @piece adds to the branches of the one before it. */
static bool shares_branches(const struct piece *piece, const struct piece *first)
{
	return piece > first && !compare_pieces(piece - 1, piece);
}

static void new_branches(struct source *source, struct line *line, const struct piece *piece)
{
	const struct fork *forks = piece->form->outline.forks + piece->first_fork;
	const __u32 first = line->nr_branches ? line->branches[line->nr_branches - 1].fork + 1 : 0;

	for (__u32 i = 0; i < piece->nr_forks; i++) {
		for (size_t n = 0; n < forks[i].nr_branches; n++)
			line->branches[line->nr_branches++] =
				(struct branch){ .item = source->nr_items++, .fork = first + i };
	}
}

/* Add @piece to the last branches of @line, and to @line's stops. Return how often it ran. */
static __u64 add_piece(struct line *line, const struct piece *piece)
{
	struct branch *branches = line->branches + line->nr_branches - piece->nr_branches;
	const struct form *form = piece->form;
	const struct outline *outline = &form->outline;
	__u64 count;

	line->built_in |= 1ULL << form->work;
	for (__u32 i = 0; i < piece->nr_branches; i++) {
		form->branch_items[piece->first_branch + i] = branches[i].item;
		/* Forms may differ in this, and their order must not show. */
		if (outline->targets)
			branches[i].to = MAX(branches[i].to,
					     outline->targets[piece->first_branch + i]);
	}
	if (!form->counts)
		return 0;

	for (__u32 i = 0; i < piece->nr_branches; i++)
		add_count(&branches[i].count,
			  branch_counts(outline, form->counts)[piece->first_branch + i]);
	add_count(&line->stops, stop_counts(outline, form->counts)[piece->line]);
	count = line_counts(form->counts)[piece->line];
	line->ran_in |= (__u64)!!count << form->work;
	return count;
}

/* Give @fn a line of its own source. */
static void give_line(struct source *source, struct function *fn, struct line *line)
{
	if (!fn->lines) {
		size_t most = 0;

		for (const struct form *form = fn->forms; form; form = form->next)
			most += form->outline.nr_lines;
		fn->lines = arena_alloc(&source->arena, most, sizeof(struct line *));
	}
	if (!fn->nr_lines || fn->lines[fn->nr_lines - 1] != line)
		fn->lines[fn->nr_lines++] = line;
}

/* Whether the runs of two pieces of one line add up. Those that do are adjacent. */
static bool add_up(const struct piece *a, const struct piece *b)
{
	return a->alone == b->alone && (!a->alone || a->form->function == b->form->function);
}

/* Make @line, whose branches have room, of the pieces from @first to before @end. */
static void make_line(struct source *source, struct line *line, const struct piece *first,
		      const struct piece *end)
{
	const bool one_sum = add_up(first, end - 1);
	struct line_items items = { source->nr_items++ };
	__u64 count = 0;

	line->number = first->number;
	line->item = items.line;
	for (const struct piece *piece = first; piece < end; piece++) {
		struct form *form = piece->form;

		if (piece == first || !add_up(piece - 1, piece)) {
			count = 0;
			items.sum = one_sum ? items.line : source->nr_items++;
		}
		if (form->outline.start.source == source)
			give_line(source, form->function, line);
		form->line_items[piece->line] = items;
		source->derived |= form->outline.derived;
		if (!shares_branches(piece, first))
			new_branches(source, line, piece);
		add_count(&count, add_piece(line, piece));
		line->count = MAX(line->count, count);
	}
}

static void make_lines(struct source *source)
{
	size_t count, nr_lines = 0, nr_branches = 0;
	struct piece *pieces __scoped = sorted_pieces(source, &count);
	struct branch *branches;

	for (size_t i = 0; i < count; i++) {
		nr_lines += !i || pieces[i].number != pieces[i - 1].number;
		nr_branches += shares_branches(&pieces[i], pieces) ? 0 : pieces[i].nr_branches;
	}
	source->lines = arena_alloc(&source->arena, nr_lines, sizeof(*source->lines));
	branches = arena_alloc(&source->arena, nr_branches, sizeof(*branches));

	for (size_t first = 0, end = 0; first < count; first = end) {
		struct line *line = &source->lines[source->nr_lines++];

		while (end < count && pieces[end].number == pieces[first].number)
			end++;
		line->branches = branches;
		make_line(source, line, pieces + first, pieces + end);
		branches += line->nr_branches;
		source->reached |= line->count > 0;
		for (__u32 i = 0; i < line->nr_branches; i++)
			source->reached |= line->branches[i].count > 0;
	}
}

static void reverse_copies(struct function *fn)
{
	struct function_copy *rest = steal(fn->copies);

	while (rest) {
		struct function_copy *copy = rest;

		rest = copy->next;
		copy->next = fn->copies;
		fn->copies = copy;
	}
}

/* Once all copies have been added. Different sources may be finished at the same time. */
void finish_source(struct source *source)
{
	struct function *fn;

	vec_sort(&source->functions, compare_functions);
	vec_for_each(fn, &source->functions) {
		fn->item = source->nr_items++;
		source->derived |= fn->derived;
		source->reached |= fn->count > 0;
		reverse_copies(fn);
	}
	make_lines(source);
}
