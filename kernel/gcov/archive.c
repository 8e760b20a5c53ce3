// SPDX-License-Identifier: GPL-2.0
/* Turn units into .gcda files, one at a time or as members of a capture. */
#include <linux/kerncov_capture.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "gcov.h"

static u64 *alloc_counts(const struct gcda_table *table)
{
	return kvmalloc_array(table->nr_counters, sizeof(u64), GFP_KERNEL | __GFP_NOWARN);
}

/*
 * Encode @first to @out, and with @group add in the units that share its
 * group. With @claim, each unit keeps the very counts that were encoded.
 */
static int encode(struct gcov_unit *first, bool group, bool claim, u32 *out)
{
	const struct gcda_table *table = first->table;
	u64 *sum = alloc_counts(table), *counts;
	struct gcov_unit *unit = first;

	if (!sum)
		return -ENOMEM;

	list_for_each_entry_from(unit, &first->node->units, in_node) {
		if (unit != first && (!group || unit->group != first->group))
			continue;
		if (unit == first && !claim) {
			kerncov_unit_read(unit, sum);
			continue;
		}

		counts = alloc_counts(table);
		if (!counts) {
			kvfree(sum);
			return -ENOMEM;
		}
		kerncov_unit_read(unit, counts);
		for (u32 i = 0; i < table->nr_counters; i++)
			sum[i] = (unit == first ? 0 : sum[i]) + counts[i];
		if (claim)
			unit->claim = counts;
		else
			kvfree(counts);
	}

	kerncov_gcda_encode(table, sum, out);
	kvfree(sum);
	return 0;
}

/* Write what the node's own file shows: the newest build. */
void kerncov_node_encode(struct gcov_node *node, struct kerncov_buf *buf)
{
	struct gcov_unit *newest = gcov_newest(node);
	u32 *out;

	lockdep_assert_held(&kerncov_data_lock);

	if (!newest) {
		buf->error = -ENOENT;
		return;
	}
	out = kerncov_buf_grow(buf, kerncov_gcda_size(newest->table));
	if (out)
		buf->error = encode(newest, true, false, out);
}

static void add_member(struct kerncov_archive *ar, const char *prefix, struct gcov_unit *unit,
		       bool group)
{
	u32 *out = kerncov_tar_file(&ar->tar, prefix, unit->node->path,
				    kerncov_gcda_size(unit->table));

	if (out && ar->window)
		kerncov_unit_encode_window(unit, group, out);
	else if (out)
		ar->tar.error = encode(unit, group, ar->claim, out);
}

static void archive_node(struct kerncov_archive *ar, struct gcov_node *node)
{
	char apart[CAPTURE_FOLDER_MAX];
	struct gcov_unit *newest = gcov_newest(node), *unit;
	const char *prefix = CAPTURE_GCOV;
	bool conflicts = false, touched = false;

	list_for_each_entry(unit, &node->units, in_node) {
		conflicts |= unit->group != newest->group;
		touched |= unit->touched;
	}
	if (ar->window && !touched)
		return;

	list_for_each_entry(unit, &node->units, in_node) {
		if (conflicts) {
			prefix = capture_folder(apart, CAPTURE_GCOV_DIR, unit->binary->id, 1);
			add_member(ar, prefix, unit, false);
		}
		kerncov_manifest_add(ar, "member", unit->binary->id, prefix, node->path);
	}

	/* Conflicting builds get no link: its target can match only one. */
	if (newest && !conflicts) {
		add_member(ar, prefix, newest, true);
		kerncov_tar_link(&ar->tar, prefix, kerncov_gcov_notes_name("", node->path),
				 node->notes);
	}
}

/* Update what the node adds to a snapshot's size. */
void kerncov_node_measure(struct gcov_node *node)
{
	struct kerncov_archive ar = {};

	lockdep_assert_held(&kerncov_lock);

	kerncov_buf_init(&ar.tar, true);
	kerncov_buf_init(&ar.manifest, true);
	archive_node(&ar, node);

	kerncov_gcov_totals.tar_bytes += ar.tar.size - node->tar_bytes;
	kerncov_gcov_totals.manifest_bytes += ar.manifest.size - node->manifest_bytes;
	node->tar_bytes = ar.tar.size;
	node->manifest_bytes = ar.manifest.size;
}

void kerncov_gcov_archive(struct kerncov_archive *ar)
{
	struct kerncov_binary *binary;
	struct gcov_unit *unit;

	lockdep_assert_held(&kerncov_lock);

	if (ar->tar.dry) {
		kerncov_buf_grow(&ar->tar, kerncov_gcov_totals.tar_bytes);
		kerncov_buf_grow(&ar->manifest, kerncov_gcov_totals.manifest_bytes);
		return;
	}

	list_for_each_entry(binary, &kerncov_binaries, list) {
		list_for_each_entry(unit, gcov_units(binary), in_binary) {
			if (unit == gcov_newest(unit->node))
				archive_node(ar, unit->node);
			cond_resched();
		}
	}
}
