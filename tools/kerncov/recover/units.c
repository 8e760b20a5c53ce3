// SPDX-License-Identifier: GPL-2.0
/* Turn the map's gcov entries into units. */
#include <sys/param.h>

#include "lib/path.h"
#include "lib/text.h"
#include "recover/units.h"

struct found_unit {
	const char *path;
	const char *notes;
	const char *id;
	struct gcda gcda;
	__u64 group;			/* decides whether it adds up with others of its path */
	struct found_unit *next;	/* of those */
};

static const char *read_counts(const struct map_item *item, struct gcda *gcda)
{
	const struct blob *rows = &item->parts[MAP_TABLE], *live = &item->parts[MAP_LIVE];
	const struct blob *saved = &item->parts[MAP_SAVED];
	const struct gcda_table *table = (void *)rows->data;
	size_t total = 0;
	long lowest = 0;

	if (rows->size < sizeof(*table) || !gcda_version_known(table->version) ||
	    rows->size != sizeof(*table) + table->nr_functions * sizeof(*table->functions) ||
	    (saved->data ? saved->size : live->size) / sizeof(__u64) < table->nr_counters)
		return DAMAGED;
	for (size_t i = 0; i < table->nr_functions; i++) {
		lowest = MIN(lowest, table->functions[i].offset);
		total += table->functions[i].nr_counters;
	}
	if (total != table->nr_counters)
		return DAMAGED;

	*gcda = (struct gcda){ xcopy(table, rows->size), xcalloc(total, sizeof(__u64)) };
	total = 0;
	for (size_t i = 0; i < table->nr_functions; i++) {
		const struct gcda_function *fn = &table->functions[i];
		size_t at = fn->offset - lowest;

		if (live->data && fn->nr_counters &&
		    at + fn->nr_counters * sizeof(__u64) > live->size) {
			gcda_free(gcda);
			return "has counters that are too far apart for the map";
		}
		for (size_t n = 0; n < fn->nr_counters; n++, total++, at += sizeof(__u64))
			gcda->counts[total] = map_item_count(item, total, at);
		gcda->table->functions[i].offset = 0;
	}
	return NULL;
}

static const char *read_new_counts(const struct map_item *item, struct gcda *gcda)
{
	struct gcda before __cleanup(gcda_free) = {};
	const char *problem = item->before ? read_counts(item->before, &before) : NULL;

	problem = problem ?: read_counts(item, gcda);
	if (problem || !item->before)
		return problem;
	if (!kerncov_gcda_same_shape(gcda->table, before.table)) {
		gcda_free(gcda);
		return DAMAGED;
	}
	for (size_t i = 0; i < before.table->nr_counters; i++)
		subtract_count(&gcda->counts[i], before.counts[i]);
	return NULL;
}

/* Return NULL, or what is wrong with @item. @id must last as long as the captures. */
const char *recover_unit(struct found_units *units, const struct map_item *item, const char *id)
{
	const char *link = item->parts[MAP_LINK].data, *problem;
	struct found_unit *found, *before;
	char *path __scoped = NULL;
	struct gcda gcda;

	problem = ends_with(link, ".gcno") ? read_new_counts(item, &gcda) : DAMAGED;
	if (problem)
		return problem;
	path = path_suffix(link, ".gcda");
	found = arena_alloc(&units->arena, 1, sizeof(*found));
	*found = (struct found_unit){
		.path = arena_keep(&units->arena, path_clean(path)),
		.notes = arena_text(&units->arena, link),
		.id = id,
		.gcda = gcda,
		.group = item->head.fact,
	};

	before = dict_get(&units->lasts, found->path);
	if (before)
		before->next = found;
	else
		vec_add(&units->firsts, found);
	dict_put(&units->lasts, found->path, found);
	return NULL;
}

/* As in a snapshot, an object that modules share is one unit, unless other builds have its path. */
static void add_units(struct captures *all, struct found_unit *first)
{
	struct unit *unit = NULL;
	bool conflicts = false;

	for (const struct found_unit *found = first; found; found = found->next)
		conflicts |= found->group != first->group ||
			  !kerncov_gcda_same_shape(found->gcda.table, first->gcda.table);
	for (struct found_unit *found = first; found; found = found->next) {
		if (!unit || conflicts) {
			unit = captures_new_unit(all, found->path, found->notes, found->gcda);
		} else {
			add_counts(unit->gcda.counts, found->gcda.counts,
				   unit->gcda.table->nr_counters);
			gcda_free(&found->gcda);
		}
		vec_add(&unit->ids, found->id);
		vec_sort_texts(&unit->ids);
	}
}

/* Move all of @units to @all. */
void hand_over_units(struct found_units *units, struct captures *all)
{
	struct found_unit *first;

	vec_for_each(first, &units->firsts)
		add_units(all, first);
	vec_release(&units->firsts);
	dict_free(&units->lasts);
	arena_free(&units->arena);
}
