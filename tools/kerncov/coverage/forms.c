// SPDX-License-Identifier: GPL-2.0
/* Add up the copies of a function that its units have. */
#include "coverage/draft.h"

static bool same_outline(const struct outline *a, const struct outline *b)
{
	return a->derived == b->derived && a->nr_lines == b->nr_lines &&
	       a->nr_forks == b->nr_forks &&
	       same_bytes(a->lines, b->lines, a->nr_lines * sizeof(*a->lines)) &&
	       same_bytes(a->forks, b->forks, a->nr_forks * sizeof(*a->forks)) &&
	       same_bytes(a->targets, b->targets, a->nr_branches * sizeof(*a->targets));
}

static bool starts_at(const struct function *fn, const struct outline *outline)
{
	if (fn->line >= outline->start.line || !outline->starts_at_body)
		return fn->line == outline->start.line;
	for (const struct form *form = fn->forms; form; form = form->next) {
		const struct outline *other = &form->outline;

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
	if (fn->next) {
		fn->namesake = true;
		fn->next->namesake = true;
	}
	vec_add(&source->functions, fn);
	return fn;
}

static struct form *new_form(struct function *fn, const struct outline *outline, size_t work)
{
	struct arena *arena = &outline->start.source->arena;
	struct form *form = arena_alloc(arena, 1, sizeof(*form));

	*form = (struct form){ *outline, fn, work, .next = fn->forms };
	form->outline.name = fn->name;
	form->outline.lines = arena_copy(arena, outline->lines,
					 outline->nr_lines * sizeof(*outline->lines));
	form->outline.forks = arena_copy(arena, outline->forks,
					 outline->nr_forks * sizeof(*outline->forks));
	if (outline->targets)
		form->outline.targets = arena_copy(arena, outline->targets,
						   outline->nr_branches * sizeof(__u32));
	form->line_items = arena_alloc(arena, outline->nr_lines, sizeof(*form->line_items));
	form->branch_items = arena_alloc(arena, outline->nr_branches, sizeof(*form->branch_items));
	fn->forms = form;
	return form;
}

/* Tell each source that @form has lines in. */
static void announce(struct form *form)
{
	const struct outline *outline = &form->outline;

	for (size_t i = 0; i < outline->nr_lines; i++) {
		struct source *source = outline->lines[i].source;

		if (i && source == outline->lines[i - 1].source)
			continue;
		pthread_mutex_lock(&source->draft->lock);
		vec_add(&source->draft->forms, form);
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
 * Return: the form that it is of.
 */
struct form *add_copy(const struct origin *origin, const struct outline *outline,
		      const __u64 *counts, bool impossible)
{
	struct source *source = outline->start.source;
	struct function *fn;
	struct form *form;
	bool known;

	pthread_mutex_lock(&source->draft->lock);
	fn = find_function(outline) ?: new_function(outline);
	fn->derived |= outline->derived;
	fn->impossible |= impossible;
	list_copy(fn, &source->arena, origin->object, counts ? *counts : 0);

	form = fn->forms;
	while (form && (form->work != origin->work_index || !same_outline(&form->outline, outline)))
		form = form->next;
	known = form;
	form = form ?: new_form(fn, outline, origin->work_index);
	if (counts) {
		form->counts = form->counts ?: arena_alloc(&source->arena, nr_counts(outline),
							   sizeof(*counts));
		add_counts(form->counts, counts, nr_counts(outline));
		add_count(&fn->count, *counts);
	}
	pthread_mutex_unlock(&source->draft->lock);

	if (!known)
		announce(form);
	return form;
}

/* In a finished model: a form that a copy with @outline was added to, or NULL. */
const struct form *find_form(const struct outline *outline)
{
	const struct function *fn = find_function(outline);
	const struct form *form = fn ? fn->forms : NULL;

	while (form && !same_outline(&form->outline, outline))
		form = form->next;
	return form;
}
