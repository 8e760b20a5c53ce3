// SPDX-License-Identifier: GPL-2.0
/* A profile's life. */
#include <linux/slab.h>

#include "profile.h"

/* Most recently loaded first. Written under both locks. */
LIST_HEAD(profile_list);

/* Free the memory of a profile that is in no list. */
static void release(struct llvm_profile *profile)
{
	tally_free(&profile->claim);
	tally_free(&profile->saved);
	kvfree(profile->targets);
	kvfree(profile->live_sites);
	kvfree(profile->names);
	kvfree(profile->records);
	kfree(profile);
}

/*
 * Take every address out of the copied records. A function's becomes the hash of
 * its name, which is also what its calls are saved as. Distances become those
 * that they would be if records, counters and bitmap all started at one address.
 */
static void clean_records(struct llvm_profile *profile, const struct kerncov_desc *desc)
{
	const struct profraw_layout *layout = profile->layout;

	for_each_record(record, profile) {
		u64 *function = record + layout->function_at, *bitmap = record + layout->bitmap_at;

		*(u64 *)(record + PROFRAW_COUNTERS_AT) -= (void *)desc->counters - desc->records;
		if (layout->bitmap_at && *(u32 *)(record + layout->bitmap_size_at))
			*bitmap -= (void *)desc->bitmap - desc->records;
		else if (layout->bitmap_at)
			*bitmap = 0;
		*function = *function ? *(u64 *)record : 0;
		*(u64 *)(record + layout->values_at) = 0;
		profile->nr_sites += sites_in(profile, record);
	}
}

static struct llvm_profile *create(struct kerncov_binary *binary, const struct kerncov_desc *desc)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;
	const size_t records_size = desc->records_end - desc->records;
	struct llvm_profile *profile = kzalloc(sizeof(*profile), gfp);

	if (!profile)
		return NULL;
	INIT_LIST_HEAD(&profile->list);
	profile->binary = binary;
	profile->version = desc->raw_version;
	profile->layout = profraw_layout(desc->raw_version);
	profile->nr_records = records_size / profile->layout->record_size;
	profile->nr_counters = desc->counters_end - desc->counters;
	profile->bitmap_size = desc->bitmap_end - desc->bitmap;
	profile->names_size = desc->names_end - desc->names;

	profile->records = kvmalloc(records_size, gfp);
	profile->names = kvmalloc(profile->names_size, gfp);
	if (!profile->records || !profile->names)
		goto fail;
	memcpy(profile->records, desc->records, records_size);
	memcpy(profile->names, desc->names, profile->names_size);
	clean_records(profile, desc);

	profile->live_sites = kvcalloc(profile->nr_sites, sizeof(struct live_site), gfp);
	profile->targets = kvcalloc(profile->nr_sites ? profile->nr_records : 0,
				    sizeof(struct call_target), gfp);
	if (profile->live_sites && profile->targets && !tally_alloc(profile, &profile->saved))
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
	if (!binary->id[0] || !profraw_layout(desc->raw_version)) {
		kerncov_drop(binary, "the profile",
			     binary->id[0] ? KERNCOV_UNKNOWN_VERSION : KERNCOV_NO_BUILD_ID);
		return;
	}
	profile = profile ?: create(binary, desc);
	if (!profile) {
		kerncov_drop(binary, "the profile", KERNCOV_NO_MEMORY);
		return;
	}

	binary->profile = profile;
	mutex_lock(&kerncov_data_lock);
	profile->desc = desc;
	values_attach(profile);
	list_move(&profile->list, &profile_list);
	mutex_unlock(&kerncov_data_lock);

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
	profile->binary->profile = NULL;
	release(profile);
}

void profile_unload(struct kerncov_binary *binary)
{
	struct llvm_profile *profile = binary->profile;

	lockdep_assert_held(&kerncov_lock);

	if (!profile)
		return;
	mutex_lock(&kerncov_data_lock);
	tally_read(profile, &profile->saved);
	profile->desc = NULL;
	profile_resize(profile);
	mutex_unlock(&kerncov_data_lock);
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
	mutex_lock(&kerncov_data_lock);
	tally_reset(profile);
	profile_resize(profile);
	mutex_unlock(&kerncov_data_lock);
}
