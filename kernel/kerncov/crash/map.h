/* SPDX-License-Identifier: GPL-2.0 */
/* The runtime's side of the map of kerncov_map.h. */
#ifndef _KERNCOV_MAP_H
#define _KERNCOV_MAP_H

#include "crash.h"

struct kerncov_region;

struct kerncov_span {
	const void *start;	/* NULL if there is no such memory now */
	size_t size;
};

/* Copies @owner's counts to @region as the kernel dies, with no lock and no allocation. */
typedef void kerncov_rescue_t(struct kerncov_region *region, const void *owner);

/**
 * struct kerncov_entry - an entry, and what only the runtime needs
 * @list: of all entries; written under kerncov_lock, and read under RCU as well
 * @rescue: NULL if the counts are in the region already
 * @owner: for @rescue
 * @constants: where the constant parts start
 * @head: followed by its parts; kerncov_lock
 *
 * Unmarked fields are constant.
 */
struct kerncov_entry {
	struct list_head list;
	kerncov_rescue_t *rescue;
	const void *owner;
	const void *constants[MAP_SAVED];
	struct kerncov_map_entry head;
};

extern struct kerncov_map_anchor *kerncov_map_anchor;	/* its contents: kerncov_lock */

int kerncov_map_init(void);
void kerncov_map_exit(void);
struct kerncov_entry *kerncov_map_add(const struct kerncov_map_entry *head,
				      const struct kerncov_binary *binary,
				      const struct kerncov_span *parts, kerncov_rescue_t *rescue,
				      const void *owner);
size_t kerncov_map_bytes(void);
bool kerncov_map_needs_rescue(void);
bool kerncov_entry_rescue(const struct kerncov_entry *entry, struct kerncov_region *region);
bool kerncov_map_rescue(struct kerncov_region *region);

#endif /* _KERNCOV_MAP_H */
