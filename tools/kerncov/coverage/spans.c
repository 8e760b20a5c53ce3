// SPDX-License-Identifier: GPL-2.0
/* A source's regions and decisions, as sums of those that the variants of its functions have. */
#include "coverage/draft.h"
#include "lib/text.h"

/* One that a variant has. */
struct span_copy {
	const struct span *span;
	struct variant *variant;
	size_t index;		/* of the variant's regions or decisions */
	size_t first_vector;	/* of the variant's */
};

/* An outer one comes before those inside it. */
static int compare_spans(const struct span *x, const struct span *y)
{
	return COMPARE(x->line, y->line) ?: COMPARE(x->column, y->column) ?:
	       COMPARE(y->last_line, x->last_line) ?: COMPARE(y->end_column, x->end_column) ?:
	       COMPARE(x->key, y->key) ?: COMPARE(x->shape, y->shape);
}

static int compare_copies(const void *a, const void *b)
{
	return compare_spans(((struct span_copy *)a)->span, ((struct span_copy *)b)->span);
}

/* Those of @source, sorted. The caller frees them. */
static struct span_copy *sorted_copies(const struct source *source, bool decisions, size_t *count)
{
	struct span_copy *copies;
	struct variant *variant;
	size_t most = 1;

	vec_for_each(variant, &source->draft->variants)
		most += decisions ? variant->outline.nr_decisions : variant->outline.nr_regions;
	copies = xcalloc(most, sizeof(*copies));
	*count = 0;
	vec_for_each(variant, &source->draft->variants) {
		const struct outline *outline = &variant->outline;
		const struct span *spans = decisions ? outline->decisions : outline->regions;
		size_t vector = 0;

		for (size_t i = 0; i < (decisions ? outline->nr_decisions : outline->nr_regions);
		     i++) {
			if (spans[i].source == source)
				copies[(*count)++] =
					(struct span_copy){ &spans[i], variant, i, vector };
			vector += decisions ? outline->noted[i].nr_vectors : 0;
		}
	}
	qsort(copies, *count, sizeof(*copies), compare_copies);
	return copies;
}

static void sum_regions(struct source *source)
{
	size_t count;
	struct span_copy *copies __scoped = sorted_copies(source, false, &count);
	struct region *sum = NULL;

	for (const struct span_copy *copy = copies; copy < copies + count; copy++) {
		const struct span *span = copy->span;

		if (!sum || compare_copies(copy - 1, copy)) {
			sum = arena_alloc(&source->arena, 1, sizeof(*sum));
			*sum = (struct region){
				span->line, span->column, span->last_line, span->end_column,
				.in_macro = span->shape,
			};
			vec_add(&source->regions, sum);
		}
		if (copy->variant->counts)
			add_count(&sum->count, region_counts(&copy->variant->outline,
							     copy->variant->counts)[copy->index]);
	}
}

/* Give @source a decision with all counts 0. It takes copies of @noted's texts. */
struct decision *new_decision(struct source *source, const struct noted_decision *noted)
{
	struct arena *arena = &source->arena;
	struct decision *decision = arena_alloc(arena, 1, sizeof(*decision));

	*decision = (struct decision){
		noted->line, noted->column, noted->last_line, noted->end_column,
		.text = arena_text(arena, noted->text),
		.conditions = arena_alloc(arena, noted->nr_conditions, sizeof(struct condition)),
		.nr_conditions = noted->nr_conditions,
		.vectors = arena_alloc(arena, noted->nr_vectors, sizeof(struct vector)),
		.nr_vectors = noted->nr_vectors,
		.negated = noted->negated,
		.order = source->decisions.len,
	};
	for (size_t i = 0; i < noted->nr_conditions; i++) {
		const struct noted_condition *condition = &noted->conditions[i];

		decision->conditions[i] = (struct condition){
			.constant = !condition->matters,
			.line = condition->line,
			.column = condition->column,
			.text = arena_text(arena, condition->text),
		};
	}
	for (size_t i = 0; i < noted->nr_vectors; i++) {
		char *values = arena_alloc(arena, noted->nr_conditions + 1, 1);

		decision->vectors[i].outcome = vector_values(noted, i, values);
		decision->vectors[i].values = values;
	}
	vec_add(&source->decisions, decision);
	return decision;
}

