/* SPDX-License-Identifier: GPL-2.0 */
/* The raw profile format's data. core.h explains the two locks. */
#ifndef _KERNCOV_PROFILE_H
#define _KERNCOV_PROFILE_H

#include <linux/atomic.h>
#include <linux/kerncov_profraw.h>

#include "../formats.h"
#include "../kerncov/crash/crash.h"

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
 * struct raw_profile - one binary's raw profile
 * @list: in kerncov_profiles; both locks
 * @in_binary: alone in its list of @binary's; kerncov_lock
 * @binary: its owner
 * @shape: with copies of the records and names
 * @live_values: which the binary's own records lead to while it is loaded
 * @targets: sorted by address; valid while @desc is; kerncov_data_lock
 * @desc: the binary's, or NULL if it is not loaded; both locks
 * @saved: added to the live counts; kerncov_data_lock
 * @aside: bits that were set before the last window, to be ORed in; kerncov_data_lock
 * @claim: its counts in the current claim, if @claim.values is not NULL; kerncov_lock
 * @touched: it ran in the window that has ended; kerncov_lock
 * @shares_name: another build of the binary has a profile; kerncov_lock
 * @size: of the file, when values were last drained; kerncov_data_lock
 * @dentry: NULL if a later build of the same name has the file; both locks
 * @entry: in the map
 * @block: in continuous mode, its file in the region
 *
 * As with gcov, counters are taken away by lowering @saved, below zero if need be.
 * In continuous mode @saved's counters and bitmap are those of @block, and the
 * code counts there directly. Unmarked fields are constant.
 */
struct raw_profile {
	struct list_head list;
	struct list_head in_binary;
	struct kerncov_binary *binary;
	struct profraw_shape shape;
	struct live_value *live_values;
	struct profraw_target *targets;
	const struct kerncov_desc *desc;
	struct profraw_counts saved;
	u8 *aside;
	struct profraw_counts claim;
	bool touched;
	bool shares_name;
	size_t size;
	struct dentry *dentry;
	struct kerncov_entry *entry;
	struct region_block *block;
};

#define PROFILE_NAME_MAX	(MODULE_NAME_LEN + sizeof(".profraw"))

static inline struct raw_profile *profile_of(struct kerncov_binary *binary)
{
	lockdep_assert_held(&kerncov_lock);

	return list_first_entry_or_null(&binary->data[KERNCOV_PROFILE_SLOT], struct raw_profile,
					in_binary);
}

static inline size_t values_size(const struct raw_profile *profile)
{
	return profile->shape.nr_sites * MAP_SLOTS * sizeof(struct profraw_value);
}

static inline size_t targets_size(const struct raw_profile *profile)
{
	return profile->shape.nr_sites ? profile->shape.nr_records * sizeof(*profile->targets) : 0;
}

/* Bitmaps are padded to whole words, so that bits can be cleared atomically. */
static inline size_t bitmap_room(const struct raw_profile *profile)
{
	return ALIGN(profile->shape.bitmap_size, sizeof(u64));
}

/* counts.c */
size_t kerncov_counts_bytes(const struct raw_profile *profile);
int kerncov_counts_alloc(const struct raw_profile *profile, struct profraw_counts *counts);
void kerncov_counts_free(struct profraw_counts *counts);
void kerncov_counts_drain(struct raw_profile *profile);
void kerncov_counts_read(struct raw_profile *profile, struct profraw_counts *counts);
void kerncov_counts_reset(struct raw_profile *profile);
bool kerncov_counts_take(struct raw_profile *profile, const struct profraw_counts *taken);
void kerncov_counts_edge(struct raw_profile *profile, bool end);

/* crash.c */
#ifdef CONFIG_KERNCOV_CRASH
int kerncov_profile_map(struct raw_profile *profile);
void kerncov_profile_unmap(struct raw_profile *profile);
bool kerncov_profile_recall(struct kerncov_archive *ar, const struct region_block *const *blocks,
			    size_t count);
#else
static inline int kerncov_profile_map(struct raw_profile *profile) { return 0; }
static inline void kerncov_profile_unmap(struct raw_profile *profile) { }
#endif

/* format.c */
void *kerncov_profile_member(struct kerncov_archive *ar, const char *name, const char *id,
			     bool conflict, size_t size);

/* fs.c */
int kerncov_profile_fs_init(void);
void kerncov_profile_fs_exit(void);
void kerncov_profile_resize(struct raw_profile *profile);
int kerncov_profile_publish(struct raw_profile *profile);
void kerncov_profile_unpublish(struct raw_profile *profile);

/* profile.c */
extern struct list_head kerncov_profiles;

void kerncov_profile_begin_change(struct raw_profile *profile, u32 state);
void kerncov_profile_end_change(struct raw_profile *profile);
void kerncov_profile_load(struct kerncov_binary *binary);
void kerncov_profile_unload(struct kerncov_binary *binary);
void kerncov_profile_reset(struct kerncov_binary *binary);
void kerncov_profile_free(struct raw_profile *profile);

/* values.c */
extern atomic_long_t kerncov_values_dropped;

void kerncov_values_attach(struct raw_profile *profile);
void kerncov_values_drain(struct raw_profile *profile);

#endif /* _KERNCOV_PROFILE_H */
