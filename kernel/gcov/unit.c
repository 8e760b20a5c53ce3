// SPDX-License-Identifier: GPL-2.0
/* A unit's life. */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "gcov.h"

struct gcov_totals kerncov_gcov_totals;

/* Add @unit to the totals, or with a @sign of -1 take it out. */
static void account(const struct gcov_unit *unit, long sign)
{
	const struct gcda_table *table = unit->table;

	kerncov_gcov_totals.units += sign;
	kerncov_gcov_totals.unloaded += sign * !unit->loaded;
	kerncov_gcov_totals.functions += sign * table->nr_functions;
	kerncov_gcov_totals.counters += sign * table->nr_counters;
	kerncov_gcov_totals.bytes += sign * (sizeof(*unit) + table_bytes(table) +
				     (unit->bias ? counts_bytes(table) : 0));
}

/* Bracket a change to the fields that need both locks. Meanwhile the map shows @state. */
static void begin_change(struct gcov_unit *unit, u32 state)
{
	lockdep_assert_held(&kerncov_lock);

	account(unit, -1);
	mutex_lock(&kerncov_data_lock);
	kerncov_map_set(unit->entry, state);
}

static void end_change(struct gcov_unit *unit)
{
	kerncov_map_set(unit->entry, unit->loaded ? MAP_LOADED : MAP_UNLOADED);
	mutex_unlock(&kerncov_data_lock);
	account(unit, 1);
}

/*
 * clang's own stamp and checksums miss edits such as "x > 1" to "x > 2", so the
 * shape alone cannot tell a shared object from a rebuilt one. A second build of
 * a module that is already in the group can only be the latter.
 */
static unsigned long pick_group(struct gcov_node *node, const struct gcov_unit *unit)
{
	const struct gcov_unit *newest = gcov_newest(node), *other;
	static unsigned long last;
	bool conflict;

	if (!newest)
		return ++last;

	conflict = !kerncov_gcda_same_shape(newest->table, unit->table);
	list_for_each_entry(other, &node->units, in_node) {
		if (other->group == newest->group &&
		    !strcmp(other->binary->name, unit->binary->name))
			conflict = true;
	}
	if (!conflict)
		return newest->group;

	kerncov_gcov_totals.conflicts++;
	pr_notice("%s: /%s is from a new build; the earlier counts are kept apart in snapshot.tar\n",
		  unit->binary->name, node->path);
	return ++last;
}

/* vmlinux's tables are never freed, so they need not each be rounded up to a power of two. */
static void *alloc_for_good(size_t size)
{
	static size_t left;	/* both protected by kerncov_lock */
	static void *next;

	if (size > left) {
		size_t bytes = max_t(size_t, size, SZ_64K);
		void *more = kvmalloc(bytes, GFP_KERNEL | __GFP_NOWARN);

		if (!more)
			return NULL;
		next = more;
		left = bytes;
	}
	next += size;
	left -= size;
	return next - size;
}

static u32 measure_span(const struct gcda_table *table)
{
	s64 end = 0;

	for_each_function(fn, table) {
		/* A wider gap could hold another variable's red zone. */
		if (fn->offset != end && fn->offset != end + sizeof(u64))
			return 0;
		end = fn->offset + (s64)sizeof(u64) * fn->nr_counters;
	}
	return end / sizeof(u64);
}

static void free_memory(struct gcov_unit *unit)
{
	kvfree(unit->claim);
	if (!unit->block)
		kvfree(unit->bias);
	if (!kerncov_is_vmlinux(unit->binary))
		kvfree(unit->table);
	kfree(unit);
}

static struct gcov_unit *create_unit(struct kerncov_binary *binary, struct gcov_node *node,
				     const struct gcda_table *table, struct kerncov_pieces pieces)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;
	struct gcov_unit *unit;

	unit = kzalloc(sizeof(*unit), gfp);
	if (!unit)
		return NULL;
	unit->binary = binary;
	unit->pieces = pieces;
	unit->span = measure_span(table);
	if (kerncov_is_vmlinux(binary)) {
		unit->table = alloc_for_good(table_bytes(table));
	} else {
		unit->bias = kvzalloc(counts_bytes(table), gfp);
		unit->table = unit->bias ? kvmalloc(table_bytes(table), gfp) : NULL;
	}
	if (!unit->table)
		goto fail;

	*unit->table = *table;
	memcpy(unit->table->functions, table->functions, table_bytes(table) - sizeof(*table));
	unit->node = node;
	unit->group = pick_group(node, unit);
	INIT_LIST_HEAD(&unit->in_node);
	for_each_function(fn, table)
		unit->lowest = min(unit->lowest, fn->offset);
	if (kerncov_unit_map(unit))
		goto fail;
	list_add_tail(&unit->in_binary, gcov_units(binary));
	account(unit, 1);
	return unit;
