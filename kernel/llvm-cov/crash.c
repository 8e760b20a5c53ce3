// SPDX-License-Identifier: GPL-2.0
/* Profiles in the map and in the region. There they have no values, which change a file's size. */
#include "../kerncov/crash/map.h"
#include "../kerncov/crash/region.h"
#include "profile.h"

/* Write the saved counts to the region, and point @counts at them. No lock, no allocation. */
static struct region_block *lay_out(struct kerncov_region *region,
				    const struct raw_profile *profile,
				    struct profraw_counts *counts)
{
	const struct profraw_shape *shape = &profile->shape;
	struct region_block *block;

	*counts = profile->saved;
	counts->values = NULL;
	block = kerncov_region_add(region, profile->binary, "", "",
				   kerncov_profraw_encode(shape, counts, NULL),
				   bitmap_room(profile));
	if (!block)
		return NULL;

	kerncov_profraw_encode(shape, counts, region_data(block));
	block->live_at = kerncov_profraw_counters_at(shape);
	block->live_size = profraw_counters_size(shape) + bitmap_room(profile);
	counts->counters = region_data(block) + block->live_at;
	counts->bitmap = (u8 *)(counts->counters + shape->nr_counters);
	return block;
}

/* Keep a new profile's saved counts in the region, if there is room. */
static void move_in(struct raw_profile *profile)
{
	struct profraw_counts there;

	profile->block = lay_out(&kerncov_region, profile, &there);
	if (!profile->block)
		return;
	kerncov_region_seal(profile->block);
	profile->saved.counters = there.counters;
	profile->saved.bitmap = there.bitmap;
	profile->aside = region_spare(profile->block);
}

static void rescue(struct kerncov_region *region, const void *owner)
{
	const struct raw_profile *profile = owner;
	const struct kerncov_desc *desc = READ_ONCE(profile->desc);
	struct region_block *block;
	struct profraw_counts there;

	block = lay_out(region, profile, &there);
	if (!block)
		return;
	for (size_t i = 0; i < profile->shape.nr_counters; i++) {
		s64 count = there.counters[i] + (desc ? READ_ONCE(desc->counters[i]) : 0);

		there.counters[i] = max_t(s64, count, 0);
	}
	for (size_t i = 0; i < profile->shape.bitmap_size; i++)
		there.bitmap[i] |= profile->aside[i] | (desc ? READ_ONCE(desc->bitmap[i]) : 0);
	kerncov_region_seal(block);
}

static struct kerncov_entry *add_to_map(struct raw_profile *profile)
{
	const struct profraw_shape *shape = &profile->shape;
	const struct kerncov_map_entry head = {
		.kind = MAP_PROFRAW, .nr_parts = MAP_PROFRAW_PARTS, .fact = shape->version,
	};
	const struct kerncov_span parts[MAP_PROFRAW_PARTS] = {
		[MAP_TABLE] = { shape->records, shape->nr_records * shape->layout->record_size },
		[MAP_LINK] = { shape->names, shape->names_size },
		[MAP_SAVED] = { profile->saved.counters, profraw_counters_size(shape) },
		[MAP_LIVE] = { NULL, profraw_counters_size(shape) },
		[MAP_SAVED_BITMAP] = { profile->saved.bitmap, shape->bitmap_size },
		[MAP_ASIDE] = { profile->aside, shape->bitmap_size },
		[MAP_SAVED_VALUES] = { profile->saved.values, values_size(profile) },
		[MAP_LIVE_BITMAP] = { NULL, shape->bitmap_size },
		[MAP_LIVE_VALUES] = { profile->live_values, values_size(profile) },
		[MAP_TARGETS] = { profile->targets, targets_size(profile) },
	};

	return kerncov_map_add(&head, profile->binary, parts, profile->block ? NULL : rescue,
			       profile);
}

/* Give a new profile its entry in the map, and if it is continuous its block in the region. */
int kerncov_profile_map(struct raw_profile *profile)
{
	if (profile->binary->desc.counter_bias)
		move_in(profile);
	profile->entry = add_to_map(profile);
	return profile->entry ? 0 : -ENOMEM;
}

/* Undo that, however far it got. */
void kerncov_profile_unmap(struct raw_profile *profile)
{
	if (profile->entry)
		kerncov_map_remove(profile->entry);
	if (profile->block)
		kerncov_region_discard(&kerncov_region, profile->block);
}

bool kerncov_profile_recall(struct kerncov_archive *ar, const struct region_block *const *blocks,
			    size_t count)
{
	if (*region_path(blocks[0]))
		return false;

	for (size_t i = 0; i < count; i++) {
		const struct region_block *block = blocks[i];
		u8 *out, *bitmap;

		out = kerncov_profile_member(ar, block->name, block->id, count > 1,
					     block->data_size);
		if (!out)
			continue;
		memcpy(out, region_data(block), block->data_size);
		bitmap = out + block->live_at + block->live_size - block->spare_size;
		for (size_t at = 0; at < block->spare_size; at++)
			bitmap[at] |= region_spare(block)[at];
	}
	return true;
}
