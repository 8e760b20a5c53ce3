// SPDX-License-Identifier: GPL-2.0
/*
 * Value profiling: the targets of indirect calls, and the sizes of memory
 * operations. Each site has its own table from the start, so noting a value takes
 * no lock and no allocation, and is safe in an NMI.
 */
#include <linux/kerncov.h>
#include <linux/log2.h>
#include <linux/sort.h>

#include "profile.h"

/* Calls for which a site had no room, or no table yet. */
atomic_long_t kerncov_values_dropped;

/*
 * The hooks are not told a record's version, and binaries of several can be
 * loaded. So kerncov_values_attach() puts the address of the function's sites in a place
 * that all versions have, and that no code reads: over the hash of its shape.
 */
struct attached_record {
	u64 name;		/* 0 once attached; a profile that was dropped never is */
	struct live_value *values;
};

static __always_inline void note_value(u64 value, const struct attached_record *record, u32 index)
{
	const s64 key = value + 1;
	struct live_value *slot;

	/* Pairs with kerncov_values_attach(). */
	if (smp_load_acquire(&record->name))
		goto drop;
	slot = record->values + (size_t)index * MAP_SLOTS;
	for (int i = 0; i < MAP_SLOTS; i++, slot++) {
		s64 found = atomic64_read(&slot->key);

		if (!found)
			found = atomic64_cmpxchg_relaxed(&slot->key, 0, key) ?: key;
		if (found == key) {
			atomic64_inc(&slot->count);
			return;
		}
	}
drop:
	atomic_long_inc(&kerncov_values_dropped);
}

notrace void __llvm_profile_instrument_target(u64 value, void *record, u32 index)
{
	note_value(value, record, index);
}
EXPORT_SYMBOL(__llvm_profile_instrument_target);

/* Small sizes and powers of two stand for themselves, and each range between for its start. */
notrace void __llvm_profile_instrument_memop(u64 size, void *record, u32 index)
{
	if (size > 512)
		size = 513;
	else if (size > 8 && !is_power_of_2(size))
		size = rounddown_pow_of_two(size) + 1;
	note_value(size, record, index);
}
EXPORT_SYMBOL(__llvm_profile_instrument_memop);

static int compare_targets(const void *a, const void *b)
{
	const struct profraw_target *x = a, *y = b;

	return (x->address > y->address) - (x->address < y->address);
}

/* Note where the functions are in this load, and lead their records to empty tables. */
void kerncov_values_attach(struct raw_profile *profile)
{
	const struct profraw_layout *layout = profile->shape.layout;
	struct live_value *values = profile->live_values;
	void *record = profile->desc->records;

	lockdep_assert_held(&kerncov_data_lock);

	if (!profile->shape.nr_sites)
		return;
	memset(values, 0, values_size(profile));
	for (size_t i = 0; i < profile->shape.nr_records; i++, record += layout->record_size) {
		struct attached_record *attached = record;

		profile->targets[i].name = attached->name;
		profile->targets[i].address = *(u64 *)(record + layout->function_at);
		attached->values = values;
		/* vmlinux's code is running already. Pairs with note_value(). */
		smp_store_release(&attached->name, 0);
		values += kerncov_profraw_all_sites(layout, record) * MAP_SLOTS;
	}
	sort(profile->targets, profile->shape.nr_records, sizeof(*profile->targets),
	     compare_targets, NULL);
}

static void drain_site(struct raw_profile *profile, size_t first, int kind)
{
	struct live_value *live = &profile->live_values[first];

	for (int i = 0; i < MAP_SLOTS && atomic64_read(&live[i].key); i++) {
		u64 value = atomic64_read(&live[i].key) - 1;
		u64 count = atomic64_xchg(&live[i].count, 0);

		if (!count)
			continue;
		if (kind == PROFRAW_CALL)
			value = kerncov_profraw_name_at(profile->targets, profile->shape.nr_records,
							value);
		if (!kerncov_profraw_add_value(&profile->saved.values[first], MAP_SLOTS, value,
					       count))
			atomic_long_add(count, &kerncov_values_dropped);
	}
}

/* Move the live values to the saved ones. Their sum stays the same. */
void kerncov_values_drain(struct raw_profile *profile)
{
	const struct profraw_shape *shape = &profile->shape;
	size_t site = 0;

	lockdep_assert_held(&kerncov_data_lock);

	if (!shape->nr_sites || !profile->desc)
		return;
	profraw_for_each_record(record, shape) {
		for (int kind = 0; kind < PROFRAW_KINDS; kind++) {
			for (int n = kerncov_profraw_sites(shape->layout, record, kind); n; n--)
				drain_site(profile, MAP_SLOTS * site++, kind);
		}
	}
}
