// SPDX-License-Identifier: GPL-2.0
/* Turn the entries of a dead kernel's map into what its snapshot would have been. */
#include <sys/param.h>

#include "recover/recover.h"
#include "lib/legacy.h"

#define DAMAGED	"has parts that do not fit together"

/* A unit, with what decides whether it adds up with others of its path. */
struct found_unit {
	struct unit unit;
	__u64 cohort;
};

struct recovery {
	struct captures *all;
	struct vec paths;
	struct dict units;	/* a struct vec of struct found_unit, by path */
};

/* The runtime's rule: a count is the saved one plus the live one, and never negative. */
static __u64 count_of(const struct map_item *item, size_t index, size_t live_at)
{
	const struct blob *saved = &item->parts[MAP_SAVED], *live = &item->parts[MAP_LIVE];
	__u64 count = 0;

	if (live->data)
		memcpy(&count, live->data + live_at, sizeof(count));
	if (!saved->data)
		return count;
	count += ((__u64 *)saved->data)[index];
	return (__s64)count < 0 ? 0 : count;
}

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
			gcda->counts[total] = count_of(item, total, at);
		gcda->table->functions[i].offset = 0;
	}
	return NULL;
}

static const char *recover_unit(struct recovery *rc, const struct map_item *item, const char *id)
{
	const char *link = item->parts[MAP_LINK].data, *problem;
	struct found_unit *found;
	struct vec *same;
	struct gcda gcda;

	problem = ends_with(link, ".gcno") ? read_counts(item, &gcda) : DAMAGED;
	if (problem)
		return problem;
	found = xcalloc(1, sizeof(*found));
	found->cohort = item->head.fact;
	found->unit.gcda = gcda;
	found->unit.notes = format("%s", link);
	found->unit.path = path_clean(path_suffix(link, ".gcda"));
	vec_add(&found->unit.ids, id);

	same = dict_get(&rc->units, found->unit.path);
	if (!same) {
		same = xcalloc(1, sizeof(*same));
		dict_put(&rc->units, found->unit.path, same);
		vec_add(&rc->paths, found->unit.path);
	}
	vec_add(same, found);
	return NULL;
}

/* As in a snapshot, an object that modules share is one unit, unless its path has rivals. */
static void add_units(struct captures *all, const struct vec *same)
{
	struct found_unit *first = same->at[0], *found;
	struct unit *sum = NULL;
	bool rivals = false;

	vec_for_each(found, same)
		rivals |= found->cohort != first->cohort ||
			  !kerncov_gcda_same_shape(found->unit.gcda.table, first->unit.gcda.table);
	vec_for_each(found, same) {
		if (rivals || found == first) {
			struct unit *unit = captures_new_unit(all, found->unit.path,
							      found->unit.notes, found->unit.gcda);

			unit->ids = found->unit.ids;
			sum = found == first ? unit : sum;
			continue;
		}
		add_counts(first->unit.gcda.counts, found->unit.gcda.counts,
			   first->unit.gcda.table->nr_counters);
		vec_add(&sum->ids, found->unit.ids.at[0]);
	}
	vec_sort_texts(&sum->ids);
}

/* Add the live values to the saved ones, in the runtime's own order. */
static void drain_values(struct profraw *raw, const struct map_item *item)
{
	const struct profraw_target *targets = (void *)item->parts[MAP_TARGETS].data;
	const struct profraw_value *live = (void *)item->parts[MAP_LIVE_VALUES].data;
	struct profraw_value *site = raw->counts.values;

	profraw_for_each_record(record, &raw->shape) {
		for (unsigned int kind = 0; kind < PROFRAW_KINDS; kind++) {
			size_t sites = kerncov_profraw_sites(raw->shape.layout, record, kind);
			size_t slots = sites * MAP_SLOTS;

			for (size_t i = 0; i < slots; i++) {
				__u64 value = live[i].value - 1;

				if (!live[i].value || !live[i].count)
					continue;
				if (kind == PROFRAW_CALL)
					value = kerncov_profraw_name_at(targets,
									raw->shape.nr_records,
									value);
				kerncov_profraw_add_value(site + i - i % MAP_SLOTS, MAP_SLOTS,
							  value, live[i].count);
			}
			live += slots;
			site += slots;
		}
	}
}

static bool parts_fit(const struct blob *parts, const struct profraw_shape *shape)
{
	const size_t values = shape->nr_sites * MAP_SLOTS * sizeof(struct profraw_value);
	const size_t targets = shape->nr_sites ? shape->nr_records : 0;

	if (!parts[MAP_SAVED].data || parts[MAP_ASIDE].size != shape->bitmap_size ||
	    parts[MAP_SAVED_VALUES].size != values)
		return false;
	return !parts[MAP_LIVE].data ||
	       (parts[MAP_LIVE].size == parts[MAP_SAVED].size &&
		parts[MAP_LIVE_BITMAP].size == shape->bitmap_size &&
		parts[MAP_LIVE_VALUES].size == values &&
		parts[MAP_TARGETS].size == targets * sizeof(struct profraw_target));
}

