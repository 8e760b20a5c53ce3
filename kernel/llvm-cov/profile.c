// SPDX-License-Identifier: GPL-2.0
/* A profile's life. */
#include <linux/slab.h>

#include "profile.h"

/* Most recently loaded first. Written under both locks. */
LIST_HEAD(kerncov_profiles);

/* Bracket a change to the counts. Meanwhile the map shows @state. */
void kerncov_profile_begin_change(struct raw_profile *profile, u32 state)
{
	lockdep_assert_held(&kerncov_lock);

	mutex_lock(&kerncov_data_lock);
	kerncov_map_set(profile->entry, state);
}

void kerncov_profile_end_change(struct raw_profile *profile)
{
	kerncov_map_set(profile->entry, profile->desc ? MAP_LOADED : MAP_UNLOADED);
	kerncov_profile_resize(profile);
	mutex_unlock(&kerncov_data_lock);
}

/* Free the memory of a profile that is in no list. */
static void release(struct raw_profile *profile)
{
	kerncov_profile_unmap(profile);
	kerncov_counts_free(&profile->claim);
	kerncov_counts_free(&profile->saved);
	kvfree(profile->targets);
	kvfree(profile->live_values);
	kvfree(profile->shape.names);
	kvfree(profile->shape.records);
	kfree(profile);
}

static int copy_shape(struct profraw_shape *shape, const struct kerncov_desc *desc, u64 version)
{
	const size_t records_size = desc->records_end - desc->records;

	shape->version = version;
	shape->layout = kerncov_profraw_layout(version);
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

static struct raw_profile *create(struct kerncov_binary *binary, u64 version)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;
	struct raw_profile *profile = kzalloc(sizeof(*profile), gfp);

	if (!profile)
		return NULL;
	INIT_LIST_HEAD(&profile->list);
	profile->binary = binary;
	profile->shape.id = binary->id;
	if (copy_shape(&profile->shape, &binary->desc, version))
		goto fail;
	profile->live_values = kvzalloc(values_size(profile), gfp);
	profile->targets = kvzalloc(targets_size(profile), gfp);
	if (!profile->live_values || !profile->targets ||
	    kerncov_counts_alloc(profile, &profile->saved))
		goto fail;

	profile->aside = profile->saved.bitmap + bitmap_room(profile);
	if (kerncov_profile_map(profile))
		goto fail;
	list_add(&profile->in_binary, &binary->data[KERNCOV_PROFILE_SLOT]);
	return profile;
fail:
	release(profile);
	return NULL;
}

/*
 * The version word of a binary's profile, or 0 if the runtime cannot serve it.
 * Compiler flags choose variants, such as where in a function the counters go,
 * and each object that was compiled for one says so in a word of its own.
 */
static u64 version_of(const struct kerncov_desc *desc)
{
	const u64 version = desc->versions < desc->versions_end ? *desc->versions :
								  desc->raw_version;

	for (const u64 *word = desc->versions; word < desc->versions_end; word++) {
		if (*word != version)
			return 0;
	}
	/* For correlation, the compiler keeps the records out of memory. */
	if (desc->records == desc->records_end || version >> 32 << 32 & ~PROFRAW_PLAIN_FLAGS)
		return 0;
	return version;
}

/* Call after a profile of the binary @name has come or gone. */
static void note_shared_names(const char *name)
{
	struct raw_profile *profile, *first = NULL;

	list_for_each_entry(profile, &kerncov_profiles, list) {
		if (strcmp(profile->binary->name, name))
			continue;
		first = first ?: profile;
		profile->shares_name = profile != first;
		first->shares_name = profile != first;
	}
}

/*
 * Have the binary count in the region. A function reads the biases when it is
 * entered, so those of vmlinux that are running go on counting in the old place.
 */
static void relocate_counters(struct raw_profile *profile)
{
	const struct kerncov_desc *desc = profile->desc;

	WRITE_ONCE(*desc->counter_bias, (void *)profile->saved.counters - (void *)desc->counters);
	WRITE_ONCE(*desc->bitmap_bias, profile->saved.bitmap - desc->bitmap);
	kerncov_counts_drain(profile);
}

/* Start serving @binary's profile, or carry on from an earlier load. */
void kerncov_profile_load(struct kerncov_binary *binary)
{
	struct raw_profile *profile = profile_of(binary);
	const struct kerncov_desc *desc = &binary->desc;
	const u64 version = version_of(desc);

	if (desc->mode != KERNCOV_MODE_PROFRAW || desc->counters == desc->counters_end)
		return;
	if (!kerncov_profraw_layout(version)) {
		kerncov_drop(binary, "the profile",
			     version ? KERNCOV_UNKNOWN_VERSION : KERNCOV_BAD_FLAGS);
		return;
	}
	/* Nothing shows that the saved counts are of this build. */
	if (profile && !binary->id[0]) {
		kerncov_drop(binary, "this load's profile", KERNCOV_NO_BUILD_ID);
		return;
	}
	profile = profile ?: create(binary, version);
	if (!profile) {
		kerncov_drop(binary, "the profile", KERNCOV_NO_MEMORY);
		return;
	}

	kerncov_profile_begin_change(profile, MAP_UNLOADED);
	kerncov_map_point(profile->entry, MAP_LIVE, desc->counters);
	kerncov_map_point(profile->entry, MAP_LIVE_BITMAP, desc->bitmap);
	WRITE_ONCE(profile->desc, desc);
	kerncov_values_attach(profile);
	if (profile->block)
		relocate_counters(profile);
	list_move(&profile->list, &kerncov_profiles);
	kerncov_profile_end_change(profile);
	note_shared_names(binary->name);

	/* The counts are then only in the snapshot, and whoever copies files would miss them. */
	if (kerncov_profile_publish(profile))
		kerncov_drop(binary, "the profile's file", KERNCOV_NO_MEMORY);
}

/* The caller tidies the profile's binary. */
void kerncov_profile_free(struct raw_profile *profile)
{
	lockdep_assert_held(&kerncov_lock);

	kerncov_profile_unpublish(profile);
	mutex_lock(&kerncov_data_lock);
	list_del(&profile->list);
	mutex_unlock(&kerncov_data_lock);
	list_del(&profile->in_binary);
	note_shared_names(profile->binary->name);
	release(profile);
}

void kerncov_profile_unload(struct kerncov_binary *binary)
{
	struct raw_profile *profile = profile_of(binary);

	if (!profile)
		return;
	kerncov_profile_begin_change(profile, MAP_MOVING);
	kerncov_counts_drain(profile);
	WRITE_ONCE(profile->desc, NULL);
	kerncov_profile_end_change(profile);
	if (!kerncov_persist)
		kerncov_profile_free(profile);
}

/* Zero a loaded profile, and free one that is not. */
void kerncov_profile_reset(struct kerncov_binary *binary)
{
	struct raw_profile *profile = profile_of(binary);

	if (!profile)
		return;
	if (!profile->desc) {
		kerncov_profile_free(profile);
		return;
	}
	kerncov_counts_free(&profile->claim);
	kerncov_profile_begin_change(profile, MAP_BUSY);
	kerncov_counts_reset(profile);
	kerncov_profile_end_change(profile);
}
