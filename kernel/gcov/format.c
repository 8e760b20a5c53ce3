// SPDX-License-Identifier: GPL-2.0
/* The gcov format as the core sees it: operations on all units at once. */
#include <linux/sched.h>
#include <linux/seq_file.h>

#include "gcov.h"

/* Apply @action, which may free its unit, to all of @binary's. */
static void each_unit_of(struct kerncov_binary *binary, void (*action)(struct gcov_unit *unit))
{
	struct gcov_unit *unit, *next;

	lockdep_assert_held(&kerncov_lock);

	list_for_each_entry_safe(unit, next, &binary->units, in_binary) {
		action(unit);
		cond_resched();
	}
}

static void each_unit(void (*action)(struct gcov_unit *unit))
{
	struct kerncov_binary *binary, *next;

	list_for_each_entry_safe(binary, next, &kerncov_binaries, list) {
		each_unit_of(binary, action);
		kerncov_binary_tidy(binary);
	}
}

void gcov_reset_all(void)
{
	each_unit(gcov_unit_reset);
	kerncov_format_reset(false);
}

static int gcov_init(void)
{
	int err;

	mutex_lock(&kerncov_lock);
	err = gcov_tree_init();
	if (!err)
		gcov_callbacks_start();
	mutex_unlock(&kerncov_lock);
	return err;
}

static void gcov_exit(void)
{
	mutex_lock(&kerncov_lock);
	each_unit(gcov_unit_free);
	mutex_unlock(&kerncov_lock);
	gcov_tree_exit();
}

static void gcov_unload(struct kerncov_binary *binary)
{
	each_unit_of(binary, gcov_unit_unload);
}

static void gcov_settle(bool take)
{
	each_unit(take ? gcov_unit_take_claim : gcov_unit_drop_claim);
}

static int gcov_reserve(bool end)
{
	struct kerncov_binary *binary;
	struct gcov_unit *unit;

	list_for_each_entry(binary, &kerncov_binaries, list) {
		list_for_each_entry(unit, &binary->units, in_binary) {
			if (gcov_window_reserve(unit, end))
				return -ENOMEM;
		}
	}
	return 0;
}

static void gcov_edge(bool end)
{
	struct kerncov_binary *binary;
	struct gcov_unit *unit;

	list_for_each_entry(binary, &kerncov_binaries, list) {
		list_for_each_entry(unit, &binary->units, in_binary)
			gcov_window_edge(unit, end);
	}
}

static void gcov_stats(struct seq_file *seq)
{
	seq_printf(seq, "units %zu\n", gcov_totals.units);
	seq_printf(seq, "units_unloaded %zu\n", gcov_totals.unloaded);
	seq_printf(seq, "functions %zu\n", gcov_totals.functions);
	seq_printf(seq, "counters %zu\n", gcov_totals.counters);
	seq_printf(seq, "bytes %zu\n", gcov_totals.bytes);
	seq_printf(seq, "rival_builds %zu\n", gcov_totals.rivals);
}

const struct kerncov_format gcov_format = {
	.init = gcov_init,
	.exit = gcov_exit,
	.unload = gcov_unload,
	.archive = gcov_archive,
	.settle = gcov_settle,
	.reserve = gcov_reserve,
	.edge = gcov_edge,
	.stats = gcov_stats,
};
