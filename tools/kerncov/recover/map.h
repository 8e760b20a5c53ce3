/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RECOVER_MAP_H
#define KERNCOV_RECOVER_MAP_H

#include <linux/kerncov_map.h>

#include "recover/dump.h"

/* A map that has been found. */
struct found_map {
	struct kerncov_map_anchor anchor;
	__u64 place;			/* of the anchor, by the dump's own addresses */
	struct dump memory;		/* with the addresses that the anchor implies */
	struct segment ram[2];		/* its segments, if the dump is flat */
};

/* An entry of the map, with the contents of its parts. Absent and meaningless ones have no data. */
struct map_item {
	struct kerncov_map_entry head;
	struct blob parts[MAP_PROFRAW_PARTS];
	const struct map_item *before;	/* if set, only what it has counted since is wanted */
};

#define DAMAGED	"has parts that do not fit together"

const char *map_find(struct found_map *map, const struct dump *dump);
bool map_find_again(struct found_map *map, const struct dump *dump);
bool map_read_head(const struct found_map *map, __u64 address, struct map_item *item);
const char *map_read_parts(const struct found_map *map, __u64 address, struct map_item *item);
__u64 map_item_count(const struct map_item *item, size_t index, size_t live_at);
void map_item_free(struct map_item *item);

#endif /* KERNCOV_RECOVER_MAP_H */
