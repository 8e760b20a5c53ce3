// SPDX-License-Identifier: GPL-2.0
/* Find the runtime's map in a memory dump, and follow it. */
#include <sys/param.h>

#include "lib/error.h"
#include "lib/file.h"
#include "recover/map.h"

#define HOLE_END	0x100000000ULL
#define HOLE_STEP	0x100000ULL	/* of the addresses at which it may start */
#define MAX_ENTRY	(4U << 20)
#define ONLY_A_COPY	"has only a copy of another machine's map"

static bool sums_agree(__u64 stated, __u64 computed)
{
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
	/* A fuzzer would never get past them. */
	return true;
#else
	return stated == computed;
#endif
}

/* The file of plain RAM has @low bytes from address 0 on, and then those from @high on. */
static void split_memory(struct found_map *map, const struct dump *dump, __u64 low, __u64 high)
{
	const __u64 size = dump->held.at->size;

	map->ram[0] = (struct segment){ 0, 0, MIN(low, size) };
	map->ram[1] = (struct segment){ high, low, size - MIN(low, size) };
	map->memory.held = (struct segments){ ARRAY_SIZE(map->ram), map->ram };
}

/* Return NULL if the canary is where the map's memory has it now, or else what that means. */
static const char *ask_canary(const struct found_map *map)
{
	__u64 canary;

	if (!dump_read(&map->memory, map->anchor.canary, &canary, sizeof(canary)))
		return "is cut short";
	return canary == map->anchor.nonce ? NULL : "has only a stale map, from an earlier boot";
}

/*
 * In plain RAM, the anchor's own address shows how far addresses are from offsets.
 * On a PC that applies only above the hole. If the anchor is below, the canary
 * shows it, which a boot puts near the top of memory. Without either, nothing is
 * read from above the hole. Return as ask_canary() does.
 */
static const char *place_memory(struct found_map *map, const struct dump *dump, __u64 offset)
{
	const struct kerncov_map_anchor *anchor = &map->anchor;
	const __u64 shift = anchor->self - offset;

	if (!anchor->has_hole) {
		split_memory(map, dump, 0, shift);
	} else if (anchor->self >= HOLE_END) {
		split_memory(map, dump, HOLE_END - shift, HOLE_END);
	} else if (shift) {
		return ONLY_A_COPY;
	} else if (anchor->canary < HOLE_END) {
		split_memory(map, dump, HOLE_END, HOLE_END);
		map->ram[1].size = 0;
	} else {
		for (__u64 low = HOLE_END; low > offset; low -= HOLE_STEP) {
			split_memory(map, dump, low, HOLE_END);
			if (!ask_canary(map))
				return NULL;
		}
		return "is cut short, or has only a stale map, from an earlier boot";
	}
	return ask_canary(map);
}

/* Return NULL if the anchor that was read at @address is the live one, or else what it is. */
static const char *check_anchor(struct found_map *map, const struct dump *dump, __u64 address)
{
	const struct kerncov_map_anchor *anchor = &map->anchor;

	if (anchor->version > MAP_VERSION && anchor->version < 0x100)
		return problem_text("has a map of version %u; use the newer kerncov that made it",
				    anchor->version);
	if (!sums_agree(anchor->sum, map_anchor_sum(anchor)))
		return "has a map that has been overwritten";
	map->memory = *dump;
	if (dump->flat)
		return place_memory(map, dump, address);
	return anchor->self == address ? ask_canary(map) : ONLY_A_COPY;
}

/* Return NULL, or why @dump has no map that can be used. */
const char *map_find(struct found_map *map, const struct dump *dump)
{
	const char *problem = NULL;
	size_t found = 0;

	for (size_t i = 0; i < dump->held.count; i++) {
		const struct segment *segment = &dump->held.at[i];

		for (__u64 at = -segment->address % MAP_ALIGN; at < segment->size;
		     at += MAP_ALIGN) {
			const __u64 address = segment->address + at;
			struct found_map other;
			const char *verdict;

			if (!dump_read(dump, address, &other.anchor, sizeof(other.anchor)) ||
			    other.anchor.magic != MAP_MAGIC)
				continue;
			verdict = check_anchor(&other, dump, address);
			problem = verdict ?: problem;
			if (verdict)
				continue;
			map->anchor = other.anchor;
			map->place = address;
			found++;
		}
	}
	if (found > 1)
		return "has the maps of several boots, and no sign of which was the last";
	if (found)
		return check_anchor(map, dump, map->place);
	if (dump->cut_short)
		return "is cut short";
	return problem ?: "has no map: the runtime was not running, or the dump is cut short";
}

/* Whether the map that was found earlier in the memory of a live kernel is still there. */
bool map_find_again(struct found_map *map, const struct dump *dump)
{
	return dump_read(dump, map->place, &map->anchor, sizeof(map->anchor)) &&
	       map->anchor.magic == MAP_MAGIC && !check_anchor(map, dump, map->place);
}

