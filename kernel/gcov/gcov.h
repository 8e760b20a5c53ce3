/* SPDX-License-Identifier: GPL-2.0 */
/* The gcov format's data. core.h explains the two locks. */
#ifndef _KERNCOV_GCOV_H
#define _KERNCOV_GCOV_H

#include <linux/kerncov_gcda.h>
#include <linux/kref.h>
#include <linux/rbtree.h>

#include "../formats.h"
#include "../kerncov/crash/crash.h"

/**
 * struct gcov_node - a folder or a .gcda file under gcov/
 * @rb: in the index of paths; kerncov_lock
 * @ref: one for being in the index, and one for each open file
 * @parent: NULL at the top
 * @dentry: the folder or the .gcda; NULL once removed; kerncov_lock
 * @link: the .gcno link, valid while @dentry is; NULL for a folder
 * @notes: that link's target, likewise; a rescue must not trust dentries
 * @units: a file's units, last loaded first; both locks
 * @children: a folder's entries; kerncov_lock
 * @hash: of @path
 * @tar_bytes: what the file adds to a snapshot's members; kerncov_lock
 * @manifest_bytes: what it adds to the manifest; kerncov_lock
 * @path: normalised, with no leading slash
 *
 * A node stays in the index while it has units or children. Unmarked fields
 * are constant.
 */
struct gcov_node {
	struct rb_node rb;
	struct kref ref;
	struct gcov_node *parent;
	struct dentry *dentry;
	struct dentry *link;
	const char *notes;
	struct list_head units;
	unsigned int children;
	unsigned int hash;
	size_t tar_bytes;
	size_t manifest_bytes;
	char path[];
};

/**
 * struct gcov_unit - one object file's counts in one binary
 * @in_binary: in gcov_units() of @binary; kerncov_lock
 * @in_node: both locks
 * @binary: constant
 * @node: constant
 * @group: units of one node and group are one object, linked into several
 *	modules, and add up; other groups are conflicting builds; constant
 * @live: what the table's offsets start from; valid while @loaded; both locks
 * @pieces: if the runtime can move its counters; like @live
 * @loaded: both locks
 * @touched: it ran in the window that has ended; kerncov_lock
 * @claims_span: in a window, @claim began as a copy of the span; kerncov_lock
 * @span: if not 0, the arrays fill this many words from @live, in order and
 *	with only padding between them; constant
 * @bias: added to the live counters, or NULL for zeros; both locks
 * @claim: its counts in the current claim, or NULL; kerncov_lock
 * @table: constant
 * @entry: in the map; constant
 * @block: in continuous mode, its room in the region, which holds @bias; constant
 * @lowest: the smallest of the table's offsets; constant
 *
 * A count is the live counter plus its CPUs' copies and its bias. Unloading folds the
 * others into the bias, and a module's exists from the start so that this cannot fail.
 * Counts are taken away by lowering the bias. A unit of vmlinux has one only from when
 * counts are first taken from it until its next reset. With a @block, the code
 * counts in the bias itself.
 */
struct gcov_unit {
	struct list_head in_binary;
	struct list_head in_node;
	struct kerncov_binary *binary;
	struct gcov_node *node;
	unsigned long group;
	void *live;
	struct kerncov_pieces pieces;
	bool loaded;
	bool touched;
	bool claims_span;
	u32 span;
	s32 lowest;
	u64 *bias;
	u64 *claim;
	struct gcda_table *table;
	struct kerncov_entry *entry;
	struct region_block *block;
};

/**
 * struct gcov_totals - kept up to date so that nothing walks all units to answer
 * @units: all, loaded or not
 * @unloaded: those whose module is gone
 * @functions: in all units
 * @counters: likewise
 * @bytes: asked of the allocator, without debugfs's inodes and open files
 * @conflicts: times that a new build took over a path
 * @tar_bytes: sum over all nodes
 * @manifest_bytes: likewise
 *
 * All fields: kerncov_lock.
 */
struct gcov_totals {
	size_t units;
	size_t unloaded;
	size_t functions;
	size_t counters;
	size_t bytes;
	size_t conflicts;
	size_t tar_bytes;
	size_t manifest_bytes;
};

