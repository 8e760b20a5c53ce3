// SPDX-License-Identifier: GPL-2.0
/* Arithmetic on a unit's counts, while its code may be adding to them. */
#include <linux/slab.h>

#include "gcov.h"

/* Store the span in @counts, with the copies added. memcpy() could tear a counter. */
void kerncov_unit_read_span(const struct gcov_unit *unit, u64 *counts)
{
	const u64 *live = unit->live;

#pragma GCC unroll 8
	for (size_t i = 0, span = unit->span; i < span; i++)
		counts[i] = READ_ONCE(live[i]);
	kerncov_copies_add(unit->pieces, counts);
}

/* Store the live counters in @counts. The plugin's are one array, and only they have copies. */
static void read_live(const struct gcov_unit *unit, u64 *counts)
{
	const void *live = unit->live;

	if (unit->span == unit->table->nr_counters) {
		kerncov_unit_read_span(unit, counts);
		return;
	}
	for_each_function(fn, unit->table) {
		const u64 *counter = live + fn->offset, *end = counter + fn->nr_counters;

		for (; counter < end; counter++)
			*counts++ = READ_ONCE(*counter);
	}
}

void __kerncov_unit_read(const struct gcov_unit *unit, u64 *counts)
{
	/* Pairs with kerncov_unit_add(). */
	if (smp_load_acquire(&unit->loaded))
		read_live(unit, counts);
	else
		memset(counts, 0, counts_bytes(unit->table));

	/* clang's own increments race, and can move a counter back to below what was taken away. */
	for (u32 i = 0; unit->bias && i < unit->table->nr_counters; i++)
		counts[i] = max_t(s64, counts[i] + READ_ONCE(unit->bias[i]), 0);
}

/* Store the unit's counts in @counts. */
void kerncov_unit_read(const struct gcov_unit *unit, u64 *counts)
{
	kerncov_assert_either_lock();

	__kerncov_unit_read(unit, counts);
}

static void add_to_bias(struct gcov_unit *unit, size_t i, u64 count)
{
	if (count)
		atomic64_add(count, (atomic64_t *)&unit->bias[i]);
}

/* Move the live counts to the region, which must hold none that is negative. */
static void drain(struct gcov_unit *unit)
{
	u64 *live = unit->live;

	for (u32 i = 0; unit->loaded && i < unit->table->nr_counters; i++) {
		if (READ_ONCE(live[i]))
			add_to_bias(unit, i, xchg(&live[i], 0));
	}
}

/* Have the code of a unit with a block count there. */
void kerncov_unit_divert(struct gcov_unit *unit)
{
	lockdep_assert_held(&kerncov_data_lock);

	for_each_piece(piece, unit->pieces)
		WRITE_ONCE(piece->base, (void *)unit->bias - unit->live);
	drain(unit);
}

/* Move all counts into the bias, or only @copy the live ones. The unit's code has stopped. */
void kerncov_unit_fold(struct gcov_unit *unit, bool copy)
{
	u64 *bias = unit->bias;

	lockdep_assert_held(&kerncov_data_lock);

	kerncov_copies_move(unit->pieces, bias);
	for_each_function(fn, unit->table) {
		u64 *counter = unit->live + fn->offset;

		for (u32 i = 0; i < fn->nr_counters; i++, bias++) {
			u64 count = copy ? counter[i] : xchg(&counter[i], 0);

			WRITE_ONCE(*bias, max_t(s64, *bias + count, 0));
		}
	}
}

static void replace_bias(struct gcov_unit *unit, u64 *bias)
{
	swap(unit->bias, bias);
	kerncov_map_point(unit->entry, MAP_SAVED, unit->bias);
	kvfree(bias);
}

/* A store cannot be undone by an atomic addition, or by one instruction on the same CPU. */
static void zero(u64 *counter, size_t count)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		WRITE_ONCE(counter[i], 0);
}

/* Make the counts of a loaded unit zero. */
void kerncov_unit_zero(struct gcov_unit *unit)
{
	const u32 nr_counters = unit->table->nr_counters;

	lockdep_assert_held(&kerncov_data_lock);

	if (unit->block) {
		drain(unit);
		zero(unit->bias, nr_counters);
	} else if (!kerncov_is_vmlinux(unit->binary)) {
		read_live(unit, unit->bias);
		for (u32 i = 0; i < nr_counters; i++)
			unit->bias[i] = -unit->bias[i];
	} else {
		/* A bias for all of vmlinux would double the runtime's memory. */
		if (unit->span) {
			zero(unit->live, unit->span);
		} else {
			for_each_function(fn, unit->table)
				zero(unit->live + fn->offset, fn->nr_counters);
		}
		kerncov_copies_cancel(unit->pieces);
		replace_bias(unit, NULL);
	}
}

/* Where there is no bias, the claim's memory becomes it, so that nothing here can fail. */
void kerncov_unit_subtract_claim(struct gcov_unit *unit)
{
	u64 *claim = unit->claim;

	lockdep_assert_held(&kerncov_data_lock);

	if (unit->block)
		drain(unit);
	for (u32 i = 0; i < unit->table->nr_counters; i++) {
		if (unit->bias)
			add_to_bias(unit, i, -claim[i]);
		else
			claim[i] = -claim[i];
	}
	if (!unit->bias) {
		unit->claim = NULL;
		replace_bias(unit, claim);
	}
}