fail:
	kerncov_unit_unmap(unit);
	free_memory(unit);
	return NULL;
}

static bool same_table(const struct gcda_table *a, const struct gcda_table *b)
{
	return a->nr_functions == b->nr_functions && !memcmp(a, b, table_bytes(a));
}

/**
 * kerncov_unit_add() - start serving a file, or carry on from an earlier load
 * @binary: its owner
 * @name: the file's name as the compiler gave it
 * @table: its table, which is copied
 * @live: what the table's offsets start from
 * @first: the first of its pieces, or NULL
 *
 * Return: 0, -EINVAL for a bad name, -EEXIST for one in use, or -ENOMEM.
 */
int kerncov_unit_add(struct kerncov_binary *binary, const char *name,
		     const struct gcda_table *table, void *live, struct kerncov_piece *first)
{
	const size_t nr_pieces = DIV_ROUND_UP(table->nr_counters, KERNCOV_PIECE_COUNTERS);
	const struct kerncov_pieces pieces = { first, first ? first + nr_pieces : NULL };
	struct gcov_node *node = kerncov_node_get(name);
	struct gcov_unit *unit;

	if (IS_ERR(node))
		return PTR_ERR(node);

	list_for_each_entry(unit, &node->units, in_node) {
		if (unit->binary != binary)
			continue;
		if (unit->loaded || !same_table(unit->table, table))
			return -EEXIST;
		goto attach;
	}

	unit = create_unit(binary, node, table, pieces);
	if (!unit) {
		kerncov_node_changed(node);
		return -ENOMEM;
	}
attach:
	begin_change(unit, MAP_UNLOADED);
	unit->live = live;
	unit->pieces = pieces;
	kerncov_unit_map_live(unit);
	/* Pairs with __kerncov_unit_read(), which a rescue calls with no lock. */
	smp_store_release(&unit->loaded, true);
	list_move(&unit->in_node, &node->units);
	if (unit->block)
		kerncov_unit_divert(unit);
	end_change(unit);
	kerncov_node_changed(node);
	return 0;
}

void kerncov_unit_drop_claim(struct gcov_unit *unit)
{
	lockdep_assert_held(&kerncov_lock);

	kvfree(unit->claim);
	unit->claim = NULL;
}

static void free_unit(struct gcov_unit *unit)
{
	begin_change(unit, MAP_BUSY);
	list_del(&unit->in_node);
	mutex_unlock(&kerncov_data_lock);
	kerncov_unit_unmap(unit);

	list_del(&unit->in_binary);
	kerncov_node_changed(unit->node);
	free_memory(unit);
}

/* The files of one writeout can all name the same counters. */
static bool shares_counters(const struct gcov_unit *unit)
{
	return !list_is_last(&unit->in_binary, gcov_units(unit->binary)) &&
	       list_next_entry(unit, in_binary)->live == unit->live;
}

/* The counts are moved, so that the map never shows one twice, unless another unit needs them. */
void kerncov_unit_unload(struct gcov_unit *unit)
{
	const bool copy = shares_counters(unit);

	if (!kerncov_persist) {
		free_unit(unit);
		return;
	}
	/* This load may have dropped a unit that an earlier one left. */
	if (!unit->loaded)
		return;

	begin_change(unit, copy ? MAP_BUSY : MAP_MOVING);
	kerncov_unit_fold(unit, copy);
	unit->loaded = false;
	end_change(unit);
}

/* Zero a loaded unit, and free one that is not. */
void kerncov_unit_reset(struct gcov_unit *unit)
{
	if (!unit->loaded) {
		free_unit(unit);
		return;
	}

	begin_change(unit, MAP_BUSY);
	kerncov_unit_drop_claim(unit);
	kerncov_unit_zero(unit);
	end_change(unit);
}

/* Subtract the unit's claim, and free an unloaded unit that has nothing left. */
void kerncov_unit_take_claim(struct gcov_unit *unit)
{
	const size_t size = counts_bytes(unit->table);

	if (!unit->claim)
		return;

	/* A unit that has not run needs no bias. */
	if (memchr_inv(unit->claim, 0, size)) {
		begin_change(unit, MAP_BUSY);
		kerncov_unit_subtract_claim(unit);
		end_change(unit);
	}
	kerncov_unit_drop_claim(unit);

	if (!unit->loaded && !memchr_inv(unit->bias, 0, size))
		free_unit(unit);
}
