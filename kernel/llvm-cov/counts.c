// SPDX-License-Identifier: GPL-2.0
/* Arithmetic on a profile's counters, MC/DC bitmap and values, under kerncov_data_lock. */
#include <linux/slab.h>

#include "profile.h"

size_t tally_bytes(const struct llvm_profile *profile)
{
	return profile->nr_counters * sizeof(u64) + profile->nr_sites * sizeof(struct saved_site) +
	       profile->bitmap_size;
}

int tally_alloc(const struct llvm_profile *profile, struct tally *tally)
{
	u64 *counters = kvzalloc(tally_bytes(profile), GFP_KERNEL | __GFP_NOWARN);

	if (!counters)
		return -ENOMEM;
	tally->counters = counters;
	tally->sites = (void *)(counters + profile->nr_counters);
	tally->bitmap = (void *)(tally->sites + profile->nr_sites);
	return 0;
}

void tally_free(struct tally *tally)
{
	kvfree(tally->counters);
	tally->counters = NULL;
}

/* Store the profile's whole counts in @tally, which may be the saved ones. */
void tally_read(struct llvm_profile *profile, struct tally *tally)
{
	const struct kerncov_desc *desc = profile->desc;

	lockdep_assert_held(&kerncov_data_lock);

	values_drain(profile);
	memmove(tally->counters, profile->saved.counters, tally_bytes(profile));
	if (!desc)
		return;

	/* Racing plain increments can move a counter back, to below what was taken away. */
	for (size_t i = 0; i < profile->nr_counters; i++) {
		s64 count = tally->counters[i] + READ_ONCE(desc->counters[i]);

		tally->counters[i] = max_t(s64, count, 0);
	}
	for (size_t i = 0; i < profile->bitmap_size; i++)
		tally->bitmap[i] |= READ_ONCE(desc->bitmap[i]);
}

void tally_reset(struct llvm_profile *profile)
{
	const struct kerncov_desc *desc = profile->desc;

	lockdep_assert_held(&kerncov_data_lock);

	values_drain(profile);
	memset(profile->saved.counters, 0, tally_bytes(profile));
	for (size_t i = 0; i < profile->nr_counters; i++)
		profile->saved.counters[i] = -READ_ONCE(desc->counters[i]);
	for (size_t i = 0; i < profile->bitmap_size; i++)
		WRITE_ONCE(desc->bitmap[i], 0);
}

/* Clear @bits of a live byte, without losing one that another CPU sets meanwhile. */
static void clear_live_bits(u8 *byte, u8 bits)
{
	u32 mask = 0;

	((u8 *)&mask)[(unsigned long)byte % sizeof(mask)] = bits;
	atomic_andnot(mask, (atomic_t *)PTR_ALIGN_DOWN(byte, sizeof(mask)));
}

/* Subtract what tally_read() gave since the last reset. Return whether nothing is left. */
bool tally_take(struct llvm_profile *profile, const struct tally *taken)
{
	struct tally *saved = &profile->saved;

	lockdep_assert_held(&kerncov_data_lock);

	for (size_t i = 0; i < profile->nr_counters; i++)
		saved->counters[i] -= taken->counters[i];

	/* A slot keeps its value for as long as it has a count. */
	for (size_t i = 0; i < profile->nr_sites; i++) {
		struct saved_site *site = &saved->sites[i];

		for (int slot = 0; slot < SITE_VALUES; slot++) {
			site->counts[slot] -= taken->sites[i].counts[slot];
			if (!site->counts[slot])
				site->values[slot] = 0;
		}
	}

	for (size_t i = 0; i < profile->bitmap_size; i++) {
		saved->bitmap[i] &= ~taken->bitmap[i];
		if (profile->desc && taken->bitmap[i])
			clear_live_bits(&profile->desc->bitmap[i], taken->bitmap[i]);
	}
	return !profile->desc && !memchr_inv(saved->counters, 0, tally_bytes(profile));
}