static const char *recover_profile(struct recovery *rc, const struct map_item *item, const char *id)
{
	const struct blob *parts = item->parts;
	struct profraw_shape shape = {
		.layout = kerncov_profraw_layout(item->head.fact),
		.version = item->head.fact,
		.nr_counters = parts[MAP_SAVED].size / sizeof(__u64),
		.bitmap_size = parts[MAP_SAVED_BITMAP].size,
		.names_size = parts[MAP_LINK].size,
		.records = parts[MAP_TABLE].data,
		.id = id,
		.slots = MAP_SLOTS,
	};
	struct profraw *raw;

	if (!shape.layout)
		return DAMAGED;
	shape.nr_records = parts[MAP_TABLE].size / shape.layout->record_size;
	profraw_for_each_record(record, &shape)
		shape.nr_sites += kerncov_profraw_all_sites(shape.layout, record);
	if (!parts_fit(parts, &shape))
		return DAMAGED;

	raw = xcalloc(1, sizeof(*raw));
	raw->shape = shape;
	raw->shape.records = xcopy(shape.records, parts[MAP_TABLE].size);
	raw->shape.names = xcopy(parts[MAP_LINK].data, shape.names_size);
	raw->counts.values = xcopy(parts[MAP_SAVED_VALUES].data, parts[MAP_SAVED_VALUES].size);
	raw->counts.counters = xcalloc(shape.nr_counters, sizeof(__u64));
	raw->counts.bitmap = xcopy(parts[MAP_SAVED_BITMAP].data, shape.bitmap_size);
	for (size_t i = 0; i < shape.nr_counters; i++)
		raw->counts.counters[i] = count_of(item, i, i * sizeof(__u64));
	for (size_t i = 0; i < shape.bitmap_size; i++) {
		raw->counts.bitmap[i] |= parts[MAP_ASIDE].data[i];
		raw->counts.bitmap[i] |= parts[MAP_LIVE].data ? parts[MAP_LIVE_BITMAP].data[i] : 0;
	}
	if (parts[MAP_LIVE].data)
		drain_values(raw, item);
	vec_add(&rc->all->profiles, raw);
	return NULL;
}

static void recover_item(struct recovery *rc, const struct found_map *map, __u64 address,
			 struct map_item *item)
{
	const char *problem = map_read_parts(map, address, item), *what = "an entry of the map";
	const char *name = item->parts[MAP_NAME].data, *id = item->parts[MAP_ID].data;
	struct seen_binary *binary = NULL;

	if (id && (*id || item->head.kind == MAP_PROFRAW) && !id[strspn(id, "0123456789abcdef")])
		binary = captures_binary(rc->all, id, name);
	if (!problem && !binary)
		problem = "has no build ID";
	if (!problem)
		problem = (item->head.kind == MAP_GCOV ? recover_unit :
							 recover_profile)(rc, item, binary->id);

	if (item->head.kind == MAP_GCOV && item->parts[MAP_LINK].data)
		what = path_suffix(item->parts[MAP_LINK].data, ".gcda");
	else if (name)
		what = format("data of %s", name);
	if (problem)
		warnx("%s is left out: it %s", escape(what), problem);
	else if (item->head.state == MAP_MOVING)
		warnx("%s may lack one counter: its module was being unloaded", escape(what));
	if (problem && binary)
		binary->lost++;
	rc->all->partial |= problem || item->head.state == MAP_MOVING;
}

static void describe(struct captures *all, const struct kerncov_facts *facts)
{
	const __u8 *b = facts->boot;
	char *boot = format("%s-%s-%s-%s-%s", hex(b, 4), hex(b + 4, 2), hex(b + 6, 2),
			    hex(b + 8, 2), hex(b + 10, 6));
	const struct run run = { boot, format("%llu", facts->generation) };

	/* A boot that gave no capture has no ID, and nothing can overlap with it. */
	if (boot[strspn(boot, "0-")])
		captures_run(all, &run, "");
	vec_add(&all->releases, format("%.*s", (int)sizeof(facts->release), facts->release));
	if (facts->partial)
		warnx("the runtime had dropped some data; the kernel's log says which and why");
	all->partial |= !!facts->partial;
	all->recovered = true;
	all->nr_runs = 1;
}

static void follow(struct captures *all, const struct found_map *map)
{
	struct recovery rc = { all };
	__u64 serial = ~0ULL;
	const char *path;

	/* Serials fall along the chain, so it cannot loop. */
	for (__u64 address = map->anchor.first; address != map->anchor.self;) {
		struct map_item item;

		if (!map_read_head(map, address, &item) || item.head.serial >= serial) {
			warnx("the rest of the map is left out: it has been overwritten, or is not in the image");
			all->partial = true;
			break;
		}
		recover_item(&rc, map, address, &item);
		map_item_free(&item);
		serial = item.head.serial;
		address = item.head.next;
	}
	vec_for_each(path, &rc.paths)
		add_units(all, dict_get(&rc.units, path));
}

/* Fill the empty @all from the image @path. Return NULL, or why that gives nothing. */
const char *recover(struct captures *all, const char *path)
{
	struct found_map map;
	struct image image;
	const char *problem = image_open(&image, path) ?: map_find(&map, &image);

	if (!problem) {
		describe(all, &map.anchor.facts);
		follow(all, &map);
		if (!all->units.len && !all->profiles.len)
			problem = all->partial ? "has a map, but no data that is whole" :
						 "has a map, but no measured code had been loaded";
	}
	image_close(&image);
	return problem;
}
