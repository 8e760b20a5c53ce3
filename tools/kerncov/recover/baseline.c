// SPDX-License-Identifier: GPL-2.0
/*
 * The counts at the start of a test, read from the memory of a guest that waits.
 * If the test kills the kernel, what it ran is the recovered counts less these.
 *
 * Adding up the earlier tests' captures would not do: that lacks what ran between them.
 */
#include "lib/path.h"
#include "recover/baseline.h"

/* A daemon may be loading a module just then. */
#define TRIES		5
#define NAP_USECS	20000

#define key_of(serial)	path_of("%llx", serial)

static void forget_items(struct baseline *baseline)
{
	struct map_item *item;

	vec_for_each(item, &baseline->items)
		map_item_free(item);
	vec_free(&baseline->items);
	dict_free(&baseline->by_serial);
}

static bool read_items(struct baseline *baseline, const struct found_map *map)
{
	__u64 serial = ~0ULL;

	for (__u64 address = map->anchor.first; address != map->anchor.self;) {
		struct map_item *item = xcalloc(1, sizeof(*item));

		vec_add(&baseline->items, item);
		if (!map_read_head(map, address, item) || item->head.serial >= serial ||
		    map_read_parts(map, address, item) || item->head.state == MAP_MOVING)
			return false;
		serial = item->head.serial;
		address = item->head.next;
		dict_put(&baseline->by_serial, key_of(serial), item);
	}
	return true;
}

/* The search takes longer than all the rest, so a kernel with no map is searched only once. */
static bool find_map(struct baseline *baseline, const struct dump *dump)
{
	struct found_map *map = &baseline->map;

	if (baseline->searched && !map->anchor.magic)
		return false;
	if (baseline->searched && map_find_again(map, dump))
		return true;
	baseline->searched = true;
	if (map_find(map, dump))
		map->anchor.magic = 0;
	return map->anchor.magic;
}

/* Replace @baseline with what the memory @path has now. A failure shows when it is used. */
void baseline_take(struct baseline *baseline, const char *path)
{
	struct dump dump;
	const bool open = !dump_open(&dump, path);

	baseline->whole = false;
	for (int tries = 0; open && !baseline->whole && tries < TRIES; tries++) {
		if (tries)
			usleep(NAP_USECS);
		forget_items(baseline);
		if (!find_map(baseline, &dump))
			break;
		baseline->whole = read_items(baseline, &baseline->map);
	}
	dump_close(&dump);
}

/* What an entry of @map was then, or NULL if it has since started from zero. */
const struct map_item *baseline_item(const struct baseline *baseline, const struct found_map *map,
				     __u64 serial)
{
	const struct kerncov_map_anchor *then = &baseline->map.anchor, *now = &map->anchor;

	if (then->nonce != now->nonce || then->facts.generation != now->facts.generation)
		return NULL;
	return dict_get(&baseline->by_serial, key_of(serial));
}

void baseline_free(struct baseline *baseline)
{
	forget_items(baseline);
}
