// SPDX-License-Identifier: GPL-2.0
/*
 * Turn the variants of a source's functions into its lines and branches.
 *
 * What runs on a line adds up: the variants of a function, and the functions that
 * a file gives when it is included twice. But a macro such as SYSCALL_DEFINE1()
 * puts whole functions on one line, which call each other. Each of those counts
 * alone, and the line ran as often as the busiest. Where lines add up, so do
 * their branches: those of one condition of the source, or without a description,
 * all if both have the same forks.
 */
#include <sys/param.h>

#include "coverage/draft.h"

/* What one variant has on one line. */
struct piece {
	struct variant *variant;
	__u32 number;
	__u32 line;		/* this and the next two index the variant's outline */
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

static int variant_order(const struct variant *x, const struct variant *y)
{
	if (x->function == y->function)
		return 0;
	return function_order(x->function, y->function) ?:
	       place_order(&x->outline.start, &y->outline.start);
}

static int compare_variants(const void *a, const void *b)
{
	return variant_order(*(struct variant **)a, *(struct variant **)b);
}

/* 0 if two pieces have forks that correspond. The two kinds of notes order branches differently. */
static int fork_order(const struct piece *x, const struct piece *y)
{
	const struct outline *a = &x->variant->outline, *b = &y->variant->outline;
	int order = COMPARE(a->described, b->described) ?: COMPARE(a->derived, b->derived) ?:
		    COMPARE(x->nr_forks, y->nr_forks);

	for (size_t i = 0; !order && i < x->nr_forks; i++)
		order = COMPARE(a->forks[x->first_fork + i].nr_branches,
				b->forks[y->first_fork + i].nr_branches);
	return order;
}

static int compare_pieces(const void *a, const void *b)
{
	const struct piece *x = a, *y = b;

	return COMPARE(x->number, y->number) ?: COMPARE(y->alone, x->alone) ?:
	       (x->alone ? variant_order(x->variant, y->variant) : 0) ?: fork_order(x, y);
}

/* Write what @variant has in @source to @piece on. Return the end. */
static struct piece *cut_variant(struct variant *variant, const struct source *source,
				 struct piece *piece)
{
	const struct outline *outline = &variant->outline;
	__u32 fork = 0, branch = 0;

