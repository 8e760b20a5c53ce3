/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counts that outlive the kernel: what the rest of the runtime calls whether or
 * not CONFIG_KERNCOV_CRASH is set. A format's own crash.c uses map.h and region.h.
 */
#ifndef _KERNCOV_CRASH_H
#define _KERNCOV_CRASH_H

#include "../core.h"

struct kerncov_entry;

#ifdef CONFIG_KERNCOV_CRASH
/* main.c */
int kerncov_crash_init(struct dentry *dir);
void kerncov_crash_exit(void);
void kerncov_crash_update(size_t snapshot_size);
void kerncov_crash_stats(struct seq_file *seq);

/* map.c */
void kerncov_map_point(struct kerncov_entry *entry, unsigned int part, const void *start);
void kerncov_map_set(struct kerncov_entry *entry, u32 state);
void kerncov_map_remove(struct kerncov_entry *entry);
#else
static inline int kerncov_crash_init(struct dentry *dir) { return 0; }
static inline void kerncov_crash_exit(void) { }
static inline void kerncov_crash_update(size_t snapshot_size) { }
static inline void kerncov_crash_stats(struct seq_file *seq) { }
static inline void kerncov_map_point(struct kerncov_entry *entry, unsigned int part,
				     const void *start) { }
static inline void kerncov_map_set(struct kerncov_entry *entry, u32 state) { }
static inline void kerncov_map_remove(struct kerncov_entry *entry) { }
#endif

#endif /* _KERNCOV_CRASH_H */
