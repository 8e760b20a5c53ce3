// SPDX-License-Identifier: GPL-2.0
/*
 * Value profiling: the targets of indirect calls, and the sizes of memory
 * operations. Each site has its own table from the start, so noting a value takes
 * no lock and no allocation, and is safe in an NMI.
 */
#include <linux/bsearch.h>
#include <linux/kerncov.h>
#include <linux/log2.h>
#include <linux/sort.h>

#include "profile.h"

#define KIND_CALL	0

/* Calls for which a site had no room. */
atomic_long_t values_dropped;

/*
 * The hooks are not told a record's version, and binaries of several can be
 * loaded. So values_attach() puts the address of the function's sites in a place
 * that all versions have, and that no code reads: over the hash of its shape.
 * This is done before the binary's code first runs.
 */
struct attached_record {
	u64 name;		/* 0 once attached; a profile that was dropped never is */
	struct live_site *sites;
};

static __always_inline void note_value(u64 value, const struct attached_record *record, u32 index)
{
	const s64 key = value + 1;
	struct live_site *site;

	if (record->name)
		return;
	site = record->sites + index;
	for (int i = 0; i < SITE_VALUES; i++) {
		s64 found = atomic64_read(&site->keys[i]);

		if (!found)
			found = atomic64_cmpxchg_relaxed(&site->keys[i], 0, key) ?: key;
		if (found == key) {
			atomic64_inc(&site->counts[i]);
			return;
		}
	}
	atomic_long_inc(&values_dropped);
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
	const struct call_target *x = a, *y = b;

	return (x->address > y->address) - (x->address < y->address);
}

/* Note where the functions are in this load, and lead their records to empty tables. */
void values_attach(struct llvm_profile *profile)
{
	const struct profraw_layout *layout = profile->layout;
	struct live_site *sites = profile->live_sites;
	void *record = profile->desc->records;

	lockdep_assert_held(&kerncov_data_lock);

	if (!profile->nr_sites)
		return;
	memset(sites, 0, profile->nr_sites * sizeof(*sites));
	for (size_t i = 0; i < profile->nr_records; i++, record += layout->record_size) {
		profile->targets[i].name = *(u64 *)record;
		profile->targets[i].address = *(u64 *)(record + layout->function_at);
		*(struct attached_record *)record = (struct attached_record){ 0, sites };
		sites += sites_in(profile, record);
	}
	sort(profile->targets, profile->nr_records, sizeof(struct call_target), compare_targets,
	     NULL);
}

/* LLVM's tools take 0 for a function outside the binary. */
static u64 name_at(const struct llvm_profile *profile, u64 address)
{
	const struct call_target key = { .address = address }, *found;

	found = bsearch(&key, profile->targets, profile->nr_records, sizeof(key), compare_targets);
	return found && address ? found->name : 0;
}

static void save_value(struct saved_site *site, u64 value, u64 count)
{
	int slot = -1;

	for (int i = 0; i < SITE_VALUES; i++) {
		if (site->counts[i] ? site->values[i] == value : slot < 0)
			slot = i;
	}
	if (slot < 0) {
		atomic_long_add(count, &values_dropped);
		return;
	}
	site->values[slot] = value;
	site->counts[slot] += count;
}

static void drain_site(struct llvm_profile *profile, size_t index, int kind)
{
	struct live_site *live = &profile->live_sites[index];

	for (int i = 0; i < SITE_VALUES; i++) {
		u64 key = atomic64_read(&live->keys[i]);
		u64 count = key ? atomic64_xchg(&live->counts[i], 0) : 0;

		if (count)
			save_value(&profile->saved.sites[index],
				   kind == KIND_CALL ? name_at(profile, key - 1) : key - 1, count);
	}
}

/* Move the live values to the saved ones. Their sum stays the same. */
void values_drain(struct llvm_profile *profile)
{
	size_t index = 0;

	lockdep_assert_held(&kerncov_data_lock);

	if (!profile->nr_sites || !profile->desc)
		return;
	for_each_record(record, profile) {
		for (int kind = 0; kind < PROFRAW_KINDS; kind++) {
			for (int n = profraw_sites(profile->layout, record, kind); n; n--)
				drain_site(profile, index++, kind);
		}
	}
}
