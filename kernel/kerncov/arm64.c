// SPDX-License-Identifier: GPL-2.0
/* Measured code calls this from any context, so this file has no sanitizer and no tracing. */
#include <linux/kerncov.h>
#include <linux/kprobes.h>

#include "core.h"

/* The caller adds atomically, so it may move to another CPU. */
unsigned long kerncov_cpu_counters(const struct kerncov_piece *piece)
{
	const unsigned long base = READ_ONCE(piece->base);

	if (base == (unsigned long)piece->shared)
		return base;
	return (unsigned long)raw_cpu_ptr((u64 __percpu __force *)base);
}
EXPORT_SYMBOL(kerncov_cpu_counters);
NOKPROBE_SYMBOL(kerncov_cpu_counters);
