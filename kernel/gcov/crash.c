// SPDX-License-Identifier: GPL-2.0
/* Units in the map and in the region. */
#include <linux/kerncov_capture.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "../kerncov/crash/map.h"
#include "../kerncov/crash/region.h"
#include "gcov.h"

#define HEADER_WORDS	3

static void rescue(struct kerncov_region *region, const void *owner)
{
	const struct gcov_unit *unit = owner;
	const size_t size = kerncov_gcda_size(unit->table);
	struct region_block *block;
	void *data;
	u64 *counts;

	block = kerncov_region_add(region, unit->binary, unit->node->path, unit->node->notes, size,
				   0);
	if (!block)
		return;

	/* The counts wait at the file's end, where the encoder always stays behind them. */
	data = region_data(block);
	counts = PTR_ALIGN_DOWN(data + size, sizeof(u64));
	counts -= unit->table->nr_counters;
	__kerncov_unit_read(unit, counts);
	kerncov_gcda_encode(unit->table, counts, data);
	block->group = REGION_GROUP + unit->group;
	kerncov_region_seal(block);
}

/* Give a new unit its entry in the map. */
int kerncov_unit_map(struct gcov_unit *unit)
{
	const struct kerncov_map_entry head = {
		.kind = MAP_GCOV, .nr_parts = MAP_GCOV_PARTS, .fact = unit->group,
	};
	struct kerncov_span parts[MAP_GCOV_PARTS] = {
		[MAP_TABLE] = { unit->table, table_bytes(unit->table) },
		[MAP_LINK] = { unit->node->notes, strlen(unit->node->notes) },
		[MAP_SAVED] = { unit->bias, counts_bytes(unit->table) },
	};
	s64 highest = 0;

	for_each_function(fn, unit->table)
		highest = max_t(s64, highest, fn->offset + (s64)sizeof(u64) * fn->nr_counters);
	/* clang's arrays are close together. Others would need a large entry, and go without. */
	if (highest - unit->lowest <= 2 * counts_bytes(unit->table) + SZ_16M)
		parts[MAP_LIVE].size = highest - unit->lowest;
	unit->entry = kerncov_map_add(&head, unit->binary, parts, rescue, unit);
	return unit->entry ? 0 : -ENOMEM;
}

/* Add the counts of one .gcda file to those of another of the same shape. */
static void add_file(u32 *sum, const u32 *more, size_t words)
{
	for (size_t at = HEADER_WORDS; at + 2 <= words; at += 2 + (size_t)sum[at + 1]) {
		const size_t end = min(at + 2 + sum[at + 1], words);

		for (size_t i = at + 2; sum[at] == GCDA_TAG_ARCS && i + 2 <= end; i += 2) {
			sum[i] += more[i];
			sum[i + 1] += more[i + 1] + (sum[i] < more[i]);
		}
	}
}

static bool must_stay_apart(const struct region_block *const *blocks, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (blocks[i]->group < REGION_GROUP || blocks[i]->group != blocks[0]->group ||
		    blocks[i]->data_size != blocks[0]->data_size)
			return true;
	}
	return false;
}

static void add_link(struct kerncov_archive *ar, const struct region_block *block)
{
	const char *path = region_path(block);
	char *notes = kasprintf(GFP_KERNEL, "%.*sno", (int)(strlen(path) - strlen("da")), path);

	if (notes)
		kerncov_tar_link(&ar->tar, CAPTURE_GCOV, notes, region_link(block));
	else
		ar->tar.error = -ENOMEM;
	kfree(notes);
}

/* The members are those that the boot's own snapshot would have had. */
bool kerncov_gcov_recall(struct kerncov_archive *ar, const struct region_block *const *blocks,
			 size_t count)
{
	const char *path = region_path(blocks[0]);
	const bool conflicts = must_stay_apart(blocks, count);
	char folder[CAPTURE_FOLDER_MAX];
	u32 *out = NULL;

	if (!*path)
		return false;

	for (size_t i = 0; i < count; i++) {
		const struct region_block *block = blocks[i];

		capture_folder(folder, CAPTURE_GCOV_DIR, block->id, conflicts);
		kerncov_manifest_add(ar, "member", block->id, folder, path);
		if (conflicts || !i) {
			out = kerncov_tar_file(&ar->tar, folder, path, block->data_size);
			if (out)
				memcpy(out, region_data(block), block->data_size);
		} else if (out) {
			add_file(out, region_data(block), block->data_size / sizeof(*out));
		}
	}
	if (!conflicts)
		add_link(ar, blocks[0]);
	return true;
}