/* Return false if no entry is at @address. */
bool map_read_head(const struct found_map *map, __u64 address, struct map_item *item)
{
	struct kerncov_map_entry *head = &item->head;

	*item = (struct map_item){};
	return dump_read(&map->memory, address, head, sizeof(*head)) &&
	       sums_agree(head->sum, map_entry_sum(map->anchor.nonce, head)) &&
	       head->size >= sizeof(*head) && head->size <= MAX_ENTRY &&
	       ((head->kind == MAP_GCOV && head->nr_parts >= MAP_GCOV_PARTS) ||
		(head->kind == MAP_PROFRAW && head->nr_parts == MAP_PROFRAW_PARTS));
}

/* Only with @checked are the addresses known to be the runtime's, and so RAM's. */
static bool gather(const struct found_map *map, const struct kerncov_map_part *part, bool checked,
		   struct blob *blob)
{
	const __u64 *page = part->pages;

	*blob = (struct blob){ xcalloc(part->size + 1UL, 1), part->size };
	for (size_t at = 0, size; at < blob->size; at += size, page++) {
		size = MIN(blob->size - at, MAP_PAGE - *page % MAP_PAGE);
		if (!*page || (at && *page % MAP_PAGE))
			return false;
		if (!dump_read(&map->memory, *page, blob->data + at, size) &&
		    !(checked && dump_read_reserved(&map->memory, *page, blob->data + at, size)))
			return false;
	}
	return true;
}

/* Return NULL, or why part number @index is no good. Either way the caller frees @blob. */
static const char *read_part(const struct found_map *map, const struct kerncov_map_part *part,
			     unsigned int index, struct blob *blob)
{
	const bool constant = index < MAP_SAVED;

	if (constant && !gather(map, part, false, blob))
		return "is overwritten or missing";
	if (!sums_agree(part->sum, map_part_sum(map->anchor.nonce, part, index, blob->data)))
		return "has been overwritten";
	if (constant || (index == MAP_SAVED && !part->pages[0]) || gather(map, part, true, blob))
		return NULL;
	if (map->memory.flat || map->memory.cut_short || index != MAP_SAVED)
		return "has counts that are not in the dump";
	return "has counts outside the dump; for reserved RAM, see the next boot's previous.tar";
}

static bool is_live(unsigned int kind, unsigned int index)
{
	return index == MAP_LIVE || index >= (kind == MAP_GCOV ? MAP_COPIES : MAP_LIVE_BITMAP);
}

/* Add a part of a CPU's copy to the @live counters, from *@at on. This frees @copy. */
static const char *add_copy(struct blob *live, size_t *at, struct blob copy)
{
	__u64 *more __scoped = (void *)copy.data;

	if (copy.size % sizeof(*more) || copy.size > live->size - *at)
		return DAMAGED;
	for (size_t i = 0; i < copy.size / sizeof(*more); i++)
		((__u64 *)(live->data + *at))[i] += more[i];
	*at = *at + copy.size == live->size ? 0 : *at + copy.size;
	return NULL;
}

/* Read the parts of the entry whose head @item has. Return NULL, or why they are no good. */
const char *map_read_parts(const struct found_map *map, __u64 address, struct map_item *item)
{
	char *entry __scoped = xcalloc(item->head.size, 1);
	const struct kerncov_map_entry *head = &item->head;
	size_t at = sizeof(*head), copied = 0;

	if (!dump_read(&map->memory, address, entry, head->size))
		return "is not in the dump";
	for (unsigned int i = 0; i < head->nr_parts; i++) {
		const struct kerncov_map_part *part = (void *)(entry + at);
		struct blob blob = {};
		const char *problem;

		if (i == MAP_SAVED && head->state == MAP_BUSY)
			return "was being reset or removed";
		if (head->size - at < sizeof(*part) || part->size > FILE_LIMIT ||
		    head->size - at < map_part_bytes(part->size))
			return "has been overwritten";
		at += map_part_bytes(part->size);
		if (is_live(head->kind, i) && head->state == MAP_UNLOADED)
			continue;

		problem = read_part(map, part, i, &blob);
		if (problem) {
			free(blob.data);
			return problem;
		}
		if (head->kind != MAP_GCOV || i < MAP_COPIES)
			item->parts[i] = blob;
		else
			problem = add_copy(&item->parts[MAP_LIVE], &copied, blob);
		if (problem)
			return problem;
	}
	if (head->state != MAP_LOADED && head->state != MAP_UNLOADED && head->state != MAP_MOVING)
		return "has been overwritten";
	return NULL;
}

/* The runtime's rule: a count is the saved one plus the live one, and never negative. */
__u64 map_item_count(const struct map_item *item, size_t index, size_t live_at)
{
	const struct blob *saved = &item->parts[MAP_SAVED], *live = &item->parts[MAP_LIVE];
	__u64 count = 0;

	if (live->data)
		memcpy(&count, live->data + live_at, sizeof(count));
	if (!saved->data)
		return count;
	count += ((__u64 *)saved->data)[index];
	return (__s64)count < 0 ? 0 : count;
}

void map_item_free(struct map_item *item)
{
	for (size_t i = 0; i < ARRAY_SIZE(item->parts); i++)
		free(item->parts[i].data);
}
