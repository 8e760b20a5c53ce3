// SPDX-License-Identifier: GPL-2.0
/* A unit with 2 MiB of counters, of which only the first is not zero. */
#include <linux/module.h>

#include "../../../include/linux/kerncov.h"

#define VERSION_408	0x3430382a

static u64 counters[1 << 18];

static void writeout(void)
{
	llvm_gcda_start_file("/fake/vast.gcda", VERSION_408, 1);
	llvm_gcda_emit_function(0, 0, 0);
	llvm_gcda_emit_arcs(ARRAY_SIZE(counters), counters);
	llvm_gcda_summary_info();
	llvm_gcda_end_file();
}

static void reset(void)
{
}

static int __init vast_init(void)
{
	counters[0] = 7;
	llvm_gcov_init(writeout, reset);
	return 0;
}
module_init(vast_init);

MODULE_DESCRIPTION("kerncov test: pages of zeros");
MODULE_LICENSE("GPL");
