// SPDX-License-Identifier: GPL-2.0
/* A unit's life and its counts. */
#include <linux/fs.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "gcov.h"

struct gcov_totals gcov_totals;

static size_t table_bytes(const struct gcda_table *table)
{
	return struct_size(table, functions, table->nr_functions);
}

static size_t counts_bytes(const struct gcda_table *table)
{
	return table->nr_counters * sizeof(u64);
}

/* Add @unit to the totals, or with a @sign of -1 take it out. */
static void account(const struct gcov_unit *unit, long sign)
{
	const struct gcda_table *table = unit->table;

	gcov_totals.units += sign;
	gcov_totals.unloaded += sign * !unit->loaded;
	gcov_totals.functions += sign * table->nr_functions;
	gcov_totals.counters += sign * table->nr_counters;
	gcov_totals.bytes += sign * (sizeof(*unit) + table_bytes(table) +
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
 * The stamp and checksums miss edits such as "x > 1" to "x > 2", so the shape
 * alone cannot tell a shared object from a rebuilt one. A second build of a
 * module that is already in the cohort can only be the latter.
 */
static unsigned long pick_cohort(struct gcov_node *node, const struct gcov_unit *unit)
{
	const struct gcov_unit *newest = gcov_newest(node), *other;
	static unsigned long last;
	bool rival;

	if (!newest)
		return ++last;

	rival = !kerncov_gcda_same_shape(newest->table, unit->table);
	list_for_each_entry(other, &node->units, in_node) {
		if (other->cohort == newest->cohort &&
		    !strcmp(other->binary->name, unit->binary->name))
			rival = true;
	}
	if (!rival)
		return newest->cohort;

	gcov_totals.rivals++;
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

static struct kerncov_entry *add_to_map(struct gcov_unit *unit)
{
	const char *link = d_inode(unit->node->link)->i_link;
	struct kerncov_map_entry head = { .kind = MAP_GCOV, .nr_parts = MAP_GCOV_PARTS };
	struct kerncov_span parts[MAP_GCOV_PARTS] = {
		[MAP_TABLE] = { unit->table, table_bytes(unit->table) },
		[MAP_LINK] = { link, strlen(link) },
		[MAP_SAVED] = { unit->bias, counts_bytes(unit->table) },
	};
	s64 highest = 0;

	for_each_function(fn, unit->table) {
		unit->lowest = min(unit->lowest, fn->offset);
		highest = max_t(s64, highest, fn->offset + (s64)sizeof(u64) * fn->nr_counters);
	}
	/* clang's arrays are close together. Others would need a large entry, and go without. */
	if (highest - unit->lowest <= 2 * counts_bytes(unit->table) + SZ_16M)
		parts[MAP_LIVE].size = highest - unit->lowest;
	head.fact = unit->cohort;
	return kerncov_map_add(&head, unit->binary, parts, gcov_rescue, unit);
}

/* Only for vmlinux: a window cannot compare a module's counters once they are gone. */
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
	kvfree(unit->bias);
	if (!kerncov_is_vmlinux(unit->binary))
		kvfree(unit->table);
	kfree(unit);
}

static struct gcov_unit *create_unit(struct kerncov_binary *binary, struct gcov_node *node,
				     const struct gcda_table *table)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;
	struct gcov_unit *unit;

	unit = kzalloc(sizeof(*unit), gfp);
	if (!unit)
		return NULL;
	unit->binary = binary;
	if (kerncov_is_vmlinux(binary)) {
		unit->table = alloc_for_good(table_bytes(table));
		unit->span = measure_span(table);
	} else {
		unit->bias = kvzalloc(counts_bytes(table), gfp);
		unit->table = unit->bias ? kvmalloc(table_bytes(table), gfp) : NULL;
	}
	if (!unit->table)
		goto fail;

	*unit->table = *table;
	memcpy(unit->table->functions, table->functions, table_bytes(table) - sizeof(*table));
	unit->node = node;
	unit->cohort = pick_cohort(node, unit);
	INIT_LIST_HEAD(&unit->in_node);
	unit->entry = add_to_map(unit);
	if (!unit->entry)
		goto fail;
	list_add_tail(&unit->in_binary, &binary->units);
	account(unit, 1);
	return unit;
fail:
	free_memory(unit);
	return NULL;
}

static bool same_table(const struct gcda_table *a, const struct gcda_table *b)
{
	return a->nr_functions == b->nr_functions && !memcmp(a, b, table_bytes(a));
}

/**
 * gcov_unit_add() - start serving a file, or carry on from an earlier load
 * @binary: its owner
 * @name: the file's name as the compiler gave it
 * @table: its table, which is copied
 * @live: what the table's offsets start from
 *
 * Return: 0, -EINVAL for a bad name, -EEXIST for one in use, or -ENOMEM.
 */
int gcov_unit_add(struct kerncov_binary *binary, const char *name, const struct gcda_table *table,
		  void *live)
{
	struct gcov_node *node = gcov_node_get(name);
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

	unit = create_unit(binary, node, table);
	if (!unit) {
		gcov_node_changed(node);
		return -ENOMEM;
	}
attach:
	begin_change(unit, MAP_UNLOADED);
	kerncov_map_point(unit->entry, MAP_LIVE, live + unit->lowest);
	unit->live = live;
	/* Pairs with __gcov_unit_read(), which a rescue calls with no lock. */
	smp_store_release(&unit->loaded, true);
	list_move(&unit->in_node, &node->units);
	end_change(unit);
	gcov_node_changed(node);
	return 0;
}

/* Copy the live counters to @counts. */
static void read_live(const struct gcov_unit *unit, u64 *counts)
{
	const void *live = unit->live;

	for_each_function(fn, unit->table) {
		const u64 *counter = live + fn->offset, *end = counter + fn->nr_counters;

		for (; counter < end; counter++)
			*counts++ = READ_ONCE(*counter);
	}
}

void __gcov_unit_read(const struct gcov_unit *unit, u64 *counts)
{
	/* Pairs with gcov_unit_add(). */
	if (smp_load_acquire(&unit->loaded))
		read_live(unit, counts);
	else
		memset(counts, 0, counts_bytes(unit->table));

	/* Racing plain increments can move a counter back, to below what was taken away. */
	for (u32 i = 0; unit->bias && i < unit->table->nr_counters; i++)
		counts[i] = max_t(s64, counts[i] + unit->bias[i], 0);
}

/* Store the unit's counts in @counts. */
void gcov_unit_read(const struct gcov_unit *unit, u64 *counts)
{
	lockdep_assert(lockdep_is_held(&kerncov_lock) || lockdep_is_held(&kerncov_data_lock));

	__gcov_unit_read(unit, counts);
}

void gcov_unit_drop_claim(struct gcov_unit *unit)
{
	kvfree(unit->claim);
	unit->claim = NULL;
}

/* The caller tidies the unit's binary. */
void gcov_unit_free(struct gcov_unit *unit)
{
	begin_change(unit, MAP_BUSY);
	list_del(&unit->in_node);
	mutex_unlock(&kerncov_data_lock);
	kerncov_map_remove(unit->entry);

	list_del(&unit->in_binary);
	gcov_node_changed(unit->node);
	free_memory(unit);
}

/* The files of one writeout can all name the same counters. */
static bool shares_counters(const struct gcov_unit *unit)
{
	return !list_is_last(&unit->in_binary, &unit->binary->units) &&
	       list_next_entry(unit, in_binary)->live == unit->live;
}

/* The counts are moved, so that the map never shows one twice, unless another unit needs them. */
void gcov_unit_unload(struct gcov_unit *unit)
{
	const bool copy = shares_counters(unit);
	u64 *bias = unit->bias;

	if (!kerncov_persist) {
		gcov_unit_free(unit);
		return;
	}
	/* This load may have dropped a unit that an earlier one left. */
	if (!unit->loaded)
		return;

	begin_change(unit, copy ? MAP_BUSY : MAP_MOVING);
	for_each_function(fn, unit->table) {
		u64 *counter = unit->live + fn->offset;

		for (u32 i = 0; i < fn->nr_counters; i++, bias++) {
			u64 count = copy ? counter[i] : xchg(&counter[i], 0);

			WRITE_ONCE(*bias, max_t(s64, *bias + count, 0));
		}
	}
	unit->loaded = false;
	end_change(unit);
}

/* Zero a loaded unit, and free one that is not. */
void gcov_unit_reset(struct gcov_unit *unit)
{
	if (!unit->loaded) {
		gcov_unit_free(unit);
		return;
	}

	begin_change(unit, MAP_BUSY);
	gcov_unit_drop_claim(unit);
	if (unit->bias) {
		read_live(unit, unit->bias);
		for (u32 i = 0; i < unit->table->nr_counters; i++)
			unit->bias[i] = -unit->bias[i];
	} else {
		/* A bias for all of vmlinux would double the runtime's memory. */
		void *live = unit->live;

		for_each_function(fn, unit->table) {
			u64 *counter = live + fn->offset, *end = counter + fn->nr_counters;

			for (; counter < end; counter++)
				WRITE_ONCE(*counter, 0);
		}
	}
	end_change(unit);
}

/* Subtract the unit's claim, and free an unloaded unit that has nothing left. */
void gcov_unit_take_claim(struct gcov_unit *unit)
{
	u64 *claim = unit->claim, *bias = unit->bias;

	if (!claim)
		return;

	/* The claim's memory becomes the new bias, so nothing here can fail. */
	begin_change(unit, MAP_BUSY);
	for (u32 i = 0; i < unit->table->nr_counters; i++)
		claim[i] = (bias ? bias[i] : 0) - claim[i];
	unit->bias = claim;
	unit->claim = NULL;
	kerncov_map_point(unit->entry, MAP_SAVED, unit->bias);
	end_change(unit);
	kvfree(bias);

	if (!unit->loaded && !memchr_inv(unit->bias, 0, counts_bytes(unit->table)))
		gcov_unit_free(unit);
}
