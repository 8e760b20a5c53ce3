/* SPDX-License-Identifier: GPL-2.0 */
/* The raw profile format's data. core.h explains the two locks. */
#ifndef _KERNCOV_PROFILE_H
#define _KERNCOV_PROFILE_H

#include <linux/atomic.h>
#include <linux/kerncov_desc.h>
#include <linux/kerncov_profraw.h>

#include "../kerncov/core.h"

/* As many as compiler-rt keeps, and more than the 22 classes of sizes. */
#define SITE_VALUES	24

/**
 * struct live_site - where instrumented code notes values, from any context
 * @keys: a value plus one; 0 is a free slot, and a taken one never changes
 * @counts: since they were last drained
 */
struct live_site {
	atomic64_t keys[SITE_VALUES];
	atomic64_t counts[SITE_VALUES];
};

/* Values that hold over reloads: a call target is the hash of its name. Count 0 is a free slot. */
struct saved_site {
	u64 values[SITE_VALUES];
	u64 counts[SITE_VALUES];
};

/* A function that may be the target of an indirect call. */
struct call_target {
	u64 address;
	u64 name;
};

/* All that a profile counts, in one allocation that starts at @counters. */
struct tally {
	u64 *counters;
	struct saved_site *sites;
	u8 *bitmap;
};

/**
 * struct llvm_profile - one binary's raw profile
 * @list: in profile_list; both locks
 * @binary: its owner
 * @layout: of its compiler's version
 * @version: that version, with flags
 * @nr_records: functions
 * @nr_counters: in all of them
 * @nr_sites: likewise
 * @bitmap_size: likewise, in bytes
 * @names_size: in bytes
 * @records: a copy, without addresses
 * @names: a copy
 * @live_sites: which the binary's own records lead to while it is loaded
 * @targets: sorted by address; valid while @desc is; kerncov_data_lock
 * @desc: the binary's memory, or NULL if it is not loaded; both locks
 * @saved: added to the live counts; kerncov_data_lock
 * @claim: the counts in the snapshot that holds the claim; kerncov_lock
 * @size: of the file, when values were last drained; kerncov_data_lock
 * @dentry: NULL if a later build of the same name has the file; both locks
 *
 * As with gcov, counters are taken away by lowering @saved, below zero if need be.
 * Unmarked fields are constant.
 */
struct llvm_profile {
	struct list_head list;
	struct kerncov_binary *binary;
	const struct profraw_layout *layout;
	u64 version;
	size_t nr_records;
	size_t nr_counters;
	size_t nr_sites;
	size_t bitmap_size;
	size_t names_size;
	void *records;
	void *names;
	struct live_site *live_sites;
	struct call_target *targets;
	const struct kerncov_desc *desc;
	struct tally saved;
	struct tally claim;
	size_t size;
	struct dentry *dentry;
};

#define for_each_record(record, profile) \
	for (void *record = (profile)->records, \
	     *__end = record + (profile)->nr_records * (profile)->layout->record_size; \
	     record < __end; record += (profile)->layout->record_size)

static inline unsigned int sites_in(const struct llvm_profile *profile, const void *record)
{
	unsigned int sites = 0;

	for (int kind = 0; kind < PROFRAW_KINDS; kind++)
		sites += profraw_sites(profile->layout, record, kind);
	return sites;
}

/* counts.c */
size_t tally_bytes(const struct llvm_profile *profile);
int tally_alloc(const struct llvm_profile *profile, struct tally *tally);
void tally_free(struct tally *tally);
void tally_read(struct llvm_profile *profile, struct tally *tally);
void tally_reset(struct llvm_profile *profile);
bool tally_take(struct llvm_profile *profile, const struct tally *taken);

/* encode.c */
size_t profile_size(const struct llvm_profile *profile, const struct tally *tally);
void profile_encode(const struct llvm_profile *profile, const struct tally *tally, void *out);

/* fs.c */
int profile_fs_init(void);
void profile_fs_exit(void);
void profile_resize(struct llvm_profile *profile);
int profile_publish(struct llvm_profile *profile);
void profile_unpublish(struct llvm_profile *profile);

/* profile.c */
extern struct list_head profile_list;

void profile_load(struct kerncov_binary *binary, const struct kerncov_desc *desc);
void profile_unload(struct kerncov_binary *binary);
void profile_reset(struct llvm_profile *profile);
void profile_free(struct llvm_profile *profile);

/* values.c */
extern atomic_long_t values_dropped;

void values_attach(struct llvm_profile *profile);
void values_drain(struct llvm_profile *profile);

#endif /* _KERNCOV_PROFILE_H */
