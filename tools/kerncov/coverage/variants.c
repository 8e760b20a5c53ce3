// SPDX-License-Identifier: GPL-2.0
/* Add up the copies of a function that its units have. */
#include <sys/param.h>

#include "coverage/draft.h"

#define copy_items(arena, items, count) \
	((items) = (items) ? arena_copy(arena, items, (count) * sizeof(*(items))) : NULL)

static bool same_array(const void *a, const void *b, size_t count, size_t size)
{
	return !count || same_bytes(a, b, count * size);
}

static bool same_outline(const struct outline *a, const struct outline *b)
{
	if (a->derived != b->derived || a->described != b->described || a->use != b->use ||
	    a->nr_lines != b->nr_lines || a->nr_forks != b->nr_forks ||
	    a->nr_branches != b->nr_branches || a->nr_regions != b->nr_regions ||
	    a->nr_decisions != b->nr_decisions || a->nr_vectors != b->nr_vectors)
		return false;
	return same_array(a->lines, b->lines, a->nr_lines, sizeof(*a->lines)) &&
	       same_array(a->forks, b->forks, a->nr_forks, sizeof(*a->forks)) &&
	       (a->described ||
		same_array(a->targets, b->targets, a->nr_branches, sizeof(*a->targets))) &&
	       same_array(a->regions, b->regions, a->nr_regions, sizeof(*a->regions)) &&
	       same_array(a->decisions, b->decisions, a->nr_decisions, sizeof(*a->decisions));
}

static bool starts_at(const struct function *fn, const struct outline *outline)
{
	if (fn->line >= outline->start.line || !outline->starts_at_body)
		return fn->line == outline->start.line;
	for (const struct variant *variant = fn->variants; variant; variant = variant->next) {
		const struct outline *other = &variant->outline;

		if (other->nr_lines &&
		    other->lines[other->nr_lines - 1].line >= outline->start.line)
			return true;
	}
	return false;
}

static struct function *find_function(const struct outline *outline)
{
	struct function *fn = dict_get(&outline->start.source->draft->functions, outline->name);

	while (fn && !starts_at(fn, outline))
		fn = fn->next;
	return fn;
}

static struct function *new_function(const struct outline *outline)
{
	struct source *source = outline->start.source;
	struct function *fn = arena_alloc(&source->arena, 1, sizeof(*fn));

	fn->next = dict_get(&source->draft->functions, outline->name);
	fn->name = dict_put(&source->draft->functions, outline->name, fn);
	fn->line = outline->start.line;
	fn->use = outline->use;
	if (fn->next) {
		fn->namesake = true;
		fn->next->namesake = true;
	}
	vec_add(&source->functions, fn);
	return fn;
}

/* Have @outline point into @arena in place of the notes. */
static void keep_words(struct outline *outline, struct arena *arena)
{
	copy_items(arena, outline->words, outline->nr_forks);
	copy_items(arena, outline->labels, outline->nr_branches);
	copy_items(arena, outline->noted, outline->nr_decisions);
	for (size_t i = 0, branch = 0; i < outline->nr_forks; i++) {
		struct fork_words *words = &outline->words[i];

		words->text = arena_text(arena, words->text);
		words->macro = arena_text(arena, words->macro);
		for (size_t n = 0; n < outline->forks[i].nr_branches; n++, branch++) {
			if (words->is_switch)
				outline->labels[branch] =
					arena_text(arena, outline->labels[branch]);
		}
	}
	for (size_t i = 0; i < outline->nr_decisions; i++) {
		struct noted_decision *noted = &outline->noted[i];

		noted->text = arena_text(arena, noted->text);
		copy_items(arena, noted->conditions, noted->nr_conditions);
		for (size_t n = 0; n < noted->nr_conditions; n++)
			noted->conditions[n].text = arena_text(arena, noted->conditions[n].text);
	}
}

