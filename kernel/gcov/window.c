// SPDX-License-Identifier: GPL-2.0
/*
 * A unit's counts between a window's two edges.
 *
 * What runs during an edge is in the window for some units and not for others,
 * so edges must be short. Most functions have one or two counters, and walking
 * their table costs more than reading them. A unit with a span is therefore
 * copied and compared as one array, and walked only if it has changed.
 */
#include <linux/slab.h>

#include "gcov.h"

/* At the end, a unit has no claim if it is new or was reset: it counts from zero. */
int kerncov_unit_prepare(struct gcov_unit *unit, bool end)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;

	lockdep_assert_held(&kerncov_lock);

	if (unit->claim)
		return 0;
	/* A module's counters may be gone by the end, and a block is not in the span. */
	unit->claims_span = !end && unit->span && kerncov_is_vmlinux(unit->binary) && !unit->block;
	if (unit->claims_span)
		unit->claim = kvmalloc_array(unit->span, sizeof(u64), gfp);
	else
		unit->claim = kvcalloc(unit->table->nr_counters, sizeof(u64), gfp);
	return unit->claim ? 0 : -ENOMEM;
}

static bool span_changed(const struct gcov_unit *unit)
{
	const u64 *live = unit->live, *claim = unit->claim;
	u64 any = 0;

#pragma GCC unroll 8
	for (size_t i = 0, span = unit->span; i < span; i++)
		any |= READ_ONCE(live[i]) ^ claim[i];
	return any;
}

/* For a span with copies, which has no padding. Return as subtract_counts() does. */
static bool subtract_copies(struct gcov_unit *unit)
{
	const u64 *live = unit->live;
	u64 *claim = unit->claim, any = 0;

	for (size_t i = 0, span = unit->span; i < span; i++)
		claim[i] = READ_ONCE(live[i]) - claim[i];
	kerncov_copies_add(unit->pieces, claim);
	for (size_t i = 0, span = unit->span; i < span; i++)
		any |= claim[i];
	return any;
}

/* This drops the padding, so no store overtakes the loads from the claim. */
static void subtract_span(struct gcov_unit *unit)
{
	const u64 *live = unit->live, *before = unit->claim;
	u64 *added = unit->claim;

	for_each_function(fn, unit->table) {
		size_t i = (u32)fn->offset / sizeof(u64), end = i + fn->nr_counters;

#pragma GCC unroll 1
		for (; i < end; i++)
			*added++ = READ_ONCE(live[i]) - before[i];
	}
}

/* Make the claim the counts less the claim, and return whether anything is left. */
static bool subtract_counts(struct gcov_unit *unit)
{
	u64 *claim = unit->claim, any = 0;
	const void *live = unit->live;

	if (unit->loaded) {
		for_each_function(fn, unit->table) {
			const u64 *counter = live + fn->offset;

			for (u32 left = fn->nr_counters; left; left--, counter++, claim++)
				*claim = READ_ONCE(*counter) - *claim;
		}
		kerncov_copies_add(unit->pieces, unit->claim);
	}
	claim = unit->claim;
	for (u32 i = 0; i < unit->table->nr_counters; i++) {
		if (unit->bias)
			claim[i] = READ_ONCE(unit->bias[i]) + (unit->loaded ? claim[i] : -claim[i]);
		any |= claim[i];
	}
	return any;
}

/* After the end, the claim of a touched unit is what the window added. */
void kerncov_unit_edge(struct gcov_unit *unit, bool end)
{
	if (!unit->claims_span) {
		unit->touched = subtract_counts(unit);
	} else if (!end) {
		kerncov_unit_read_span(unit, unit->claim);
	} else if (unit->pieces.first && unit->pieces.first->copies) {
		unit->touched = subtract_copies(unit);
	} else {
		unit->touched = span_changed(unit);
		if (unit->touched)
			subtract_span(unit);
	}
}

/* Encode @first, and with @group add in the node's later units. This uses up its claim. */
void kerncov_unit_encode_window(struct gcov_unit *first, bool group, u32 *out)
{
	const u32 nr_counters = first->table->nr_counters;
	struct gcov_unit *unit = first;
	u64 *sum = first->claim, signs = 0;

	if (!first->touched)
		memset(sum, 0, nr_counters * sizeof(u64));
	list_for_each_entry_continue(unit, &first->node->units, in_node) {
		for (u32 i = 0; group && unit->touched && i < nr_counters; i++)
			sum[i] += unit->claim[i];
	}

	/* clang's own increments race, and can move a counter back. That is rare: look first. */
	for (u32 i = 0; i < nr_counters; i++)
		signs |= sum[i];
	for (u32 i = 0; (s64)signs < 0 && i < nr_counters; i++)
		sum[i] = max_t(s64, sum[i], 0);
	kerncov_gcda_encode(first->table, sum, out);
}
