// SPDX-License-Identifier: GPL-2.0
/* A profile's file in the region. It has no values: those are in tables of another form. */
#include "../kerncov/region.h"
#include "profile.h"

/* Write the saved counts to the region, and point @tally at them. No lock, no allocation. */
static struct region_block *lay_out(const struct llvm_profile *profile,
				    struct profraw_counts *tally)
{
	const struct profraw_shape *shape = &profile->shape;
	struct region_block *block;

	*tally = profile->saved;
	tally->values = NULL;
	block = kerncov_region_add(profile->binary, "", "",
				   kerncov_profraw_encode(shape, tally, NULL),
				   bitmap_room(profile));
	if (!block)
		return NULL;

	kerncov_profraw_encode(shape, tally, region_data(block));
	block->live_at = kerncov_profraw_counters_at(shape);
	block->live_size = profraw_counters_size(shape) + bitmap_room(profile);
	tally->counters = region_data(block) + block->live_at;
	tally->bitmap = (u8 *)(tally->counters + shape->nr_counters);
	return block;
}

/* Keep a new profile's saved counts in the region, if there is room. */
void continuous_move_in(struct llvm_profile *profile)
{
	struct profraw_counts there;

	profile->block = lay_out(profile, &there);
	if (!profile->block)
		return;
	kerncov_region_seal(profile->block);
	profile->saved.counters = there.counters;
	profile->saved.bitmap = there.bitmap;
	profile->aside = region_spare(profile->block);
}

/*
 * Have the binary count in the region. A function reads the biases when it is
 * entered, so those of vmlinux that are running go on counting in the old place.
 */
void continuous_attach(struct llvm_profile *profile)
{
	const struct kerncov_desc *desc = profile->desc;

	if (!profile->block)
		return;
	WRITE_ONCE(*desc->counter_bias, (void *)profile->saved.counters - (void *)desc->counters);
	WRITE_ONCE(*desc->bitmap_bias, profile->saved.bitmap - desc->bitmap);
	tally_drain(profile);
}

/* Copy a profile that is not continuous to the region, as the kernel dies. */
void profile_rescue(void *owner)
{
	const struct llvm_profile *profile = owner;
	const struct kerncov_desc *desc = READ_ONCE(profile->desc);
	struct region_block *block;
	struct profraw_counts there;

	block = profile->block ? NULL : lay_out(profile, &there);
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
