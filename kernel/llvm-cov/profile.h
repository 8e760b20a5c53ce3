/* SPDX-License-Identifier: GPL-2.0 */
/* The raw profile format's data. core.h explains the two locks. */
#ifndef _KERNCOV_PROFILE_H
#define _KERNCOV_PROFILE_H

#include <linux/atomic.h>
#include <linux/kerncov_desc.h>
#include <linux/kerncov_profraw.h>

#include "../kerncov/core.h"

/**
 * struct live_value - one of a site's MAP_SLOTS, which instrumented code fills from any context
 * @key: a value plus one; 0 is a free slot, and a taken one never changes
 * @count: since it was last drained
 */
struct live_value {
	atomic64_t key;
	atomic64_t count;
};

/**
 * struct llvm_profile - one binary's raw profile
 * @list: in profile_list; both locks
 * @binary: its owner
 * @shape: with copies of the records and names
 * @live_values: which the binary's own records lead to while it is loaded
 * @targets: sorted by address; valid while @desc is; kerncov_data_lock
 * @desc: the binary's memory, or NULL if it is not loaded; both locks
 * @saved: added to the live counts; kerncov_data_lock
 * @aside: bits that were set before the last window, to be ORed in; kerncov_data_lock
 * @claim: its counts in the current claim, if @claim.values is not NULL; kerncov_lock
 * @touched: it ran in the window that has ended; kerncov_lock
 * @size: of the file, when values were last drained; kerncov_data_lock
 * @dentry: NULL if a later build of the same name has the file; both locks
 * @entry: in the map
 * @block: in continuous mode, its file in the region
 *
 * As with gcov, counters are taken away by lowering @saved, below zero if need be.
 * In continuous mode @saved's counters and bitmap are those of @block, and the
 * code counts there directly. Unmarked fields are constant.
 */
struct llvm_profile {
	struct list_head list;
	struct kerncov_binary *binary;
	struct profraw_shape shape;
	struct live_value *live_values;
	struct profraw_target *targets;
	const struct kerncov_desc *desc;
	struct profraw_counts saved;
	u8 *aside;
	struct profraw_counts claim;
	bool touched;
	size_t size;
	struct dentry *dentry;
	struct kerncov_entry *entry;
	struct region_block *block;
};

static inline size_t values_size(const struct llvm_profile *profile)
{
	return profile->shape.nr_sites * MAP_SLOTS * sizeof(struct profraw_value);
}

static inline size_t targets_size(const struct llvm_profile *profile)
{
	return profile->shape.nr_sites ? profile->shape.nr_records * sizeof(*profile->targets) : 0;
}

/* Bitmaps are padded to whole words, so that bits can be cleared atomically. */
static inline size_t bitmap_room(const struct llvm_profile *profile)
{
	return ALIGN(profile->shape.bitmap_size, sizeof(u64));
}

/* continuous.c */
void continuous_move_in(struct llvm_profile *profile);
void continuous_attach(struct llvm_profile *profile);
void profile_rescue(void *profile);

/* counts.c */
size_t tally_bytes(const struct llvm_profile *profile);
int tally_alloc(const struct llvm_profile *profile, struct profraw_counts *tally);
void tally_free(struct profraw_counts *tally);
void tally_drain(struct llvm_profile *profile);
void tally_read(struct llvm_profile *profile, struct profraw_counts *tally);
void tally_reset(struct llvm_profile *profile);
bool tally_take(struct llvm_profile *profile, const struct profraw_counts *taken);
void tally_edge(struct llvm_profile *profile, bool end);

/* fs.c */
int profile_fs_init(void);
void profile_fs_exit(void);
void profile_resize(struct llvm_profile *profile);
int profile_publish(struct llvm_profile *profile);
void profile_unpublish(struct llvm_profile *profile);

/* profile.c */
extern struct list_head profile_list;

void profile_begin_change(struct llvm_profile *profile, u32 state);
void profile_end_change(struct llvm_profile *profile);
void profile_load(struct kerncov_binary *binary, const struct kerncov_desc *desc);
void profile_unload(struct kerncov_binary *binary);
void profile_reset(struct llvm_profile *profile);
void profile_free(struct llvm_profile *profile);

/* values.c */
extern atomic_long_t values_dropped;

void values_attach(struct llvm_profile *profile);
void values_drain(struct llvm_profile *profile);

#endif /* _KERNCOV_PROFILE_H */
