// SPDX-License-Identifier: GPL-2.0
/* Turn an entry of the map into a raw profile. */
#include "recover/profile.h"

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

/* Return NULL if @item is damaged. */
static struct profraw *read_profile(const struct map_item *item, const char *id)
{
	const struct blob *parts = item->parts;
	struct profraw_shape shape = {
		.layout = kerncov_profraw_layout(item->head.fact),
		.version = item->head.fact,
		.nr_counters = parts[MAP_SAVED].size / sizeof(__u64),
		.bitmap_size = parts[MAP_SAVED_BITMAP].size,
		.names_size = parts[MAP_LINK].size,
		.records = parts[MAP_TABLE].data,
		.slots = MAP_SLOTS,
	};
	struct profraw *raw;

	if (!shape.layout)
		return NULL;
	shape.nr_records = parts[MAP_TABLE].size / shape.layout->record_size;
	profraw_for_each_record(record, &shape)
		shape.nr_sites += kerncov_profraw_all_sites(shape.layout, record);
	if (!parts_fit(parts, &shape))
		return NULL;

	raw = xcalloc(1, sizeof(*raw));
	raw->shape = shape;
	raw->shape.id = xstrdup(id);
	raw->shape.records = xcopy(shape.records, parts[MAP_TABLE].size);
	raw->shape.names = xcopy(parts[MAP_LINK].data, shape.names_size);
	raw->counts.values = xcopy(parts[MAP_SAVED_VALUES].data, parts[MAP_SAVED_VALUES].size);
	raw->counts.counters = xcalloc(shape.nr_counters, sizeof(__u64));
	raw->counts.bitmap = xcopy(parts[MAP_SAVED_BITMAP].data, shape.bitmap_size);
	for (size_t i = 0; i < shape.nr_counters; i++)
		raw->counts.counters[i] = map_item_count(item, i, i * sizeof(__u64));
	for (size_t i = 0; i < shape.bitmap_size; i++) {
		/* Bits cannot be subtracted, but a test's window has set the older ones aside. */
		raw->counts.bitmap[i] |= item->before ? 0 : parts[MAP_ASIDE].data[i];
		raw->counts.bitmap[i] |= parts[MAP_LIVE].data ? parts[MAP_LIVE_BITMAP].data[i] : 0;
	}
	if (parts[MAP_LIVE].data)
		drain_values(raw, item);
	return raw;
}

/* A slot keeps its value for as long as it has a count. */
static bool subtract(struct profraw *raw, const struct map_item *item)
{
	struct profraw *before = read_profile(item, raw->shape.id);
	const bool fits = before && profraw_same_shape(raw, before);

	for (size_t i = 0; fits && i < raw->shape.nr_counters; i++)
		subtract_count(&raw->counts.counters[i], before->counts.counters[i]);
	for (size_t i = 0; fits && i < raw->shape.nr_sites * MAP_SLOTS; i++) {
		if (raw->counts.values[i].value == before->counts.values[i].value)
			subtract_count(&raw->counts.values[i].count,
				       before->counts.values[i].count);
	}
	if (before)
		profraw_free(before);
	return fits;
}

/* Add it to @all. Return NULL, or what is wrong with @item. */
const char *recover_profile(struct captures *all, const struct map_item *item, const char *id)
{
	struct profraw *raw = read_profile(item, id);

	if (!raw)
		return DAMAGED;
	if (item->before && !subtract(raw, item->before)) {
		profraw_free(raw);
		return DAMAGED;
	}
	vec_add(&all->profiles, raw);
	return NULL;
}
