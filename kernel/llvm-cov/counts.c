// SPDX-License-Identifier: GPL-2.0
/* Arithmetic on a profile's counters, MC/DC bitmap and values, under kerncov_data_lock. */
#include <linux/slab.h>

#include "profile.h"

/* Counts are one allocation, which starts at the values and ends in room for bits set aside. */
size_t kerncov_counts_bytes(const struct raw_profile *profile)
{
	return values_size(profile) + profraw_counters_size(&profile->shape) +
	       2 * bitmap_room(profile);
}

int kerncov_counts_alloc(const struct raw_profile *profile, struct profraw_counts *counts)
{
	void *memory = kvzalloc(kerncov_counts_bytes(profile), GFP_KERNEL | __GFP_NOWARN);

	if (!memory)
		return -ENOMEM;
	counts->values = memory;
	counts->counters = memory + values_size(profile);
	counts->bitmap = (u8 *)(counts->counters + profile->shape.nr_counters);
	return 0;
}

void kerncov_counts_free(struct profraw_counts *counts)
{
	kvfree(counts->values);
	counts->values = NULL;
}

/* The word that holds @byte, and @bits as a mask for it. Code may be setting others meanwhile. */
static atomic_t *word_of(u8 *byte, u8 bits, u32 *mask)
{
	*mask = 0;
	((u8 *)mask)[(unsigned long)byte % sizeof(*mask)] = bits;
	return (atomic_t *)PTR_ALIGN_DOWN(byte, sizeof(*mask));
}

static void set_bits(u8 *byte, u8 bits)
{
	u32 mask;
	atomic_t *word = word_of(byte, bits, &mask);

	if (bits)
		atomic_or(mask, word);
}

static void clear_bits(u8 *byte, u8 bits)
{
	u32 mask;
	atomic_t *word = word_of(byte, bits, &mask);

	if (bits)
		atomic_andnot(mask, word);
}

static void add_saved(struct raw_profile *profile, size_t i, u64 count)
{
	if (count)
		atomic64_add(count, (atomic64_t *)&profile->saved.counters[i]);
}

/* Move the live counts to the saved ones. At no instant is a count in both. */
void kerncov_counts_drain(struct raw_profile *profile)
{
	const struct kerncov_desc *desc = profile->desc;

	lockdep_assert_held(&kerncov_data_lock);

	if (!desc)
		return;
	kerncov_values_drain(profile);
	for (size_t i = 0; i < profile->shape.nr_counters; i++) {
		if (READ_ONCE(desc->counters[i]))
			add_saved(profile, i, xchg(&desc->counters[i], 0));
	}
	for (size_t i = 0; i < profile->shape.bitmap_size; i++)
		set_bits(&profile->saved.bitmap[i], READ_ONCE(desc->bitmap[i]));
}

static u64 counter(const struct raw_profile *profile, size_t i)
{
	s64 count = READ_ONCE(profile->saved.counters[i]);

	if (profile->desc)
		count += READ_ONCE(profile->desc->counters[i]);
	/* Racing plain increments can move a counter back, to below what was taken away. */
	return max_t(s64, count, 0);
}

/* The bits of one byte that have been set since the last window began. */
static u8 new_bits(const struct raw_profile *profile, size_t i)
{
	return READ_ONCE(profile->saved.bitmap[i]) |
	       (profile->desc ? READ_ONCE(profile->desc->bitmap[i]) : 0);
}

static void clear_new_bits(struct raw_profile *profile, size_t i, u8 bits)
{
	clear_bits(&profile->saved.bitmap[i], bits);
	if (profile->desc)
		clear_bits(&profile->desc->bitmap[i], bits);
}

/* Store the profile's whole counts in @counts. */
void kerncov_counts_read(struct raw_profile *profile, struct profraw_counts *counts)
{
	lockdep_assert_held(&kerncov_data_lock);

	kerncov_values_drain(profile);
	memcpy(counts->values, profile->saved.values, values_size(profile));
	for (size_t i = 0; i < profile->shape.nr_counters; i++)
		counts->counters[i] = counter(profile, i);
	for (size_t i = 0; i < profile->shape.bitmap_size; i++)
		counts->bitmap[i] = new_bits(profile, i) | profile->aside[i];
}

/* The region must hold no negative count, so there the live ones, which are few, move in first. */
static void prepare_to_subtract(struct raw_profile *profile)
{
	lockdep_assert_held(&kerncov_data_lock);

	if (profile->block)
		kerncov_counts_drain(profile);
	else
		kerncov_values_drain(profile);
}

void kerncov_counts_reset(struct raw_profile *profile)
{
	prepare_to_subtract(profile);
	memset(profile->saved.values, 0, values_size(profile));
	for (size_t i = 0; i < profile->shape.nr_counters; i++)
		WRITE_ONCE(profile->saved.counters[i],
			   profile->block ? 0 : -READ_ONCE(profile->desc->counters[i]));
	memset(profile->aside, 0, profile->shape.bitmap_size);
	for (size_t i = 0; i < profile->shape.bitmap_size; i++)
		clear_new_bits(profile, i, new_bits(profile, i));
}

/* Subtract what kerncov_counts_read() gave since the last reset. Return whether nothing is left. */
bool kerncov_counts_take(struct raw_profile *profile, const struct profraw_counts *taken)
{
	struct profraw_value *values = profile->saved.values;
	u64 left = !!profile->desc;

	prepare_to_subtract(profile);
	for (size_t i = 0; i < profile->shape.nr_counters; i++) {
		add_saved(profile, i, -taken->counters[i]);
		left |= counter(profile, i);
	}
	/* A slot keeps its value for as long as it has a count. */
	for (size_t i = 0; i < profile->shape.nr_sites * MAP_SLOTS; i++) {
		values[i].count -= taken->values[i].count;
		left |= values[i].count;
	}
	for (size_t i = 0; i < profile->shape.bitmap_size; i++) {
		profile->aside[i] &= ~taken->bitmap[i];
		clear_new_bits(profile, i, taken->bitmap[i]);
		left |= new_bits(profile, i) | profile->aside[i];
	}
	return !left;
}

/*
 * Make the claim the counts less the claim. Bits cannot be subtracted, so those
 * that are set wait aside while a window lasts.
 */
void kerncov_counts_edge(struct raw_profile *profile, bool end)
{
	struct profraw_counts *claim = &profile->claim;
	u64 any = 0;

	lockdep_assert_held(&kerncov_data_lock);

	for (size_t i = 0; i < profile->shape.nr_counters; i++) {
		claim->counters[i] = max_t(s64, counter(profile, i) - claim->counters[i], 0);
		any |= claim->counters[i];
	}
	for (size_t i = 0; i < profile->shape.bitmap_size; i++) {
		claim->bitmap[i] = new_bits(profile, i);
		any |= claim->bitmap[i];
		if (end) {
			set_bits(&profile->saved.bitmap[i], profile->aside[i]);
			continue;
		}
		/* A dead kernel's memory must have each bit in one place at least. */
		smp_store_mb(profile->aside[i], profile->aside[i] | claim->bitmap[i]);
		clear_new_bits(profile, i, claim->bitmap[i]);
	}

	kerncov_values_drain(profile);
	for (size_t i = 0; i < profile->shape.nr_sites * MAP_SLOTS; i++) {
		claim->values[i].value = profile->saved.values[i].value;
		claim->values[i].count = profile->saved.values[i].count - claim->values[i].count;
	}
	profile->touched = any;
}
