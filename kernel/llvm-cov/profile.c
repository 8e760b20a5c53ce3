// SPDX-License-Identifier: GPL-2.0
/* A profile's life. */
#include <linux/slab.h>

#include "../kerncov/region.h"
#include "profile.h"

/* Most recently loaded first. Written under both locks. */
LIST_HEAD(profile_list);

/* Bracket a change to the counts. Meanwhile the map shows @state. */
void profile_begin_change(struct llvm_profile *profile, u32 state)
{
	lockdep_assert_held(&kerncov_lock);

	mutex_lock(&kerncov_data_lock);
	kerncov_map_set(profile->entry, state);
}

void profile_end_change(struct llvm_profile *profile)
{
	kerncov_map_set(profile->entry, profile->desc ? MAP_LOADED : MAP_UNLOADED);
	profile_resize(profile);
	mutex_unlock(&kerncov_data_lock);
}

/* Free the memory of a profile that is in no list. */
static void release(struct llvm_profile *profile)
{
	if (profile->block)
		kerncov_region_discard(profile->block);
	tally_free(&profile->claim);
	tally_free(&profile->saved);
	kvfree(profile->targets);
	kvfree(profile->live_values);
	kvfree(profile->shape.names);
	kvfree(profile->shape.records);
	kfree(profile);
}

static struct kerncov_entry *add_to_map(struct llvm_profile *profile)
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

	return kerncov_map_add(&head, profile->binary, parts, profile_rescue, profile);
}

static int copy_shape(struct profraw_shape *shape, const struct kerncov_desc *desc)
{
	const size_t records_size = desc->records_end - desc->records;

	shape->version = desc->raw_version;
	shape->layout = kerncov_profraw_layout(desc->raw_version);
	shape->nr_records = records_size / shape->layout->record_size;
	shape->nr_counters = desc->counters_end - desc->counters;
	shape->bitmap_size = desc->bitmap_end - desc->bitmap;
	shape->names_size = desc->names_end - desc->names;
	shape->slots = MAP_SLOTS;

	shape->records = kvmalloc(records_size, GFP_KERNEL | __GFP_NOWARN);
	shape->names = kvmalloc(shape->names_size, GFP_KERNEL | __GFP_NOWARN);
	if (!shape->records || !shape->names)
		return -ENOMEM;
	memcpy(shape->records, desc->records, records_size);
	memcpy(shape->names, desc->names, shape->names_size);
	kerncov_profraw_clean_records(shape, (void *)desc->counters - desc->records,
				      (void *)desc->bitmap - desc->records);
	return 0;
}

static struct llvm_profile *create(struct kerncov_binary *binary, const struct kerncov_desc *desc)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;
	struct llvm_profile *profile = kzalloc(sizeof(*profile), gfp);

	if (!profile)
		return NULL;
	INIT_LIST_HEAD(&profile->list);
	profile->binary = binary;
	profile->shape.id = binary->id;
	if (copy_shape(&profile->shape, desc))
		goto fail;
	profile->live_values = kvzalloc(values_size(profile), gfp);
	profile->targets = kvzalloc(targets_size(profile), gfp);
	if (!profile->live_values || !profile->targets || tally_alloc(profile, &profile->saved))
		goto fail;

	profile->aside = profile->saved.bitmap + bitmap_room(profile);
	if (binary->continuous)
		continuous_move_in(profile);
	profile->entry = add_to_map(profile);
	if (profile->entry)
		return profile;
fail:
	release(profile);
	return NULL;
}

/* Start serving @binary's profile, or carry on from an earlier load. */
void profile_load(struct kerncov_binary *binary, const struct kerncov_desc *desc)
{
	struct llvm_profile *profile = binary->profile;

	lockdep_assert_held(&kerncov_lock);

	if (desc->mode != KERNCOV_MODE_PROFRAW || desc->records == desc->records_end)
		return;
	if (!kerncov_profraw_layout(desc->raw_version)) {
		kerncov_drop(binary, "the profile", KERNCOV_UNKNOWN_VERSION);
		return;
	}
	/* Nothing shows that the saved counts are of this build. */
	if (profile && !binary->id[0]) {
		kerncov_drop(binary, "this load's profile", KERNCOV_NO_BUILD_ID);
		return;
	}
	binary->continuous = desc->counter_bias;
	profile = profile ?: create(binary, desc);
	if (!profile) {
		kerncov_drop(binary, "the profile", KERNCOV_NO_MEMORY);
		return;
	}

	binary->profile = profile;
	profile_begin_change(profile, MAP_UNLOADED);
	kerncov_map_point(profile->entry, MAP_LIVE, desc->counters);
	kerncov_map_point(profile->entry, MAP_LIVE_BITMAP, desc->bitmap);
	WRITE_ONCE(profile->desc, desc);
	values_attach(profile);
	continuous_attach(profile);
	list_move(&profile->list, &profile_list);
	profile_end_change(profile);

	/* The counts are then only in the snapshot, and whoever copies files would miss them. */
	if (profile_publish(profile))
		kerncov_drop(binary, "the profile's file", KERNCOV_NO_MEMORY);
}

/* The caller tidies the profile's binary. */
void profile_free(struct llvm_profile *profile)
{
	lockdep_assert_held(&kerncov_lock);

	profile_unpublish(profile);
	mutex_lock(&kerncov_data_lock);
	list_del(&profile->list);
	mutex_unlock(&kerncov_data_lock);
	kerncov_map_remove(profile->entry);
	profile->binary->profile = NULL;
	release(profile);
}

void profile_unload(struct kerncov_binary *binary)
{
	struct llvm_profile *profile = binary->profile;

	lockdep_assert_held(&kerncov_lock);

	if (!profile)
		return;
	profile_begin_change(profile, MAP_MOVING);
	tally_drain(profile);
	WRITE_ONCE(profile->desc, NULL);
	profile_end_change(profile);
	if (!kerncov_persist)
		profile_free(profile);
}

/* Zero a loaded profile, and free one that is not, with its binary. */
void profile_reset(struct llvm_profile *profile)
{
	struct kerncov_binary *binary = profile->binary;

	lockdep_assert_held(&kerncov_lock);

	if (!profile->desc) {
		profile_free(profile);
		kerncov_binary_tidy(binary);
		return;
	}
	tally_free(&profile->claim);
	profile_begin_change(profile, MAP_BUSY);
	tally_reset(profile);
	profile_end_change(profile);
}
