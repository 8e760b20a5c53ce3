/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RECOVER_H
#define KERNCOV_RECOVER_H

#include <linux/kerncov_map.h>

#include "capture/capture.h"
#include "recover/image.h"

/* A map that has been found. */
struct found_map {
	struct kerncov_map_anchor anchor;
	struct image memory;		/* with the addresses that the anchor implies */
	struct segment ram[2];		/* its segments, if the image is flat */
};

/* An entry of the map, with the contents of its parts. Absent and meaningless ones have no data. */
struct map_item {
	struct kerncov_map_entry head;
	struct blob parts[MAP_PROFRAW_PARTS];
};

/* map-read.c */
const char *map_find(struct found_map *map, const struct image *image);
bool map_read_head(const struct found_map *map, __u64 address, struct map_item *item);
const char *map_read_parts(const struct found_map *map, __u64 address, struct map_item *item);
void map_item_free(struct map_item *item);

/* recover.c */
const char *recover(struct captures *all, const char *path);

#endif /* KERNCOV_RECOVER_H */
