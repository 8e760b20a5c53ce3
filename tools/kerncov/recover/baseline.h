/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNCOV_RECOVER_BASELINE_H
#define KERNCOV_RECOVER_BASELINE_H

#include "lib/dict.h"
#include "lib/vec.h"
#include "recover/map.h"

/* The entries of a live kernel's map at one moment. Zeroed, it is none. */
struct baseline {
	bool whole;
	bool searched;
	struct found_map map;	/* only its anchor and its place are still valid */
	struct vec items;	/* struct map_item */
	struct dict by_serial;
};

void baseline_take(struct baseline *baseline, const char *path);
const struct map_item *baseline_item(const struct baseline *baseline, const struct found_map *map,
				     __u64 serial);
void baseline_free(struct baseline *baseline);

#endif /* KERNCOV_RECOVER_BASELINE_H */
