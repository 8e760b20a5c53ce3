/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Forced into every file of a measured module, and included once for vmlinux.
 *
 * The descriptor goes in the generated .mod.c, which is compiled after modpost:
 * modpost would reject its references to the linker script. The reference to
 * kerncov.ko goes in the other files, where modpost does see it.
 */
#include "../include/linux/kerncov_desc.h"

#ifdef KERNCOV_DEFINE_DESC
#ifdef KERNCOV_CONTINUOUS
/* These take the place of the weak ones in each object. */
long __llvm_profile_counter_bias, __llvm_profile_bitmap_bias;
#endif

const struct kerncov_desc __kerncov_desc = {
	.version = KERNCOV_DESC_VERSION,
	.pieces = __kerncov_pieces_start,
	.pieces_end = __kerncov_pieces_end,
	.calls = __kerncov_calls_start,
	.calls_end = __kerncov_calls_end,
#ifdef MODULE
	.note = __kerncov_note,
	.note_end = __kerncov_note_end,
	.ctors = __kerncov_ctors,
	.ctors_end = __kerncov_ctors_end,
#endif
#ifdef KERNCOV_RAW_VERSION
	.mode = KERNCOV_MODE_PROFRAW,
	.raw_version = KERNCOV_RAW_VERSION,
	.records = __kerncov_records,
	.records_end = __kerncov_records_end,
	.counters = __kerncov_counters,
	.counters_end = __kerncov_counters_end,
	.bitmap = __kerncov_bitmap,
	.bitmap_end = __kerncov_bitmap_end,
	.names = __kerncov_names,
	.names_end = __kerncov_names_end,
	.versions = __kerncov_versions,
	.versions_end = __kerncov_versions_end,
#else
	.mode = KERNCOV_MODE_GCOV,
#endif
#ifdef KERNCOV_CONTINUOUS
	.counter_bias = &__llvm_profile_counter_bias,
	.bitmap_bias = &__llvm_profile_bitmap_bias,
#endif
};

#if defined(MODULE) && defined(CONFIG_KERNCOV)
#include <linux/moduleparam.h>

/* A built-in runtime finds the descriptor here, with no search of the module's symbols. */
static const struct kernel_param_ops __kerncov_no_ops;
static const struct kernel_param __kerncov_param __used __section("__param")
	__aligned(__alignof__(struct kernel_param)) = {
	.name = KERNCOV_DESC_PARAM, .ops = &__kerncov_no_ops, .arg = (void *)&__kerncov_desc,
};
#endif
#else
static const void *const __kerncov_needed __used = &kerncov_desc_v2;
#endif
