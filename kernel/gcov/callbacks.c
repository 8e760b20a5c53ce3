// SPDX-License-Identifier: GPL-2.0
/*
 * The functions that a writeout calls. It runs once, and its calls are
 * gathered into a table; a file becomes a unit only when its last call has
 * come, so a unit is whole or absent.
 */
#include <linux/kerncov.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "gcov.h"

#define FIRST_ROWS	200

enum expect {
	EXPECT_FILE,
	EXPECT_FUNCTION,	/* or the summary */
	EXPECT_ARCS,
	EXPECT_END,
	EXPECT_NOTHING,		/* the file was dropped: ignore the rest of it */
};

/**
 * struct writeout - the writeout in progress; clang passes no context
 * @task: the task that runs it, or NULL; any task may compare it with itself
 * @binary: its owner
 * @expect: the next call
 * @name: the file in progress
 * @live: that file's first counter array
 * @pieces: the first of its pieces, or NULL
 * @table: that file so far
 * @rows: room in @table
 *
 * All other access is by @task, which holds kerncov_lock.
 */
static struct writeout {
	struct task_struct *task;
	struct kerncov_binary *binary;
	enum expect expect;
	const char *name;
	void *live;
	struct kerncov_piece *pieces;
	struct gcda_table *table;
	size_t rows;
} writeout;

static void drop_file(enum kerncov_loss why)
{
	kerncov_drop(writeout.binary, writeout.name ?: "a file with no name", why);
	writeout.expect = EXPECT_NOTHING;
}

static noinline void unexpected_call(void)
{
	/* The context is unknown, so this takes no lock. */
	if (READ_ONCE(writeout.task) != current)
		pr_warn_ratelimited("ignored a gcov callback outside llvm_gcov_init()\n");
	else if (writeout.expect != EXPECT_NOTHING)
		drop_file(KERNCOV_BAD_SEQUENCE);
}

/* Check that the call in progress is the one @due, and move on to the @next. */
static __always_inline bool advance(enum expect due, enum expect next)
{
	if (unlikely(READ_ONCE(writeout.task) != current || writeout.expect != due)) {
		unexpected_call();
		return false;
	}
	writeout.expect = next;
	return true;
}

/* Close the file in progress, which is lost unless it has ended. */
static void finish_file(void)
{
	if (writeout.expect != EXPECT_FILE && writeout.expect != EXPECT_NOTHING)
		drop_file(KERNCOV_BAD_SEQUENCE);
	writeout.expect = EXPECT_FILE;
	writeout.name = NULL;
}

static noinline bool grow_table(void)
{
	size_t rows = writeout.rows ? 4 * writeout.rows : FIRST_ROWS;
	struct gcda_table *table;

	if (writeout.rows == GCDA_MAX_FUNCTIONS) {
		drop_file(KERNCOV_TOO_LARGE);
		return false;
	}
	rows = min_t(size_t, rows, GCDA_MAX_FUNCTIONS);
	table = kvmalloc(struct_size(table, functions, rows), GFP_KERNEL | __GFP_NOWARN);
	if (!table) {
		drop_file(KERNCOV_NO_MEMORY);
		return false;
	}
	if (writeout.table) {
		*table = *writeout.table;
		memcpy(table->functions, writeout.table->functions,
		       flex_array_size(table, functions, writeout.rows));
	}
	kvfree(writeout.table);
	writeout.table = table;
	writeout.rows = rows;
	return true;
}

void llvm_gcda_start_file(const char *name, u32 version, u32 stamp)
{
	if (READ_ONCE(writeout.task) == current)
		finish_file();
	if (!advance(EXPECT_FILE, EXPECT_FUNCTION))
		return;

	writeout.name = name;
	writeout.live = NULL;
	writeout.pieces = NULL;
	if (!name) {
		drop_file(KERNCOV_BAD_NAME);
	} else if (!writeout.binary || !writeout.binary->id[0]) {
		drop_file(KERNCOV_NO_BUILD_ID);
	} else if (!gcda_version_known(version)) {
		__be32 text = cpu_to_be32(version);

		pr_warn("gcov format version \"%4pE\" is neither 408* nor B11*\n", &text);
		drop_file(KERNCOV_UNKNOWN_VERSION);
	} else if (writeout.table || grow_table()) {
		*writeout.table = (struct gcda_table){ .version = version, .stamp = stamp };
	}
}
EXPORT_SYMBOL(llvm_gcda_start_file);

void kerncov_gcda_pieces(struct kerncov_piece *pieces)
{
	if (advance(EXPECT_FUNCTION, EXPECT_FUNCTION))
		writeout.pieces = pieces;
}
EXPORT_SYMBOL(kerncov_gcda_pieces);

void llvm_gcda_emit_function(u32 ident, u32 checksum, u32 cfg_checksum)
{
	struct gcda_function *fn;

	if (!advance(EXPECT_FUNCTION, EXPECT_ARCS))
		return;
	if (unlikely(writeout.table->nr_functions == writeout.rows) && !grow_table())
		return;

	fn = &writeout.table->functions[writeout.table->nr_functions];
	fn->ident = ident;
	fn->checksum = checksum;
	fn->cfg_checksum = cfg_checksum;
}
EXPORT_SYMBOL(llvm_gcda_emit_function);

void llvm_gcda_emit_arcs(u32 nr_counters, u64 *counters)
{
	struct gcda_table *table;
	struct gcda_function *fn;
	long offset = 0;

	if (!advance(EXPECT_ARCS, EXPECT_FUNCTION))
		return;

	table = writeout.table;
	if (nr_counters) {
		writeout.live = writeout.live ?: counters;
		offset = (unsigned long)counters - (unsigned long)writeout.live;
	}
	if (offset != (s32)offset || nr_counters > GCDA_MAX_COUNTERS - table->nr_counters) {
		drop_file(KERNCOV_TOO_LARGE);
		return;
	}

	fn = &table->functions[table->nr_functions++];
	fn->nr_counters = nr_counters;
	fn->offset = offset;
	table->nr_counters += nr_counters;
}
EXPORT_SYMBOL(llvm_gcda_emit_arcs);

void llvm_gcda_summary_info(void)
{
	advance(EXPECT_FUNCTION, EXPECT_END);
}
EXPORT_SYMBOL(llvm_gcda_summary_info);

void llvm_gcda_end_file(void)
{
	int err;

	if (!advance(EXPECT_END, EXPECT_FILE))
		return;

	err = kerncov_unit_add(writeout.binary, writeout.name, writeout.table, writeout.live,
			       writeout.pieces);
	if (err == -EINVAL)
		drop_file(KERNCOV_BAD_NAME);
	else if (err == -EEXIST)
		drop_file(KERNCOV_NAME_TAKEN);
	else if (err)
		drop_file(KERNCOV_NO_MEMORY);
	finish_file();
}
EXPORT_SYMBOL(llvm_gcda_end_file);

/* Run @callback, and give the files that it describes to @binary. */
void kerncov_gcov_register(struct kerncov_binary *binary, void (*callback)(void))
{
	lockdep_assert_held(&kerncov_lock);

	if (binary)
		binary->awaited = false;
	writeout.binary = binary;
	WRITE_ONCE(writeout.task, current);
	callback();
	finish_file();
	WRITE_ONCE(writeout.task, NULL);

	kvfree(writeout.table);
	writeout.table = NULL;
	writeout.rows = 0;
}
