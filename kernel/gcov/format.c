// SPDX-License-Identifier: GPL-2.0
/* The gcov format as the core sees it: operations on all units at once. */
#include <linux/sched.h>
#include <linux/seq_file.h>

#include "gcov.h"

/* Apply @action, which may free its unit, to all of @binary's. */
static void each_unit_of(struct kerncov_binary *binary, void (*action)(struct gcov_unit *unit))
{
	struct gcov_unit *unit, *next;

	list_for_each_entry_safe(unit, next, gcov_units(binary), in_binary) {
		action(unit);
		cond_resched();
	}
}

static void gcov_unload(struct kerncov_binary *binary)
{
	kerncov_gcov_last_call(binary);
	each_unit_of(binary, kerncov_unit_unload);
}

static void gcov_reset(struct kerncov_binary *binary)
{
	each_unit_of(binary, kerncov_unit_reset);
}

static void gcov_settle(bool take)
{
	struct kerncov_binary *binary;

	list_for_each_entry(binary, &kerncov_binaries, list)
		each_unit_of(binary, take ? kerncov_unit_take_claim : kerncov_unit_drop_claim);
}

static int gcov_prepare(bool end)
{
	struct kerncov_binary *binary;
	struct gcov_unit *unit;

	list_for_each_entry(binary, &kerncov_binaries, list) {
		list_for_each_entry(unit, gcov_units(binary), in_binary) {
			if (kerncov_unit_prepare(unit, end))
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
		list_for_each_entry(unit, gcov_units(binary), in_binary)
			kerncov_unit_edge(unit, end);
	}
}

static void gcov_stats(struct seq_file *seq)
{
	seq_printf(seq, "units %zu\n", kerncov_gcov_totals.units);
	seq_printf(seq, "units_unloaded %zu\n", kerncov_gcov_totals.unloaded);
	seq_printf(seq, "functions %zu\n", kerncov_gcov_totals.functions);
	seq_printf(seq, "counters %zu\n", kerncov_gcov_totals.counters);
	seq_printf(seq, "bytes %zu\n", kerncov_gcov_totals.bytes);
	seq_printf(seq, "rival_builds %zu\n", kerncov_gcov_totals.conflicts);
}

const struct kerncov_format kerncov_gcov_format = {
	.slot = KERNCOV_GCOV_SLOT,
	.init = kerncov_gcov_tree_init,
	.exit = kerncov_gcov_tree_exit,
	.load = kerncov_gcov_load,
	.live = kerncov_gcov_live,
	.unload = gcov_unload,
	.reset = gcov_reset,
	.archive = kerncov_gcov_archive,
	.settle = gcov_settle,
	.prepare = gcov_prepare,
	.edge = gcov_edge,
	.stats = gcov_stats,
#ifdef CONFIG_KERNCOV_CRASH
	.recall = kerncov_gcov_recall,
#endif
};