extern struct gcov_totals kerncov_gcov_totals;

#define for_each_function(fn, table) \
	for (typeof(&(table)->functions[0]) fn = (table)->functions, \
	     __end = fn + (table)->nr_functions; fn < __end; fn++)

static inline struct list_head *gcov_units(struct kerncov_binary *binary)
{
	lockdep_assert_held(&kerncov_lock);

	return &binary->data[KERNCOV_GCOV_SLOT];
}

static inline size_t table_bytes(const struct gcda_table *table)
{
	return struct_size(table, functions, table->nr_functions);
}

static inline size_t counts_bytes(const struct gcda_table *table)
{
	return table->nr_counters * sizeof(u64);
}

/* The unit whose group the node's file shows. */
static inline struct gcov_unit *gcov_newest(struct gcov_node *node)
{
	kerncov_assert_either_lock();

	return list_first_entry_or_null(&node->units, struct gcov_unit, in_node);
}

/* archive.c */
void kerncov_gcov_archive(struct kerncov_archive *ar);
void kerncov_node_measure(struct gcov_node *node);
void kerncov_node_encode(struct gcov_node *node, struct kerncov_buf *buf);

/* callbacks.c */
void kerncov_gcov_register(struct kerncov_binary *binary, void (*writeout)(void));

/* constructors.c */
void kerncov_gcov_load(struct kerncov_binary *binary);
void kerncov_gcov_live(struct kerncov_binary *binary);
void kerncov_gcov_last_call(struct kerncov_binary *binary);

/* counts.c */
void kerncov_unit_read_span(const struct gcov_unit *unit, u64 *counts);
void __kerncov_unit_read(const struct gcov_unit *unit, u64 *counts);
void kerncov_unit_read(const struct gcov_unit *unit, u64 *counts);
void kerncov_unit_divert(struct gcov_unit *unit);
void kerncov_unit_fold(struct gcov_unit *unit, bool copy);
void kerncov_unit_zero(struct gcov_unit *unit);
void kerncov_unit_subtract_claim(struct gcov_unit *unit);

/* crash.c */
#ifdef CONFIG_KERNCOV_CRASH
int kerncov_unit_map(struct gcov_unit *unit);
void kerncov_unit_map_live(struct gcov_unit *unit);
void kerncov_unit_unmap(struct gcov_unit *unit);
bool kerncov_gcov_recall(struct kerncov_archive *ar, const struct region_block *const *blocks,
			 size_t count);
#else
static inline int kerncov_unit_map(struct gcov_unit *unit) { return 0; }
static inline void kerncov_unit_map_live(struct gcov_unit *unit) { }
static inline void kerncov_unit_unmap(struct gcov_unit *unit) { }
#endif

/* fs.c */
extern const struct file_operations kerncov_gcov_data_fops;
extern const struct file_operations kerncov_gcov_reset_fops;

/* tree.c */
int kerncov_gcov_tree_init(void);
void kerncov_gcov_tree_exit(void);
struct gcov_node *kerncov_node_get(const char *name);
const char *kerncov_gcov_notes_name(const char *start, const char *name);
void kerncov_node_changed(struct gcov_node *node);
void kerncov_node_put(struct gcov_node *node);

/* unit.c */
int kerncov_unit_add(struct kerncov_binary *binary, const char *name,
		     const struct gcda_table *table, void *live, struct kerncov_piece *pieces);
void kerncov_unit_unload(struct gcov_unit *unit);
void kerncov_unit_reset(struct gcov_unit *unit);
void kerncov_unit_drop_claim(struct gcov_unit *unit);
void kerncov_unit_take_claim(struct gcov_unit *unit);

/* window.c */
int kerncov_unit_prepare(struct gcov_unit *unit, bool end);
void kerncov_unit_edge(struct gcov_unit *unit, bool end);
void kerncov_unit_encode_window(struct gcov_unit *first, bool group, u32 *out);

#endif /* _KERNCOV_GCOV_H */