static struct variant *new_variant(struct function *fn, const struct outline *outline, size_t work)
{
	struct arena *arena = &outline->start.source->arena;
	struct variant *variant = arena_alloc(arena, 1, sizeof(*variant));

	*variant = (struct variant){ *outline, fn, work, .next = fn->variants };
	variant->outline.name = fn->name;
	copy_items(arena, variant->outline.lines, outline->nr_lines);
	copy_items(arena, variant->outline.forks, outline->nr_forks);
	copy_items(arena, variant->outline.targets, outline->nr_branches);
	copy_items(arena, variant->outline.regions, outline->nr_regions);
	copy_items(arena, variant->outline.decisions, outline->nr_decisions);
	if (outline->described)
		keep_words(&variant->outline, arena);
	variant->vectors = arena_alloc(arena, outline->nr_vectors, sizeof(struct vector *));
	variant->line_items = arena_alloc(arena, outline->nr_lines, sizeof(*variant->line_items));
	variant->branch_items =
		arena_alloc(arena, outline->nr_branches, sizeof(*variant->branch_items));
	fn->variants = variant;
	return variant;
}

/* Tell each source that @variant has lines in. */
static void announce(struct variant *variant)
{
	const struct outline *outline = &variant->outline;

	for (size_t i = 0; i < outline->nr_lines; i++) {
		struct source *source = outline->lines[i].source;

		if (i && source == outline->lines[i - 1].source)
			continue;
		pthread_mutex_lock(&source->draft->lock);
		vec_add(&source->draft->variants, variant);
		pthread_mutex_unlock(&source->draft->lock);
	}
}

/* Units come nearly in order, so the list is kept backwards until the source is finished. */
static void list_copy(struct function *fn, struct arena *arena, const char *unit, __u64 count)
{
	struct function_copy *copy = arena_alloc(arena, 1, sizeof(*copy)), **link = &fn->copies;

	while (*link && (strcmp((*link)->unit, unit) ?: COMPARE((*link)->count, count)) > 0)
		link = &(*link)->next;
	*copy = (struct function_copy){ unit, count, *link };
	*link = copy;
}

/**
 * add_copy() - add one unit's copy of a function to the model, from any thread
 * @origin: where it is from
 * @outline: what it has to count
 * @counts: as struct outline lays them out, or NULL if all are 0
 * @impossible: the counts cannot be right
 *
 * Return: the variant that it is of.
 */
struct variant *add_copy(const struct origin *origin, const struct outline *outline,
			 const __u64 *counts, bool impossible)
{
	struct source *source = outline->start.source;
	struct function *fn;
	struct variant *variant;
	bool known;

	pthread_mutex_lock(&source->draft->lock);
	fn = find_function(outline) ?: new_function(outline);
	fn->derived |= outline->derived;
	fn->impossible |= impossible;
	fn->use = MIN(fn->use, outline->use);
	if (outline->use == COMPILED)
		list_copy(fn, &source->arena, origin->object, counts ? *counts : 0);

	variant = fn->variants;
	while (variant &&
	       (variant->work != origin->work_index || !same_outline(&variant->outline, outline)))
		variant = variant->next;
	known = variant;
	variant = variant ?: new_variant(fn, outline, origin->work_index);
	if (counts) {
		variant->counts = variant->counts ?: arena_alloc(&source->arena, nr_counts(outline),
							   sizeof(*counts));
		add_counts(variant->counts, counts, nr_counts(outline));
		add_count(&fn->count, *counts);
	}
	pthread_mutex_unlock(&source->draft->lock);

	if (!known)
		announce(variant);
	return variant;
}

/* In a finished model: a variant that a copy with @outline was added to, or NULL. */
const struct variant *find_variant(const struct outline *outline)
{
	const struct function *fn = find_function(outline);
	const struct variant *variant = fn ? fn->variants : NULL;

	while (variant && !same_outline(&variant->outline, outline))
		variant = variant->next;
	return variant;
}