	for (__u32 i = 0; i < outline->nr_lines; i++) {
		const struct place *place = &outline->lines[i];
		struct piece one = {
			variant, place->line, i, fork, branch,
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
	struct vec *variants = &source->draft->variants;
	struct piece *pieces, *end;
	struct variant *variant;
	size_t most = 1;

	vec_for_each(variant, variants)
		most += variant->outline.nr_lines;
	pieces = must_have(malloc(most * sizeof(*pieces)));
	end = pieces;
	vec_sort(variants, compare_variants);
	vec_for_each(variant, variants)
		end = cut_variant(variant, source, end);
	*count = end - pieces;

	/* As a rule each function has one variant, and lines of its own. */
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
	return piece > first && !piece->variant->outline.described &&
	       !compare_pieces(piece - 1, piece);
}

static __u32 next_fork(const struct line *line)
{
	return line->nr_branches ? line->branches[line->nr_branches - 1].fork + 1 : 0;
}

/* Room for each work folder's counts, or NULL if only one has @source. */
static struct work_count *new_work_counts(struct source *source)
{
	const __u64 works = source->draft->works;

	return works & (works - 1) ?
	       arena_alloc(&source->arena, MAX_WORKS - __builtin_clzll(works),
			   sizeof(struct work_count)) : NULL;
}

static void new_branches(struct source *source, struct line *line, const struct piece *piece)
{
	const struct fork *forks = piece->variant->outline.forks + piece->first_fork;
	const __u32 first = next_fork(line);

	for (__u32 i = 0; i < piece->nr_forks; i++) {
		for (size_t n = 0; n < forks[i].nr_branches; n++)
			line->branches[line->nr_branches++] = (struct branch){
				.item = source->nr_items++, .fork = first + i,
				.by_work = new_work_counts(source),
			};
	}
}

/* Add @count branches of @variant, from its @first on, to as many of a line. */
static void add_branches(struct branch *branches, const struct variant *variant, size_t first,
			 size_t count)
{
	const struct outline *outline = &variant->outline;

	for (size_t i = 0; i < count; i++) {
		const __u64 runs =
			variant->counts ? branch_counts(outline, variant->counts)[first + i] : 0;
		const __u32 to = outline->targets ? outline->targets[first + i] : 0;
		struct work_count *own = branches[i].by_work;

		variant->branch_items[first + i] = branches[i].item;
		/* Variants may differ in this, and their order must not show. */
		branches[i].to = MAX(branches[i].to, to);
		add_count(&branches[i].count, runs);
		if (!own)
			continue;
		own += variant->work;
		own->built = true;
		own->to = MAX(own->to, to);
		add_count(&own->count, runs);
	}
}

/* The branches that @line has for @fork, or NULL. */
static struct branch *known_branches(const struct line *line, const struct fork *fork)
{
	for (struct branch *at = line->branches; at < line->branches + line->nr_branches; at++) {
		if (at->words && at->words->key == fork->key &&
		    at + fork->nr_branches <= line->branches + line->nr_branches)
			return at;
	}
	return NULL;
}

static void add_described_forks(struct source *source, struct line *line, const struct piece *piece)
{
	const struct outline *outline = &piece->variant->outline;
	size_t first = piece->first_branch;

	for (size_t i = piece->first_fork; i < piece->first_fork + piece->nr_forks; i++) {
		const size_t count = outline->forks[i].nr_branches;
		struct branch *branches = known_branches(line, &outline->forks[i]);
		const __u32 fork = next_fork(line);

		for (size_t n = 0; !branches && n < count; n++)
			line->branches[line->nr_branches++] = (struct branch){
				.item = source->nr_items++, .fork = fork,
				.words = &outline->words[i], .label = outline->labels[first + n],
				.by_work = new_work_counts(source),
			};
		add_branches(branches ?: line->branches + line->nr_branches - count, piece->variant,
			     first, count);
		first += count;
	}
}

/* Add @piece to @line's branches and stops. @first is the line's first. Return how often it ran. */
static __u64 add_piece(struct source *source, struct line *line, const struct piece *piece,
		       const struct piece *first)
{
	const struct variant *variant = piece->variant;
	const struct outline *outline = &variant->outline;
	__u64 count;

	line->built_in |= 1ULL << variant->work;
	if (outline->described) {
		add_described_forks(source, line, piece);
	} else {
		if (!shares_branches(piece, first))
			new_branches(source, line, piece);
		add_branches(line->branches + line->nr_branches - piece->nr_branches, variant,
			     piece->first_branch, piece->nr_branches);
	}
	if (!variant->counts)
		return 0;
	add_count(&line->stops, stop_counts(outline, variant->counts)[piece->line]);
	count = line_counts(variant->counts)[piece->line];
	line->ran_in |= (__u64)!!count << variant->work;
	return count;
}

/* Give @fn a line of its own source. */
static void give_line(struct source *source, struct function *fn, struct line *line)
{
	if (!fn->lines) {
		size_t most = 0;

		for (const struct variant *variant = fn->variants; variant; variant = variant->next)
			most += variant->outline.nr_lines;
		fn->lines = arena_alloc(&source->arena, most, sizeof(struct line *));
	}
	if (!fn->nr_lines || fn->lines[fn->nr_lines - 1] != line)
		fn->lines[fn->nr_lines++] = line;
}

/* Whether the runs of two pieces of one line add up. Those that do are adjacent. */
static bool add_up(const struct piece *a, const struct piece *b)
{
	return a->alone == b->alone && (!a->alone || a->variant->function == b->variant->function);
}

/* Make @line, whose branches have room, of the pieces from @first to before @end. */
static void make_line(struct source *source, struct line *line, const struct piece *first,
		      const struct piece *end)
{
	const bool one_sum = add_up(first, end - 1);
	struct line_items items = { source->nr_items++ };
	__u64 count = 0, of_work[MAX_WORKS];

	line->number = first->number;
	line->item = items.line;
	line->by_work = new_work_counts(source);
	for (const struct piece *piece = first; piece < end; piece++) {
		struct variant *variant = piece->variant;
		const __u64 runs = add_piece(source, line, piece, first);

		if (piece == first || !add_up(piece - 1, piece)) {
			count = 0;
			memset(of_work, 0, line->by_work ? sizeof(of_work) : 0);
			items.sum = one_sum ? items.line : source->nr_items++;
		}
		if (variant->outline.start.source == source)
			give_line(source, variant->function, line);
		variant->line_items[piece->line] = items;
		source->derived |= variant->outline.derived;
		source->described |= variant->outline.described;
		add_count(&count, runs);
		line->count = MAX(line->count, count);
		if (line->by_work) {
			struct work_count *own = &line->by_work[variant->work];

			add_count(&of_work[variant->work], runs);
			*own = (struct work_count){ MAX(own->count, of_work[variant->work]), 0,
						    true };
		}
	}
	line->stops_item = line->stops ? source->nr_items++ : 0;
	for (const struct piece *piece = first; line->stops && piece < end; piece++)
		piece->variant->line_items[piece->line].stops = line->stops_item;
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

/* A unit that does not use a function speaks for it only if no other does. */
static void drop_uncompiled(struct source *source)
{
	struct vec variants __scoped_vec = source->draft->variants;
	struct vec functions __scoped_vec = source->functions;
	struct function *fn;
	struct variant *variant;

	source->draft->variants = (struct vec){};
	source->functions = (struct vec){};
	vec_for_each(variant, &variants) {
		if (variant->outline.use == variant->function->use)
			vec_add(&source->draft->variants, variant);
	}
	vec_for_each(fn, &functions) {
		if (fn->use != NOT_COMPILED_HERE)
			vec_add(&source->functions, fn);
	}
}

/* Once all copies have been added. Different sources may be finished at the same time. */
void finish_source(struct source *source)
{
	struct function *fn;

	drop_uncompiled(source);
	vec_sort(&source->functions, compare_functions);
	vec_for_each(fn, &source->functions) {
		fn->item = source->nr_items++;
		source->derived |= fn->derived;
		source->reached |= fn->count > 0;
		reverse_copies(fn);
	}
	make_lines(source);
}
