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

/* Have a new unit keep its bias in the region, after its table, if there is room. */
static void move_in(struct gcov_unit *unit)
{
	const size_t counts_at = ALIGN(table_bytes(unit->table), sizeof(u64));
	const size_t size = counts_at + counts_bytes(unit->table);
	struct region_block *block;

	block = kerncov_region_add(&kerncov_region, unit->binary, unit->node->path,
				   unit->node->notes, size, 0);
	if (!block)
		return;
	memset(region_data(block), 0, size);
	memcpy(region_data(block), unit->table, table_bytes(unit->table));
	block->live_at = counts_at;
	block->live_size = counts_bytes(unit->table);
	block->group = REGION_GROUP + unit->group;
	kerncov_region_seal(block);

	kvfree(unit->bias);
	unit->bias = region_data(block) + counts_at;
	unit->block = block;
}

static bool is_continuous(const struct gcov_unit *unit)
{
	if (!unit->table->nr_counters)
		return unit->binary->continuous;
	return unit->pieces.first && unit->pieces.first->kind == KERNCOV_CONTINUOUS_BASE;
}

static size_t count_copy_parts(const struct gcov_unit *unit)
{
	size_t count = 0;

	for_each_piece(piece, unit->pieces)
		count += piece->copies ? num_possible_cpus() : 0;
	return count;
}

static struct kerncov_entry *add_to_map(struct gcov_unit *unit, struct kerncov_span *parts,
					size_t nr_parts)
{
	const struct kerncov_map_entry head = {
		.kind = MAP_GCOV, .nr_parts = nr_parts, .fact = unit->group,
	};
	const size_t nr_pieces = unit->pieces.end - unit->pieces.first;
	s64 highest = 0;

	parts[MAP_TABLE] = (struct kerncov_span){ unit->table, table_bytes(unit->table) };
	parts[MAP_LINK] = (struct kerncov_span){ unit->node->notes, strlen(unit->node->notes) };
	parts[MAP_SAVED] = (struct kerncov_span){ unit->bias, counts_bytes(unit->table) };
	for_each_function(fn, unit->table)
		highest = max_t(s64, highest, fn->offset + (s64)sizeof(u64) * fn->nr_counters);
	/* clang's arrays are close together. Others would need a large entry, and go without. */
	if (highest - unit->lowest <= 2 * counts_bytes(unit->table) + SZ_16M)
		parts[MAP_LIVE].size = highest - unit->lowest;
	for (size_t i = 0; i < nr_parts - MAP_COPIES; i++)
		parts[MAP_COPIES + i].size = sizeof(u64) * unit->pieces.first[i % nr_pieces].count;
	return kerncov_map_add(&head, unit->binary, parts, unit->block ? NULL : rescue, unit);
}

/* Give a new unit its entry in the map, and if it is continuous its block in the region. */
int kerncov_unit_map(struct gcov_unit *unit)
{
	const size_t nr_parts = MAP_GCOV_PARTS + count_copy_parts(unit);
	struct kerncov_span *parts;

	parts = kvcalloc(nr_parts, sizeof(*parts), GFP_KERNEL | __GFP_NOWARN);
	if (is_continuous(unit))
		move_in(unit);
	if (parts && nr_parts <= U16_MAX)
		unit->entry = add_to_map(unit, parts, nr_parts);
	kvfree(parts);
	return unit->entry ? 0 : -ENOMEM;
}

/* Note where the code that is being loaded counts. */
void kerncov_unit_map_live(struct gcov_unit *unit)
{
	unsigned int index = MAP_COPIES, cpu;

	kerncov_map_point(unit->entry, MAP_LIVE, unit->live + unit->lowest);
	for_each_possible_cpu(cpu) {
		for_each_piece(piece, unit->pieces) {
			if (index < unit->entry->head.nr_parts)
				kerncov_map_point(unit->entry, index++, kerncov_copy(piece, cpu));
		}
	}
}

/* Undo kerncov_unit_map(), however far it got. */
void kerncov_unit_unmap(struct gcov_unit *unit)
{
	if (unit->entry)
		kerncov_map_remove(unit->entry);
	if (unit->block)
		kerncov_region_discard(&kerncov_region, unit->block);
}

/* A block that was counted in has a table and counts. A rescue leaves a whole file. */
static size_t file_size(const struct region_block *block)
{
	return block->live_at ? kerncov_gcda_size(region_data(block)) : block->data_size;
}

static void copy_file(const struct region_block *block, u32 *out)
{
	if (block->live_at)
		kerncov_gcda_encode(region_data(block), region_data(block) + block->live_at, out);
	else
		memcpy(out, region_data(block), block->data_size);
}

/* Add the counts of @block to a .gcda file of the same shape. */
static int add_file(u32 *sum, const struct region_block *block)
{
	const size_t words = file_size(block) / sizeof(*sum);
	u32 *more = kvmalloc(file_size(block), GFP_KERNEL | __GFP_NOWARN);

	if (!more)
		return -ENOMEM;
	copy_file(block, more);
	for (size_t at = HEADER_WORDS; at + 2 <= words; at += 2 + (size_t)sum[at + 1]) {
		const size_t end = min(at + 2 + sum[at + 1], words);

		for (size_t i = at + 2; sum[at] == GCDA_TAG_ARCS && i + 2 <= end; i += 2) {
			sum[i] += more[i];
			sum[i + 1] += more[i + 1] + (sum[i] < more[i]);
		}
	}
	kvfree(more);
	return 0;
}

static bool must_stay_apart(const struct region_block *const *blocks, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		if (blocks[i]->group < REGION_GROUP || blocks[i]->group != blocks[0]->group ||
		    file_size(blocks[i]) != file_size(blocks[0]))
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
			out = kerncov_tar_file(&ar->tar, folder, path, file_size(block));
			if (out)
				copy_file(block, out);
		} else if (out && add_file(out, block)) {
			ar->tar.error = -ENOMEM;
		}
	}
	if (!conflicts)
		add_link(ar, blocks[0]);
	return true;
}
