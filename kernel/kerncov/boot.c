// SPDX-License-Identifier: GPL-2.0
/*
 * Have vmlinux count in the CPUs' copies.
 *
 * A function keeps its base in a register, so none may be running when the base
 * changes. At console_init() there is one task, and its whole stack is init code,
 * which always counts in the shared array. Nothing here may call measured code
 * halfway, so this file has no sanitizer and no tracing.
 */
#include <linux/init.h>
#include <linux/irqflags.h>
#include <linux/kmemleak.h>

#include "core.h"

#ifdef CONFIG_X86
#include <asm/sync_core.h>

#define PREFIX_GS	0x65

/* The kernel's text is still writable. */
static void __init patch_sites(const struct kerncov_piece *piece)
{
	for (const int *site = piece->sites; site < piece->sites_end; site++)
		WRITE_ONCE(*((u8 *)site + *site - 1), PREFIX_GS);
	sync_core();
}
#else
static void __init patch_sites(const struct kerncov_piece *piece) { }
#endif

static int __init kerncov_boot(void)
{
	const struct kerncov_pieces pieces = kerncov_pieces_of(&__kerncov_desc);
	unsigned long flags;

	/* The pieces hold the only pointers to the copies, and are not in .data. */
	if (pieces.first != pieces.end)
		kmemleak_alloc(pieces.first, (void *)pieces.end - (void *)pieces.first, 0,
			       GFP_KERNEL);
	/* An object that a module shares with vmlinux is compiled as the module's. */
	kerncov_copies_alloc(pieces, KERNCOV_PER_CPU, "vmlinux");
	if (kerncov_copies_alloc(pieces, KERNCOV_PER_CPU_LATER, "vmlinux")) {
		pr_notice("vmlinux keeps one shared copy, which is as exact but slower\n");
		return 0;
	}

	raw_local_irq_save(flags);
	for_each_piece(piece, pieces) {
		if (piece->kind != KERNCOV_PER_CPU_LATER)
			continue;
		WRITE_ONCE(piece->base, kerncov_per_cpu_base(piece));
		patch_sites(piece);
	}
	raw_local_irq_restore(flags);
	return 0;
}
console_initcall(kerncov_boot);