/* It lasts to the end of the block. */
#define key_of(span)	path_of("%u:%u %x", (span)->line, (span)->column, (span)->key)

static void sum_decisions(struct source *source)
{
	size_t count;
	struct span_copy *copies __scoped = sorted_copies(source, true, &count);
	struct decision *sum = NULL;

	for (const struct span_copy *copy = copies; copy < copies + count; copy++) {
		const struct variant *variant = copy->variant;
		struct noted_decision noted = variant->outline.noted[copy->index];

		if (!sum || compare_copies(copy - 1, copy) || sum->nr_vectors != noted.nr_vectors) {
			noted.line = copy->span->line;
			noted.column = copy->span->column;
			noted.last_line = copy->span->last_line;
			noted.end_column = copy->span->end_column;
			sum = new_decision(source, &noted);
			dict_put(&source->draft->settled, key_of(copy->span), sum);
		}
		for (size_t i = 0, at = copy->first_vector; i < sum->nr_vectors; i++, at++) {
			variant->vectors[at] = &sum->vectors[i];
			if (variant->counts)
				add_count(&sum->vectors[i].count,
					  vector_counts(&variant->outline, variant->counts)[at]);
		}
	}
}

/* A condition that stands alone is shown by its two branches. */
static void add_lone_conditions(struct source *source, const struct line *line)
{
	for (const struct branch *at = line->branches; at < line->branches + line->nr_branches;
	     at++) {
		struct decision *decision;

		if (!at->words || !at->words->is_lone || strcmp(at->label, "true"))
			continue;
		decision = arena_alloc(&source->arena, 1, sizeof(*decision));
		*decision = (struct decision){
			line->number, at->words->column, line->number, .text = at->words->text,
			.conditions = arena_alloc(&source->arena, 1, sizeof(struct condition)),
			.nr_conditions = 1, .branches = at, .order = source->decisions.len,
		};
		*decision->conditions = (struct condition){
			at[0].count && at[1].count, .line = line->number,
			.column = at->words->column, .text = at->words->text,
		};
		vec_add(&source->decisions, decision);
	}
}

struct skipped_copy {
	struct span span;
	const char *reason;
};

/* List a decision as not measured, unless some copy of it is. Any thread may call this. */
void skip_span(const struct span *span, const char *reason)
{
	struct source *source = span->source;
	struct source_draft *draft = source->draft;
	struct skipped_copy *copy;

	pthread_mutex_lock(&draft->lock);
	copy = dict_get(&draft->skipped_index, key_of(span));
	if (!copy) {
		copy = arena_copy(&source->arena, &(struct skipped_copy){ *span }, sizeof(*copy));
		dict_put(&draft->skipped_index, key_of(span), copy);
		vec_add(&draft->skipped, copy);
	}
	/* The order of the units must not show. */
	if (!copy->reason || strcmp(reason, copy->reason) < 0)
		copy->reason = arena_text(&source->arena, reason);
	pthread_mutex_unlock(&draft->lock);
}

static int compare_skipped(const void *a, const void *b)
{
	return compare_spans(*(struct span **)b, *(struct span **)a);
}

static void list_skipped(struct source *source)
{
	const struct skipped_copy *copy;

	vec_sort(&source->draft->skipped, compare_skipped);
	vec_for_each(copy, &source->draft->skipped) {
		const struct skipped_decision skipped = {
			copy->span.line, copy->span.column, copy->span.last_line, copy->reason,
			source->skipped,
		};

		if (!dict_get(&source->draft->settled, key_of(&copy->span)))
			source->skipped = arena_copy(&source->arena, &skipped, sizeof(skipped));
	}
}

/* Once @source has its lines. */
void finish_spans(struct source *source)
{
	sum_regions(source);
	sum_decisions(source);
	for (size_t i = 0; i < source->nr_lines; i++)
		add_lone_conditions(source, &source->lines[i]);
	list_skipped(source);
}
